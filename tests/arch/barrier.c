/* Barriers and teams. */
#include "tests/arch/machines.h"

/* Members count themselves in on the first; nobody may leave before the count is whole. */
static void check_barriers(arch_team *team, arch_segment *counters, int rounds)
{
    arch_node *node = arch_team_node(team);
    arch_address counter = arch_at(counters, arch_team_member(team, 0), 0);
    int size = arch_team_size(team), index = arch_team_index(team);
    for (int round = 1; round <= rounds; round++) {
        if ((index + round) % 3 == 0)
            arch_yield(node);
        arch_accumulate(counter, &(int64_t){1}, 1, ARCH_INT64);
        if ((index + round) % 2) {
            arch_barrier(team);
        } else {
            arch_barrier_arrive(team);
            arch_yield(node);
            arch_barrier_wait(team);
        }
        int64_t seen = arch_fetch_add(counter, 0);
        EXPECT(seen >= (int64_t)round * size && seen < (int64_t)(round + 1) * size);
    }
}

NODE_TEST(nobody_leaves_a_barrier_before_all_have_arrived)
{
    check_barriers(world, new_segment(8), 6);
}

NODE_TEST(teams_have_barriers_of_their_own)
{
    arch_segment *rows = new_segment(8), *columns = new_segment(8);
    check_barriers(arch_row_team(node), rows, 1 + arch_node_row(node) % 3);
    check_barriers(arch_column_team(node), columns, 1 + arch_node_column(node) % 3);
}

/* Each node arrives only when its predecessor, having arrived, says so. */
NODE_TEST(arriving_does_not_wait)
{
    if (id > 0)
        arch_receive(node, id - 1, 0, NULL, 0, NULL);
    arch_barrier_arrive(world);
    arch_send(node, id + 1 < count ? id + 1 : ARCH_NONE, 0, NULL, 0);
    arch_barrier_wait(world);
}

GRID_TEST(others_leave_while_one_has_only_arrived, 1, 7)
{
    if (id == 0) {
        arch_barrier_arrive(world);
        for (int from = 1; from < count; from++)
            arch_receive(node, from, 0, NULL, 0, NULL);
        arch_barrier_wait(world);
    } else {
        arch_barrier(world);
        arch_send(node, 0, 0, NULL, 0);
    }
    EXPECT_EQ(total(1), count);
}

NODE_TEST(standing_teams_follow_the_grid)
{
    arch_team *row = arch_row_team(node), *column = arch_column_team(node);
    arch_team *local = arch_local_team(node);
    int rows = arch_grid_rows(node), columns = arch_grid_columns(node);
    EXPECT(arch_team_size(world) == count && arch_team_index(world) == id);
    EXPECT(arch_team_size(row) == columns && arch_team_index(row) == id % columns);
    EXPECT(arch_team_size(column) == rows && arch_team_index(column) == id / columns);
    for (int i = 0; i < columns; i++)
        EXPECT_EQ(arch_team_member(row, i), id - id % columns + i);
    for (int i = 0; i < rows; i++)
        EXPECT_EQ(arch_team_member(column, i), i * columns + id % columns);
    EXPECT_EQ(arch_team_member(local, arch_team_index(local)), id);
    EXPECT(arch_team_node(row) == node && arch_row_team(node) == row);
}

NODE_TEST(the_local_team_can_pass_pointers)
{
    arch_team *local = arch_local_team(node);
    const int *first = &id;
    arch_broadcast(local, &first, sizeof first, 0);
    EXPECT_EQ(*first, arch_team_member(local, 0));
    arch_barrier(local);
}

NODE_TEST(a_split_orders_by_key_and_then_as_the_parent)
{
    arch_team *team;
    EXPECT_OK(arch_team_split(world, id % 3 == 2 ? -1 : id % 3 * 1000, -(id / 6), &team));
    if (id % 3 == 2) {
        EXPECT(!team);
        arch_team_destroy(team);
        return;
    }
    int index = 0;
    for (int group = count / 6; group >= 0; group--)
        for (int member = 6 * group + id % 3; member < 6 * group + 6 && member < count; member += 3)
            EXPECT_EQ(arch_team_member(team, index++), member);
    EXPECT_EQ(arch_team_size(team), index);
    EXPECT_EQ(arch_team_member(team, arch_team_index(team)), id);
    arch_barrier(team);
    arch_team_destroy(team);
}

NODE_TEST(teams_split_down_to_single_nodes_and_outlive_their_parents)
{
    arch_team *team = world;
    for (int stride = 2; arch_team_size(team) > 1; stride *= 2) {
        arch_team *parent = team;
        EXPECT_OK(arch_team_split(parent, arch_team_index(parent) % 2, 0, &team));
        if (parent != world)
            arch_team_destroy(parent);
        int32_t lowest = id;
        arch_allreduce(team, &lowest, &lowest, 1, arch_min(ARCH_INT32));
        EXPECT_EQ(lowest, id % stride);
    }
}

static arch_status sum_over_team(UNUSED arch_node *node, void *team)
{
    for (int32_t i = 0, sum; i < 20; i++) {
        arch_allreduce(team, &i, &sum, 1, arch_sum(ARCH_INT32));
        EXPECT_EQ(sum, i * arch_team_size(team));
    }
    return ARCH_OK;
}

GRID_TEST(threads_of_a_node_use_different_teams_at_once, 3, 5)
{
    arch_team *twin;
    EXPECT_OK(arch_team_split(world, 0, 0, &twin));
    arch_team *teams[] = {world, twin, arch_row_team(node), arch_column_team(node)};
    for (int i = 0; i < 4; i++)
        new_thread(sum_over_team, teams[(i + id) % 4], NULL);
}

FAILING_TEST(waiting_without_arriving_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "arrive")
{
    arch_barrier_wait(world); /* blamed */
}

FAILING_TEST(a_collective_between_the_phases_is_caught, 1, 3, ARCH_EMISUSE, BLAME)
{
    arch_barrier_arrive(world);
    arch_barrier(world); /* blamed */
}

NODE_TEST(the_time_of_a_team_is_the_same_for_all_and_covers_their_work)
{
    double start = arch_team_time(world), began = arch_time();
    for (volatile int i = 0; i < 1000; i++)
        continue;
    double own = arch_time() - began, seconds = arch_team_time(world) - start, busiest = 0;
    arch_require_same(node, "the watch", &seconds, sizeof seconds);

    /* The nodes of a worker work one after another. */
    arch_team *core;
    EXPECT_OK(arch_team_split(arch_local_team(node), arch_node_worker(node), 0, &core));
    arch_allreduce(core, &own, &busiest, 1, arch_sum(ARCH_DOUBLE));
    EXPECT_MSG(seconds >= busiest, "%g s for %g s of work", seconds, busiest);
}
