/* Reductions and scans: their operations, their order and their bits. */
#include "tests/arch/machines.h"

#include <math.h>
#include <string.h>

static const arch_algorithm algorithms[] = {
    ARCH_ALGORITHM_HYPERCUBE_GATHERING, ARCH_ALGORITHM_ALTERNATE_DIRECTION,
    ARCH_ALGORITHM_DIRECT_COLLECTING, ARCH_ALGORITHM_HIERARCHICAL};

/* Magnitudes vary widely, so that any other order of additions gives other bits. */
static float term(int member, size_t element)
{
    test_random random = {(uint64_t)member << 32 | element};
    return ldexpf((float)test_random_uniform(&random, -1, 1), (int)test_random_below(&random, 12));
}

/* The sum of the members from first on, of which there are at most span, a power of two. */
static float tree_sum(int first, int span, int size, size_t element)
{
    if (span == 1)
        return term(first, element);
    float left = tree_sum(first, span / 2, size, element);
    return first + span / 2 < size ? left + tree_sum(first + span / 2, span / 2, size, element)
                                   : left;
}

static void check_sum(arch_team *team, size_t length)
{
    int size = arch_team_size(team), me = arch_team_index(team), root = size * 2 / 3;
    float *in = NEW(float, length), *out = NEW(float, length + 1);
    for (size_t i = 0; i < length; i++)
        in[i] = term(me, i);
    arch_reduce(team, in, me == root ? out : NULL, length, arch_sum(ARCH_FLOAT), root);
    for (size_t i = 0; i < length && me == root; i++)
        EXPECT(out[i] == tree_sum(0, ARCH_MAX_NODES, size, i));
    arch_broadcast(team, out, length * sizeof *out, root);
    if (length > 100000) {
        float *apart = NEW(float, length);
        arch_allreduce(team, in, apart, length, arch_sum(ARCH_FLOAT));
        EXPECT(memcmp(apart, out, length * sizeof *out) == 0);
        arch_free(apart);
    }
    arch_allreduce(team, in, in, length, arch_sum(ARCH_FLOAT));
    EXPECT(memcmp(in, out, length * sizeof *out) == 0 && out[length] == 0);
    arch_free(in);
    arch_free(out);
}

NODE_TEST(sums_follow_the_fixed_tree_under_every_algorithm)
{
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (arch_team_use(world, algorithms[i]) == ARCH_OK)
            check_sum(world, 9);
    check_sum(arch_row_team(node), 1);
    check_sum(arch_column_team(node), 0);
}

GRID_TEST(sums_of_any_length_follow_the_tree_on_scattered_teams, 1, 11)
{
    arch_team *team;
    EXPECT_OK(arch_team_split(world, 0, id * 4 % 11, &team));
    for (size_t length = 1; length < 100000; length = 7 * length + 1)
        check_sum(length % 2 ? world : team, length);
}

GRID_TEST(long_sums_between_many_islands_follow_the_tree, 2, 4)
{
    check_sum(world, 20001);
    check_sum(arch_row_team(node), (1 << 18) + 16411); /* two rounds */
}

/* With private memory or on three ranks, each of these is an island of one member. */
GRID_TEST(long_sums_between_three_nodes_follow_the_tree, 1, 3)
{
    check_sum(world, (1 << 18) + 50021); /* two rounds, both lent */
}

static arch_status sum_on_hosts(arch_node *node, void *arg)
{
    (void)arg;
    check_sum(arch_world(node), 7);
    check_sum(arch_world(node), 10007);
    return ARCH_OK;
}

TEST_ALONE_OVER(sums_follow_the_tree_however_the_nodes_are_dealt_to_hosts, 7)
{
    const arch_model model = {.hosts = _i + 2, .cores = 2};
    test_run((&(arch_options){.rows = 11, .machine = &model}), sum_on_hosts, NULL);
}

static arch_status time_a_long_sum(arch_node *node, void *arg)
{
    double hosts = *(const int *)arg;
    enum { LENGTH = 1 << 16 };
    check_sum(arch_world(node), LENGTH + 3);
    float *data = NEW(float, LENGTH);
    double start = arch_team_time(arch_world(node));
    arch_allreduce(arch_world(node), data, data, LENGTH, arch_sum(ARCH_FLOAT));
    double copies = (arch_team_time(arch_world(node)) - start) / (LENGTH * sizeof(float));
    EXPECT_NEAR(copies, 4 * (hosts - 1) / hosts, 0.01); /* out and in, in each half */
    return ARCH_OK;
}

TEST_ALONE_OVER(a_long_sum_costs_each_host_two_copies_of_it, 3)
{
    int hosts = (const int[]){3, 7, 16}[_i];
    const arch_model model = {.hosts = hosts, .cores = 2, .byte_time = 1};
    test_run((&(arch_options){.rows = 2 * hosts, .machine = &model}), time_a_long_sum, &hosts);
}

/* Five members, so that the results are small and exact in every type. */
#define CHECK_TYPE(T, type)                                    \
    do {                                                       \
        T in[2] = {(T)(id + 1), (T)(id == 3 ? 9 : 2)}, out[2]; \
        arch_allreduce(world, in, out, 2, arch_sum(type));     \
        EXPECT(out[0] == 15 && out[1] == 17);                  \
        arch_allreduce(world, in, out, 2, arch_product(type)); \
        EXPECT(out[0] == 120 && out[1] == 144);                \
        arch_allreduce(world, in, out, 2, arch_max(type));     \
        EXPECT(out[0] == 5 && out[1] == 9);                    \
        arch_allreduce(world, in, out, 2, arch_min(type));     \
        EXPECT(out[0] == 1 && out[1] == 2);                    \
    } while (0)

GRID_TEST(every_type_has_every_operation, 1, 5)
{
    CHECK_TYPE(float, ARCH_FLOAT);
    CHECK_TYPE(double, ARCH_DOUBLE);
    CHECK_TYPE(int32_t, ARCH_INT32);
    CHECK_TYPE(int64_t, ARCH_INT64);
    CHECK_TYPE(uint64_t, ARCH_UINT64);
}

GRID_TEST(integers_wrap_around_and_keep_their_signs, 1, 3)
{
    int32_t small = INT32_MAX, negative = -id;
    uint64_t large = id == 1 ? UINT64_MAX : 1;
    arch_allreduce(world, &small, &small, 1, arch_sum(ARCH_INT32));
    arch_allreduce(world, &negative, &negative, 1, arch_min(ARCH_INT32));
    arch_allreduce(world, &large, &large, 1, arch_max(ARCH_UINT64));
    EXPECT(small == INT32_MAX - 2 && negative == -2 && large == UINT64_MAX);
}

GRID_TEST(a_nan_wins_wherever_it_is, 1, 5)
{
    for (int holder = 0; holder < count; holder++) {
        double value = id == holder ? (double)NAN : id, most, least;
        arch_located best = {value, id};
        arch_allreduce(world, &value, &most, 1, arch_max(ARCH_DOUBLE));
        arch_allreduce(world, &value, &least, 1, arch_min(ARCH_DOUBLE));
        arch_allreduce(world, &best, &best, 1, arch_max_location());
        EXPECT(isnan(most) && isnan(least) && isnan(best.value) && best.location == holder);
    }
}

NODE_TEST(extremes_come_with_their_lowest_location)
{
    arch_located in[2] = {{id, 100 + id}, {1.5, -id}}, out[2];
    arch_allreduce(world, in, out, 2, arch_max_location());
    EXPECT(out[0].value == count - 1 && out[0].location == 99 + count);
    EXPECT(out[1].value == 1.5 && out[1].location == 1 - count);
    arch_allreduce(world, in, out, 2, arch_min_location());
    EXPECT(out[0].value == 0 && out[0].location == 100 && out[1].location == 1 - count);
}

/* A run of members. Joining two runs does not commute, and spoils any that are not adjacent. */
typedef struct {
    int first, last, whole;
} run;

static void join_runs(void *left, const void *right, size_t count, void *gap)
{
    run *a = left;
    const run *b = right;
    for (size_t i = 0; i < count; i++) {
        bool adjacent = a[i].last + *(const int *)gap == b[i].first;
        a[i] = (run){a[i].first, b[i].last, a[i].whole && b[i].whole && adjacent};
    }
}

NODE_TEST(an_operation_of_ones_own_need_not_commute)
{
    int gap = 1;
    arch_op join = {.name = "join", .size = sizeof(run), .combine = join_runs, .self = &gap};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        run mine = {id, id, true}, all = {0};
        if (arch_team_use(world, algorithms[i]) != ARCH_OK)
            continue;
        arch_allreduce(world, &mine, &all, 1, &join);
        EXPECT(all.first == 0 && all.last == count - 1 && all.whole);
        arch_reduce(world, &mine, &mine, 1, &join, count - 1);
        EXPECT(mine.first == (id == count - 1 ? 0 : id) && mine.whole);
    }
    run prefix = {id, id, true};
    arch_scan(world, &prefix, &prefix, 1, &join);
    EXPECT(prefix.first == 0 && prefix.last == id && prefix.whole);
}

NODE_TEST(scans_add_from_left_to_right)
{
    float in[2] = {term(id, 0), term(id, 1)}, through[2], before[2] = {term(id, 0), term(id, 1)};
    arch_scan(world, in, through, 2, arch_sum(ARCH_FLOAT));
    arch_scan_exclusive(world, before, before, 2, arch_sum(ARCH_FLOAT));
    float sum = term(0, 1);
    for (int member = 1; member < id; member++)
        sum += term(member, 1);
    EXPECT(before[1] == sum);
    EXPECT(through[1] == (id ? sum + in[1] : sum));
}
