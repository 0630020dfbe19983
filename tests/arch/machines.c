#include "tests/arch/machines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static arch_status call_test(arch_node *node, void *arg)
{
    node_test *test = *(node_test **)arg;
    test(node, arch_world(node), arch_node_id(node), arch_node_count(node));
    return ARCH_OK;
}

/* Whether some "file:line" in the message is a line of file that is marked as the one to blame. */
static bool blames_marked_line(const char *message, const char *prefix)
{
    char file[256], text[256], place[300];
    snprintf(file, sizeof file, "%.*s", (int)strlen(prefix) - 1, prefix);
    FILE *source = fopen(file, "r");
    ck_assert_msg(source, "cannot read %s: run the tests from the top of the checkout", file);
    bool found = false;
    for (int line = 1; !found && fgets(text, sizeof text, source); line++) {
        int length = snprintf(place, sizeof place, "%s%d", prefix, line);
        const char *at = strstr(text, "/* blamed */") ? strstr(message, place) : NULL;
        found = at && (at[length] < '0' || at[length] > '9');
    }
    fclose(source);
    return found;
}

static void run_machine(arch_options options, node_test *test, arch_status status,
                        const char *const *fragments)
{
    static const char *const none[] = {NULL};
    if (!test_fit(&options))
        return;
    if (options.shuffle)
        options.shuffle += test_seed();
    char what[200];
    snprintf(what, sizeof what, "%dx%d (workers %d, shuffle %d%s%s)", options.rows, options.columns,
             options.workers, (int)options.shuffle,
             options.private_memory == ARCH_ON ? ", private" : "",
             options.mapping ? ", remapped" : "");
    test_assert_status(__FILE__, __LINE__, what, arch_run(&options, call_test, &test), status,
                       fragments ? fragments : none);
    for (; fragments && *fragments; fragments++)
        if (strstr(*fragments, ".c:"))
            ck_assert_msg(blames_marked_line(arch_error_message(), *fragments),
                          "%s blames another line: %s", what, arch_error_message());
}

/* Deals neighbouring nodes to distant places, so that no team is a run of places. */
static int evens_last(int node, int count)
{
    return node % 2 ? node / 2 : count - 1 - node / 2;
}

void run_everywhere(node_test *test)
{
    static const arch_options small[] = {
        {.rows = 1, .columns = 1},
        {.rows = 1, .columns = 1, .private_memory = ARCH_ON},
        {.rows = 1, .columns = 2},
        {.rows = 2, .columns = 1, .private_memory = ARCH_ON},
        {.rows = 1, .columns = 7, .mapping = evens_last, .workers = 3},
        {.rows = 7, .columns = 1, .private_memory = ARCH_ON, .shuffle = 7},
        {.rows = 4, .columns = 8},
        {.rows = 4, .columns = 8, .private_memory = ARCH_ON},
    };
    static const arch_options large[] = {
        {.rows = 32, .columns = 32},
        {.rows = 8, .columns = 12, .workers = 96},
        {.rows = 32, .columns = 32, .private_memory = ARCH_ON},
        {.rows = 8, .columns = 12, .workers = 96, .private_memory = ARCH_ON},
        {.rows = 32, .columns = 32, .workers = 96, .shuffle = 1},
        {.rows = 3, .columns = 5, .mapping = evens_last, .shuffle = 2},
    };
    size_t larges = test_full() ? COUNT_OF(large) : arch_rank_count() == 1 ? 2 : 0;
    for (size_t i = 0; i < COUNT_OF(small); i++)
        run_machine(small[i], test, ARCH_OK, NULL);
    for (size_t i = 0; i < larges; i++)
        run_machine(large[i], test, ARCH_OK, NULL);
}

void run_on_grid(int rows, int columns, node_test *test, arch_status status,
                 const char *const *fragments)
{
    static const arch_options ways[] = {
        {0}, {.private_memory = ARCH_ON}, {.workers = 1}, {.workers = 3, .shuffle = 3}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        arch_options options = ways[i];
        options.rows = rows;
        options.columns = columns;
        run_machine(options, test, status, fragments);
    }
}

void *new_memory(size_t count, size_t size)
{
    void *memory = arch_alloc(arch_self(), count, size);
    EXPECT(memory);
    return memory;
}

arch_segment *new_segment(size_t bytes)
{
    arch_segment *segment;
    EXPECT_OK(arch_segment_create(arch_self(), bytes, &segment));
    return segment;
}

arch_thread *new_thread(arch_body *body, void *arg, const arch_thread_options *options)
{
    arch_thread *thread;
    EXPECT_OK(arch_thread_create(arch_self(), body, arg, options, &thread));
    return thread;
}

int64_t total(int64_t value)
{
    arch_allreduce(arch_world(arch_self()), &value, &value, 1, arch_sum(ARCH_INT64));
    return value;
}
