/* Memory that nodes share by mistake: a collective's buffers, and static data. Each test has enough
 * nodes for three ranks to share some. */
#include "tests/arch/machines.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { NODES = 12 };

/* Is not watched as static data, so these tests reach the check of buffers with private memory. */
static ARCH_SHARED double shared[2 * NODES];

#define SHARED_BUFFER_TEST(name) FAILING_TEST(name, 3, 4, ARCH_EMISUSE, "give each its own", BLAME)

SHARED_BUFFER_TEST(an_allreduce_in_place_on_one_buffer)
{
    arch_allreduce(world, shared, shared, 1, arch_sum(ARCH_DOUBLE)); /* blamed */
}

SHARED_BUFFER_TEST(a_broadcast_into_one_buffer)
{
    arch_broadcast(world, shared, sizeof shared, 0); /* blamed */
}

SHARED_BUFFER_TEST(a_root_that_writes_what_the_others_read)
{
    arch_reduce(world, shared, shared, 2, arch_sum(ARCH_DOUBLE), 1); /* blamed */
}

SHARED_BUFFER_TEST(buffers_that_overlap_in_part)
{
    double own[2] = {1, 2};
    arch_scan(world, own, &shared[id], 2, arch_sum(ARCH_DOUBLE)); /* blamed */
}

SHARED_BUFFER_TEST(two_nodes_among_many_after_a_call_that_was_right)
{
    double own = 0;
    for (int wrong = 0; wrong <= 1; wrong++) {
        double *out = &shared[id == 1 && wrong ? 0 : id];
        arch_allreduce(world, &own, out, 1, arch_sum(ARCH_DOUBLE)); /* blamed */
    }
}

SHARED_BUFFER_TEST(an_allgather_into_one_array)
{
    arch_allgather(world, &shared[id], shared, sizeof *shared); /* blamed */
}

static arch_status reduce_columns_into_the_slot_of_the_row(arch_node *node, UNUSED void *arg)
{
    double *slot = &shared[arch_node_row(node)];
    arch_allreduce(arch_column_team(node), slot, slot, 1, arch_sum(ARCH_DOUBLE));
    return ARCH_OK;
}

TEST(teams_that_work_side_by_side_on_one_buffer)
{
    test_run_fails((&(arch_options){.rows = 3, .columns = 4, .workers = 1}),
                   reduce_columns_into_the_slot_of_the_row, NULL, ARCH_EMISUSE,
                   "give each its own");
}

GRID_TEST(shared_inputs_slots_and_a_roots_result_are_legal, 3, 4)
{
    static const double one = 1;
    static double slots[NODES], at_root, results[NODES];
    arch_allreduce(world, &one, &results[id], 1, arch_sum(ARCH_DOUBLE));
    arch_reduce(world, &results[id], &at_root, 1, arch_sum(ARCH_DOUBLE), 0);
    EXPECT(id > 0 || at_root == NODES * NODES);
    slots[id] = id + 1;
    arch_gather(world, &slots[id], slots, sizeof *slots, 0);
    EXPECT(id > 0 || slots[NODES - 1] == NODES);
    arch_scatter(world, slots, &slots[id], sizeof *slots, 0);
    EXPECT(slots[id] == id + 1);
}

/* ---- Static data ---- */

static double partial;
static char large[1 << 18];

static arch_status add_to_a_static(arch_node *node, UNUSED void *arg)
{
    partial += 1;
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

static arch_status write_deep_into_an_array(arch_node *node, UNUSED void *arg)
{
    large[sizeof large / 2] = (char)(arch_node_id(node) + 1);
    return ARCH_OK;
}

/* By then, only the start of the large array is still watched. */
static arch_status add_late(arch_node *node, void *arg)
{
    for (int i = 0; i < 2000; i++)
        arch_barrier(arch_world(node));
    return add_to_a_static(node, arg);
}

static arch_status receive_into_a_static(arch_node *node, UNUSED void *arg)
{
    arch_send(node, arch_node_neighbor(node, 0, 1, true), 0, &(double){1}, sizeof partial);
    arch_receive(node, ARCH_ANY, 0, &partial, sizeof partial, NULL);
    return ARCH_OK;
}

static arch_status attach_a_static(arch_node *node, UNUSED void *arg)
{
    arch_segment *segment;
    return arch_segment_attach(node, &partial, sizeof partial, &segment);
}

static const struct {
    arch_body *body;
    const char *variable;
} mistakes[] = {{add_to_a_static, "partial"},
                {write_deep_into_an_array, "large (byte 131072 of"},
                {add_late, "partial"},
                {receive_into_a_static, "partial"},
                {attach_a_static, "partial"}};

TEST_OVER(static_data_that_two_nodes_write_is_named, COUNT_OF(mistakes))
{
    const arch_options ways[] = {{.columns = NODES, .private_memory = ARCH_ON},
                                 {.columns = NODES, .private_memory = ARCH_ON, .workers = NODES},
                                 {.columns = NODES, .model = "cm5"}};
    for (size_t i = 0; i < COUNT_OF(ways) - (arch_rank_count() > 1) && !test_sanitized(); i++)
        test_run_fails(&ways[i], mistakes[_i].body, NULL, ARCH_EMISUSE, "nodes ", " both write",
                       mistakes[_i].variable);
}

GRID_TEST(a_slot_for_each_node_is_legal_whoever_fills_it, 3, 4)
{
    static char bytes[NODES];
    static int inbox[NODES], window[NODES], fetched[NODES];
    static arch_request requests[NODES];
    static ARCH_SHARED atomic_int visits;
    int next = (id + 1) % count;
    bytes[id]++;
    visits++;
    inbox[id] = window[id] = fetched[id] = -1;
    arch_segment *segment;
    EXPECT_OK(arch_segment_attach(node, &window[id], sizeof id, &segment));
    arch_receive_start(node, ARCH_ANY, 0, &inbox[id], sizeof id, NULL, &requests[id]);
    arch_put(arch_at(segment, next, 0), &next, sizeof next);
    arch_barrier(world);
    arch_send(node, next, 0, &next, sizeof next);
    arch_get_start(arch_at(segment, next, 0), &fetched[id], sizeof id, &requests[id]);
    arch_wait(node, &requests[id]);
    EXPECT(inbox[id] == id && window[id] == id && fetched[id] == next);
    arch_segment_destroy(segment);
}

GRID_TEST(the_system_can_write_into_static_data, 3, 4)
{
    int ends[2];
    if (id > 0)
        return;
    EXPECT(pipe(ends) == 0 && write(ends[1], "text", 5) == 5);
    EXPECT(read(ends[0], large, 5) == 5 && strcmp(large, "text") == 0);
    close(ends[0]);
    close(ends[1]);
}

/* ---- Values that must be the same ---- */

FAILING_TEST(a_difference_shows_in_the_next_collective, 3, 4, ARCH_EMISUSE, "arguments of mix",
             BLAME)
{
    arch_require_same(node, "mix", &(int){id == 5}, sizeof(int));
    arch_barrier(world); /* blamed */
    EXPECT(false);
}

FAILING_TEST(a_difference_shows_when_the_run_ends, 3, 4, ARCH_EMISUSE, "nodes 0 and 11", BLAME)
{
    arch_require_same(node, "mix", &(char){id == 11}, 1); /* blamed */
}
