/* Small runs whose behaviour shows only from outside the process: scenario NAME. */
#include <arch/arch.h>

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef ARCH_HAVE_MPI
#include <mpi.h>
#endif

static const char *program;

static bool is_last(const arch_node *node)
{
    return arch_node_id(node) == arch_node_count(node) - 1;
}

__attribute__((noinline)) static void wait_for_godot(arch_node *node, int hat)
{
    arch_receive(node, 0, hat, NULL, 0, NULL);
    arch_print(node, "he came");
}

static arch_status deadlock(arch_node *node)
{
    if (is_last(node))
        wait_for_godot(node, 77);
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

__attribute__((noinline)) static arch_status trespass(arch_node *node)
{
    arch_segment *segment;
    arch_segment_create(node, 8, &segment);
    if (is_last(node))
        arch_put(arch_at(segment, 0, 8), "x", 1);
    arch_segment_destroy(segment);
    return ARCH_OK;
}

static arch_status missing_file(arch_node *node)
{
    if (is_last(node))
        return ARCH_FAIL(ARCH_EIO, "cannot open absent.csv");
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

static arch_status quit(arch_node *node)
{
    if (is_last(node))
        exit(3);
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

static arch_status crash(arch_node *node)
{
    static int *volatile nowhere;
    if (is_last(node))
        *nowhere = 1;
    return ARCH_OK;
}

static void note_fault(int number)
{
    (void)number;
    if (write(STDERR_FILENO, "fault\n", 6) < 0)
        _exit(1);
}

static void *grow_for_ever(void)
{
    void **link = malloc(sizeof *link);
    if (link)
        *link = grow_for_ever();
    return link;
}

/* The deepest frames are those of malloc, so that is where the stack runs out. */
static arch_status runaway(arch_node *node)
{
    if (is_last(node))
        free(grow_for_ever());
    return ARCH_OK;
}

static arch_status lines(arch_node *node)
{
    char text[3000] = "";
    memset(text, 'a' + arch_node_id(node) % 26, sizeof text - 1);
    for (int i = 0; i < 20; i++) {
        arch_print(node, i % 2 ? "%s\n" : "%s", text);
        arch_print(node, "%s", "");
        arch_yield(node);
    }
    return ARCH_OK;
}

static arch_status ordered(arch_node *node)
{
    int id = arch_node_id(node);
    arch_team *backwards;
    arch_team_split(arch_world(node), 0, -id, &backwards);
    arch_sleep(node, 1e-4 * (id * 7 % 5));
    arch_print_ordered(arch_world(node), "%d", id);
    arch_print_ordered(arch_world(node), "%s", is_last(node) ? "100%" : "");
    arch_print_ordered(backwards, "%d\n", id);
    return ARCH_OK;
}

/* Node 1 computes for 0.1 s while the others wait, and then every node sends 1,000 bytes. */
static arch_status uneven(arch_node *node)
{
    char data[1000] = "";
    int id = arch_node_id(node);
    for (double until = arch_time() + 0.1; id == 1 && arch_time() < until;)
        continue;
    arch_barrier(arch_world(node));
    arch_send(node, (id + 1) % arch_node_count(node), 0, data, sizeof data);
    arch_receive(node, ARCH_ANY, 0, data, sizeof data, NULL);
    arch_stats stats;
    arch_node_stats(node, &stats);
    arch_print_ordered(arch_world(node), "%f %f", stats.compute_seconds, stats.waiting_seconds);
    return ARCH_OK;
}

/* One JSON object per node: its process, and the cores that its worker may use. */
static arch_status placement(arch_node *node)
{
    int initialised = 0;
#ifdef ARCH_HAVE_MPI
    MPI_Initialized(&initialised);
#endif
    cpu_set_t mask;
    char cores[8 * CPU_SETSIZE] = "";
    sched_getaffinity(0, sizeof mask, &mask);
    for (int core = 0, used = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &mask))
            used += sprintf(cores + used, used ? ",%d" : "%d", core);
    const char *kernel = arch_node_options(node)->kernel;
    arch_print_ordered(arch_world(node),
                       "{\"process\": %d, \"workers\": %d, \"cores\": [%s], \"idle\": %d, "
                       "\"mpi\": %d, \"kernel\": \"%s\"}",
                       (int)getpid(), arch_worker_count(node), cores, arch_idle_cores(node),
                       initialised, kernel ? kernel : "");
    return ARCH_OK;
}

static arch_status memory(arch_node *node)
{
    if (is_last(node))
        arch_print(node, "%zu", arch_memory_limit());
    return ARCH_OK;
}

static arch_status parent(arch_node *node)
{
    char command[4200];
    snprintf(command, sizeof command, "ARCH_MPI=0 ARCH_GRID=1x2 '%s' placement", program);
    if (is_last(node) && system(command) != 0)
        return ARCH_FAIL(ARCH_EFAIL, "the child failed");
    return ARCH_OK;
}

static arch_status endless(arch_node *node)
{
    placement(node);
    arch_team *world = arch_world(node);
    for (double until = arch_team_time(world) + 1800; arch_team_time(world) < until;)
        continue;
    return ARCH_OK;
}

/* A put, a get and a broadcast of more bytes than an int can count, between two nodes. */
static arch_status huge(arch_node *node)
{
    size_t size = ((size_t)1 << 31) + 4097;
    arch_segment *segment;
    if (arch_segment_create(node, size, &segment) != ARCH_OK)
        return ARCH_ENOMEM;
    char *block = arch_segment_local(segment);
    bool intact = true;
    if (is_last(node)) {
        block[size - 1] = 'p';
        arch_put(arch_at(segment, 0, 0), block, size);
        arch_fence(node);
        block[size - 1] = 0;
        arch_get(arch_at(segment, 0, 0), block, size);
        intact = block[size - 1]++ == 'p';
    }
    arch_broadcast(arch_world(node), block, size, arch_node_count(node) - 1);
    return intact && block[size - 1] == 'q' ? ARCH_OK : ARCH_FAIL(ARCH_EFAIL, "the end is missing");
}

typedef struct {
    const char *name;
    arch_status (*body)(arch_node *node);
} scenario;

static scenario scenarios[] = {
    {"deadlock", deadlock}, {"trespass", trespass},   {"missing_file", missing_file},
    {"crash", crash},       {"lines", lines},         {"ordered", ordered},
    {"uneven", uneven},     {"placement", placement}, {"parent", parent},
    {"endless", endless},   {"huge", huge},           {"quit", quit},
    {"runaway", runaway},   {"memory", memory},
};

static arch_status play(arch_node *node, void *chosen)
{
    return ((scenario *)chosen)->body(node);
}

int main(int argc, char **argv)
{
    program = argv[0];
    if (getenv("HANDLE_ONE_FAULT"))
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = note_fault, .sa_flags = SA_RESETHAND},
                  NULL);
    if (getenv("WITHDRAW")) {
        arch_withdraw(ARCH_FAIL(ARCH_EIO, "cannot open %s", getenv("WITHDRAW")));
        return 3;
    }
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof scenarios[0]; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            arch_status status = arch_run(NULL, play, &scenarios[i]);
            if (status != ARCH_OK && arch_hosts_node_zero())
                fprintf(stderr, "scenario: %s\n", arch_error_message());
            return status != ARCH_OK;
        }
    fprintf(stderr, "usage: scenario NAME\n");
    return 2;
}
