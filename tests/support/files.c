/* A temporary folder for each test, shared by all ranks. */
#include "tests/support/test.h"

#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct path {
    struct path *next;
    char text[];
} path;

static char parent[PATH_MAX / 2], folder[PATH_MAX];
static ARCH_SHARED _Atomic(path *) paths;

static void run_on_each_rank(arch_body *body)
{
    if (arch_rank_count() > 1 && arch_run(TEST_GRID(1, arch_rank_count()), body, NULL) != ARCH_OK) {
        fprintf(stderr, "the ranks cannot meet: %s\n", arch_error_message());
        _Exit(EXIT_FAILURE);
    }
}

static arch_status meet(arch_node *node, void *arg)
{
    (void)arg;
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

static arch_status share_parent(arch_node *node, void *arg)
{
    (void)arg;
    arch_broadcast(arch_world(node), parent, sizeof parent, 0);
    return ARCH_OK;
}

void test_sync(void)
{
    run_on_each_rank(meet);
}

static int remove_entry(const char *name, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(name);
}

static void remove_tree(const char *top)
{
    if (arch_hosts_node_zero())
        nftw(top, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void test_folders_create(void)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(parent, sizeof parent, "%s/arch-test-XXXXXX", temporary ? temporary : "/tmp");
    if (arch_hosts_node_zero() && !mkdtemp(parent)) {
        perror(parent);
        _Exit(EXIT_FAILURE);
    }
    run_on_each_rank(share_parent);
}

void test_folders_remove(void)
{
    test_sync();
    remove_tree(parent);
}

/* Ranks count their tests in step, and a forked test has a process number of its own, so no test
 * meets the files of another. */
void test_folder_enter(void)
{
    static long count;
    long process = arch_rank_count() > 1 ? 0 : (long)getpid();
    snprintf(folder, sizeof folder, "%s/%ld-%ld", parent, process, count++);
}

void test_folder_leave(void)
{
    for (path *p = atomic_exchange(&paths, NULL), *next; p; p = next) {
        next = p->next;
        free(p);
    }
}

const char *test_path(const char *name)
{
    mkdir(folder, 0700);
    size_t size = strlen(folder) + strlen(name) + 2;
    path *p = malloc(sizeof *p + size);
    if (!p)
        abort();
    snprintf(p->text, size, "%s/%s", folder, name);
    p->next = atomic_exchange(&paths, p);
    return p->text;
}

const char *test_write_file(const char *name, const void *data, size_t size)
{
    const char *where = test_path(name);
    test_sync();
    if (arch_hosts_node_zero()) {
        FILE *file = fopen(where, "wb");
        ck_assert_msg(file, "cannot create %s", where);
        ck_assert(size == 0 || fwrite(data, 1, size, file) == size);
        ck_assert_int_eq(fclose(file), 0);
    }
    test_sync();
    return where;
}

const char *test_write_text(const char *name, const char *text)
{
    return test_write_file(name, text, strlen(text));
}

char *test_read_file(const char *where, size_t *size)
{
    FILE *file = fopen(where, "rb");
    struct stat status;
    ck_assert_msg(file && fstat(fileno(file), &status) == 0, "cannot open %s", where);
    size_t length = (size_t)status.st_size;
    char *bytes = calloc(length + 1, 1);
    ck_assert(bytes && fread(bytes, 1, length, file) == length);
    fclose(file);
    if (size)
        *size = length;
    return bytes;
}
