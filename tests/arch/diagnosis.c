/* Deadlocks, mismatched collectives and overflows: each must say who, what and where. */
#include "tests/arch/machines.h"

#include <stdio.h>
#include <string.h>

FAILING_TEST(a_cycle_of_receives_names_every_node, 1, 3, ARCH_EDEADLOCK, BLAME, "deadlock",
             "node 0", "node 1", "node 2", "tag 77")
{
    arch_receive(node, (id + 1) % count, 77, NULL, 0, NULL); /* blamed */
}

FAILING_TEST(a_lone_node_can_deadlock, 1, 1, ARCH_EDEADLOCK, BLAME, "channel")
{
    arch_channel *channel;
    arch_channel_create(node, ARCH_ELEMENT(int), &channel);
    arch_channel_receive(channel, &id, 1); /* blamed */
}

FAILING_TEST(two_sends_that_face_each_other_deadlock, 1, 4, ARCH_EDEADLOCK, BLAME, "send", "node 3")
{
    arch_channel *channel;
    arch_channel_open(node, 3 - id, 0, ARCH_ELEMENT(int), &channel);
    arch_channel_send(channel, &id, 1); /* blamed */
}

FAILING_TEST(an_alt_that_nobody_answers_deadlocks, 1, 3, ARCH_EDEADLOCK, BLAME, "alt")
{
    arch_channel *channel;
    arch_channel_create(node, ARCH_ELEMENT(int), &channel);
    arch_alt(node, &channel, NULL, 1, 0.001);
    arch_alt(node, &channel, NULL, 1, ARCH_FOREVER); /* blamed */
}

FAILING_TEST(a_signal_that_never_comes_deadlocks, 1, 3, ARCH_EDEADLOCK, BLAME, "node 2", "55")
{
    arch_segment *segment = new_segment(8);
    if (id == 2)
        arch_signal_wait(arch_at(segment, id, 0), 55); /* blamed */
}

FAILING_TEST(a_message_with_the_wrong_tag_is_pointed_out, 1, 3, ARCH_EDEADLOCK,
             "with tag 6 (one from node 0 with tag 5 has come)",
             "with tag 7 (one from node 0 with tag 1 has come, and others)")
{
    for (int tag = 1; id == 0 && tag <= 2; tag++)
        arch_send(node, 1, tag, NULL, 0);
    if (id == 0)
        arch_send(node, 2, 5, NULL, 0);
    else if (id == 1)
        arch_probe(node, 0, 7, NULL);
    else
        arch_receive(node, 0, 6, NULL, 0, NULL);
}

static arch_status store_one(UNUSED arch_node *node, void *counter)
{
    *(int64_t *)counter = 1;
    return ARCH_OK;
}

FAILING_TEST(a_counter_raised_without_a_signal_is_pointed_out, 1, 3, ARCH_EDEADLOCK, "at 1 of 1",
             "arch_put_signal")
{
    arch_segment *segment = new_segment(8);
    new_thread(store_one, arch_segment_local(segment), NULL);
    arch_signal_wait(arch_at(segment, id, 0), 1);
}

static arch_status signal_without_a_fence(arch_node *node, UNUSED void *arg)
{
    arch_segment *segment = new_segment(8);
    int next = arch_node_neighbor(node, 1, 0, true);
    arch_accumulate(arch_at(segment, next, 0), &(int64_t){1}, 1, ARCH_INT64);
    arch_signal_wait(arch_at(segment, arch_node_id(node), 0), 1);
    return ARCH_OK;
}

TEST(a_missing_fence_is_pointed_out)
{
    arch_options options = {.rows = 3, .private_memory = ARCH_ON};
    test_run_fails(&options, signal_without_a_fence, NULL, ARCH_EDEADLOCK, "nodes 0-2",
                   "arch_fence");
}

FAILING_TEST(a_split_barrier_is_reported_as_a_barrier, 1, 3, ARCH_EDEADLOCK,
             "the body waits in arch_barrier")
{
    if (id == 2)
        return;
    arch_barrier_arrive(world);
    arch_barrier_wait(world);
}

static arch_status return_minus_one(UNUSED arch_node *node, UNUSED void *arg)
{
    return (arch_status)-1;
}

TEST(a_number_that_is_no_status_is_quoted)
{
    test_run_fails(NULL, return_minus_one, NULL, (arch_status)-1, "returned -1");
}

FAILING_TEST(a_request_that_never_completes_deadlocks, 1, 3, ARCH_EDEADLOCK, BLAME, "node 2")
{
    arch_request request = {0};
    arch_receive_start(node, id == 2 ? 0 : ARCH_NONE, 0, NULL, 0, NULL, &request);
    arch_wait(node, &request); /* blamed */
}

static arch_status suspend_self(arch_node *node, UNUSED void *arg)
{
    arch_thread_suspend(arch_thread_self(node)); /* blamed */
    return ARCH_OK;
}

FAILING_TEST(threads_are_reported_by_name, 1, 3, ARCH_EDEADLOCK, BLAME, "dormouse", "suspended")
{
    char name[] = "dormouse";
    arch_thread *thread = new_thread(suspend_self, NULL, &(arch_thread_options){.name = name});
    memset(name, 'x', sizeof name - 1);
    arch_thread_join(thread);
}

FAILING_TEST(barriers_of_crossed_teams_deadlock, 2, 2, ARCH_EDEADLOCK, BLAME, "barrier")
{
    arch_barrier(id == 0 || id == 3 ? arch_row_team(node) : arch_column_team(node)); /* blamed */
}

FAILING_TEST(a_node_that_returns_early_is_named, 4, 8, ARCH_EDEADLOCK, BLAME, "node 29", "returned")
{
    if (id != 29)
        arch_barrier(world); /* blamed */
}

/* The one that differs must not be lost among a thousand that wait alike. */
FAILING_TEST(the_odd_node_stands_out_in_a_large_deadlock, 32, 32, ARCH_EDEADLOCK, BLAME,
             "node 1001", "barrier")
{
    if (id == 1001)
        arch_receive(node, 0, 0, NULL, 0, NULL); /* blamed */
    arch_barrier(world);
}

GRID_TEST(waiting_for_a_node_that_sleeps_or_computes_is_no_deadlock, 1, 3)
{
    if (id == 2)
        arch_sleep(node, 0.02);
    arch_barrier(world);
    for (double until = arch_time() + 0.02; id == 2 && arch_time() < until;)
        continue;
    arch_barrier(world);
}

FAILING_TEST(collectives_differ_in_kind, 1, 7, ARCH_EMISUSE, BLAME, "node 6", "barrier",
             "broadcast")
{
    if (id == 6)
        arch_broadcast(world, &id, sizeof id, 0); /* blamed */
    else
        arch_barrier(world);
}

FAILING_TEST(collectives_differ_in_root, 4, 8, ARCH_EMISUSE, BLAME, "root", "23", "29")
{
    arch_broadcast(world, &id, sizeof id, id == 17 ? 23 : 29); /* blamed */
}

FAILING_TEST(collectives_differ_in_size, 1, 7, ARCH_EMISUSE, BLAME, "node 4", "333", "555")
{
    size_t bytes = id == 4 ? 333 : 555;
    arch_broadcast(world, NEW(char, bytes), bytes, 0); /* blamed */
}

/* Under a launcher each rank agrees with itself, so only the exchange between them can tell. */
FAILING_TEST(halves_of_the_machine_differ_in_size, 1, 6, ARCH_EMISUSE, BLAME)
{
    size_t length = id < (arch_rank_count() == 3 ? 2 : 3) ? 1 : 50000;
    float *data = NEW(float, length);
    arch_allreduce(world, data, data, length, arch_sum(ARCH_FLOAT)); /* blamed */
}

FAILING_TEST(collectives_differ_in_operation, 1, 7, ARCH_EMISUSE, BLAME, "sum", "max")
{
    arch_allreduce(world, &id, &id, 1, (id == 6 ? arch_max : arch_sum)(ARCH_INT32)); /* blamed */
}

FAILING_TEST(collectives_differ_in_type, 1, 7, ARCH_EMISUSE, BLAME, "float", "int32")
{
    arch_allreduce(world, &id, &id, 1, arch_sum(id == 6 ? ARCH_FLOAT : ARCH_INT32)); /* blamed */
}

FAILING_TEST(collectives_differ_in_algorithm, 1, 7, ARCH_EMISUSE, BLAME, "sequential")
{
    arch_team_use(world, id == 6 ? ARCH_ALGORITHM_SEQUENTIAL : ARCH_ALGORITHM_SPANNING_TREE);
    arch_broadcast(world, &id, sizeof id, 0); /* blamed */
}

FAILING_TEST(roots_are_compared_under_every_algorithm, 1, 4, ARCH_EMISUSE, BLAME, "root")
{
    arch_team_use(world, ARCH_ALGORITHM_SPANNING_TREE);
    arch_broadcast(world, &id, sizeof id, id); /* blamed */
}

FAILING_TEST(lists_of_sizes_differ, 1, 3, ARCH_EMISUSE, BLAME)
{
    size_t sizes[] = {id == 2 ? 1 : 3, 2, id == 2 ? 3 : 1};
    arch_allgather_varying(world, "abc", NEW(char, 6), sizes); /* blamed */
}

FAILING_TEST(one_pair_of_an_all_to_all_differs, 1, 3, ARCH_EMISUSE, BLAME)
{
    size_t in_sizes[] = {1, 1, id == 0 ? 2 : 1}, out_sizes[] = {1, 1, 1};
    arch_alltoall_varying(world, "abcd", in_sizes, NEW(char, 3), out_sizes); /* blamed */
}

FAILING_TEST(an_all_to_all_in_place_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "overlap")
{
    int pieces[3] = {0};
    arch_alltoall(world, pieces, pieces, sizeof *pieces); /* blamed */
}

FAILING_TEST(a_gather_from_the_wrong_piece_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "node 2", "byte 8")
{
    int pieces[3] = {0};
    arch_gather(world, pieces, pieces, sizeof *pieces, 2); /* blamed */
}

FAILING_TEST(a_scatter_to_the_wrong_piece_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "node 0", "byte 0")
{
    int pieces[3] = {0};
    arch_scatter(world, pieces, &pieces[2], sizeof *pieces, 0); /* blamed */
}

FAILING_TEST(nodes_destroy_different_segments, 1, 3, ARCH_EMISUSE, BLAME)
{
    arch_segment *first = new_segment(8), *second = new_segment(8);
    arch_segment_destroy(id == 2 ? first : second); /* blamed */
}

FAILING_TEST(a_root_outside_the_team_is_caught, 2, 3, ARCH_EMISUSE, BLAME, "root")
{
    arch_broadcast(arch_row_team(node), &id, sizeof id, 3); /* blamed */
}

static arch_status enter_barrier(arch_node *node, UNUSED void *arg)
{
    arch_barrier(arch_world(node)); /* blamed */
    return ARCH_OK;
}

FAILING_TEST(two_threads_in_one_teams_collective_are_caught, 1, 3, ARCH_EMISUSE, BLAME, "node 2")
{
    for (int i = 0; i < 2 && id == 2; i++)
        new_thread(enter_barrier, NULL, NULL);
}

FAILING_TEST(a_member_that_does_not_exist_is_blamed_on_its_line, 1, 3, ARCH_EMISUSE, BLAME)
{
    arch_barrier(world);
    arch_team_member(world, count); /* blamed */
}

FAILING_TEST(destroying_a_standing_team_is_blamed_on_its_line, 1, 3, ARCH_EMISUSE, BLAME)
{
    arch_barrier(world);
    arch_team_destroy(world); /* blamed */
}

FAILING_TEST(a_thread_that_joins_itself_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "join")
{
    arch_thread_join(arch_thread_self(node)); /* blamed */
}

static volatile size_t bottomless = SIZE_MAX;

static size_t recurse(size_t depth)
{
    volatile size_t frame[32] = {depth};
    return depth == bottomless ? 0 : recurse(depth + 1) + frame[depth % 32];
}

static arch_status overflow_by_recursion(UNUSED arch_node *node, UNUSED void *arg)
{
    return recurse(0) ? ARCH_OK : ARCH_EFAIL;
}

/* The frame is far larger than the guard, and only its far end is written. */
__attribute__((noinline)) static arch_status overflow_by_one_frame(arch_node *node,
                                                                   UNUSED void *arg)
{
    volatile char frame[3 << 20];
    frame[bottomless + 1] = 1;
    arch_yield(node);
    return frame[0] ? ARCH_OK : ARCH_EFAIL;
}

static arch_status overflow_on_node_five(arch_node *node, void *arg)
{
    int way = *(int *)arg;
    arch_body *overflow = way % 2 ? overflow_by_one_frame : overflow_by_recursion;
    if (arch_node_id(node) == 5 && way < 2)
        overflow(node, NULL);
    else if (arch_node_id(node) == 5)
        new_thread(overflow, NULL, &(arch_thread_options){.name = "diver"});
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

static arch_status meet(arch_node *node, UNUSED void *arg)
{
    EXPECT_EQ(total(1), arch_node_count(node));
    return ARCH_OK;
}

/* The sanitizers report an overflow themselves, and end the process. */
TEST_OVER(a_stack_overflow_names_its_node_and_the_process_survives, 4)
{
    arch_options options = {.rows = 7, .stack = 1 << 20};
    for (int again = 0; again < 2 && !test_sanitized(); again++)
        test_run_fails(&options, overflow_on_node_five, &_i, ARCH_EOVERFLOW, "node 5", "stack",
                       _i < 2 ? "ARCH_STACK" : "diver");
    test_run(&options, meet, NULL);
}
