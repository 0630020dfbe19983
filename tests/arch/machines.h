/* Tests whose body runs on the nodes, once for each of several machines. In such a body, node,
 * world, id and count stand for the node, the team of all nodes, its number and their number. */
#ifndef TESTS_ARCH_MACHINES_H
#define TESTS_ARCH_MACHINES_H

#include "tests/support/test.h"

/* On 1, 2, 7, 32 and 1,024 nodes and on 96 workers; with private memory, shuffled and remapped. */
#define NODE_TEST(name) NODE_TEST_DEFINE(name, run_everywhere(name##_on_node))

/* On one grid: plainly, with private memory, on one worker, and shuffled. */
#define GRID_TEST(name, rows, columns) \
    NODE_TEST_DEFINE(name, run_on_grid(rows, columns, name##_on_node, ARCH_OK, NULL))

/* The same, for a body that ends the run with a status and a message that holds every fragment. The
 * fragment BLAME asks for the place of a line that carries the comment "blamed". */
#define FAILING_TEST(name, rows, columns, status, ...) \
    NODE_TEST_DEFINE(                                  \
        name, run_on_grid(rows, columns, name##_on_node, status, TEST_FRAGMENTS(__VA_ARGS__)))
#define BLAME (__FILE__ ":")

typedef void node_test(arch_node *node, arch_team *world, int id, int count);

void run_everywhere(node_test *test);
void run_on_grid(int rows, int columns, node_test *test, arch_status status,
                 const char *const *fragments);

/* Zeroed memory that the run frees. */
#define NEW(type, count) ((type *)new_memory(count, sizeof(type)))
void *new_memory(size_t count, size_t size);
arch_segment *new_segment(size_t bytes);
arch_thread *new_thread(arch_body *body, void *arg, const arch_thread_options *options);

/* The sum of value over all nodes. Collective. */
int64_t total(int64_t value);

#define UNUSED __attribute__((unused))
#define NODE_TEST_DEFINE(name, run)                                                            \
    static node_test name##_on_node;                                                           \
    TEST(name)                                                                                 \
    {                                                                                          \
        run;                                                                                   \
    }                                                                                          \
    static void name##_on_node(UNUSED arch_node *node, UNUSED arch_team *world, UNUSED int id, \
                               UNUSED int count)

#endif
