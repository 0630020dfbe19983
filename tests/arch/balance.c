#include "tests/arch/machines.h"

#include <math.h>
#include <string.h>

static arch_balancer *new_balancer(size_t tasks, int members, arch_balance_kind scheme)
{
    arch_balancer *balancer;
    ASSERT_OK(arch_balancer_create(tasks, members, &(arch_balancer_options){.scheme = scheme},
                                   &balancer));
    return balancer;
}

/* The owners as digits, such as "0011". */
static void assert_owners(const arch_balancer *balancer, const char *digits)
{
    char text[32] = "";
    for (size_t t = 0; digits[t]; t++)
        text[t] = (char)('0' + arch_balancer_owners(balancer)[t]);
    ck_assert_str_eq(text, digits);
}

TEST_OVER(the_schemes_deal_a_worked_example, 3)
{
    static const char *const first[] = {"0120120", "0001122", "0120120"};
    static const char *const second[] = {"0121122", "0001122", "0120120"};
    static const double busiest[] = {9 + 2 + 2, 9 + 6 + 3, 9 + 2 + 2};
    arch_balancer *balancer = new_balancer(7, 3, (arch_balance_kind)_i);
    assert_owners(balancer, first[_i]);
    ck_assert_double_eq(arch_balancer_imbalance(balancer), 1);

    arch_balancer_record(balancer, (const double[]){9, 6, 3, 2, 1, 4, 2});
    assert_owners(balancer, second[_i]);
    ck_assert_double_eq_tol(arch_balancer_imbalance(balancer), busiest[_i] / 9, 1e-15);
    arch_balancer_destroy(balancer);
}

TEST(tasks_that_have_cost_nothing_stay_spread_out)
{
    arch_balancer *balancer = new_balancer(7, 3, ARCH_BALANCE_PREDICTIVE);
    arch_balancer_record(balancer, (const double[7]){0});
    assert_owners(balancer, "0120120");
    arch_balancer_destroy(balancer);
}

enum { MOST = 40, ROUNDS = 9 };

/* Bin packing by plain searches. */
static void pack_plainly(double history[][MOST], size_t first, size_t end, size_t tasks,
                         int members, int *owners)
{
    double expected[MOST] = {0}, loads[MOST] = {0};
    for (size_t r = first; r < end; r++)
        for (size_t t = 0; t < tasks; t++)
            expected[t] += history[r][t];
    for (size_t placed = 0; placed < tasks; placed++) {
        size_t dearest = 0;
        int lightest = 0;
        for (size_t t = 0; t < tasks; t++)
            dearest = expected[t] > expected[dearest] ? t : dearest;
        for (int m = 0; m < members; m++)
            lightest = loads[m] < loads[lightest] ? m : lightest;
        owners[dearest] = expected[dearest] > 0 ? lightest : (int)placed % members;
        loads[lightest] += expected[dearest];
        expected[dearest] = -1;
    }
}

static void assert_lists_match_owners(const arch_balancer *balancer, size_t tasks, int members)
{
    size_t listed = 0;
    for (int m = 0; m < members; m++) {
        size_t count;
        const size_t *own = arch_balancer_tasks(balancer, m, &count);
        for (size_t i = 0; i < count; i++)
            if (arch_balancer_owners(balancer)[own[i]] == m && (i == 0 || own[i - 1] < own[i]))
                listed++;
    }
    ck_assert_uint_eq(listed, tasks);
}

TEST(prediction_packs_the_sliding_average)
{
    test_random random = {9};
    for (int trial = 0; trial < 60; trial++) {
        size_t tasks = test_random_below(&random, MOST), asked = test_random_below(&random, 4);
        size_t window = asked ? asked : 5;
        int members = 1 + (int)test_random_below(&random, 12), owners[MOST];
        double history[ROUNDS][MOST];
        arch_balancer *balancer;
        ASSERT_OK(arch_balancer_create(tasks, members, &(arch_balancer_options){.window = asked},
                                       &balancer));
        for (size_t end = 1; end <= ROUNDS; end++) {
            for (size_t t = 0; t < tasks; t++)
                history[end - 1][t] = (double)test_random_below(&random, 8);
            arch_balancer_record(balancer, history[end - 1]);
            pack_plainly(history, end > window ? end - window : 0, end, tasks, members, owners);
            ck_assert_mem_eq(arch_balancer_owners(balancer), owners, tasks * sizeof *owners);
            assert_lists_match_owners(balancer, tasks, members);
        }
        arch_balancer_destroy(balancer);
    }
}

TEST(bad_settings_are_refused)
{
    arch_balancer *balancer;
    ASSERT_STATUS(arch_balancer_create(5, 0, NULL, &balancer), ARCH_EINVAL, "0 members");
    ASSERT_STATUS(arch_balancer_create(5, 2, &(arch_balancer_options){.scheme = 3}, &balancer),
                  ARCH_EINVAL, "scheme 3");
    ASSERT_STATUS(arch_balancer_create(SIZE_MAX / 2, 2, NULL, &balancer), ARCH_ENOMEM, "memory");
    ck_assert_ptr_null(balancer);
}

GRID_TEST(sharing_own_costs_is_recording_all, 1, 7)
{
    enum { TASKS = 23 };
    arch_balancer *shared, *told;
    EXPECT_OK(arch_balancer_create(TASKS, count, NULL, &shared));
    EXPECT_OK(arch_balancer_create(TASKS, count, NULL, &told));
    test_random random = {4};
    for (int round = 0; round < ROUNDS; round++) {
        double costs[TASKS], own[TASKS];
        for (size_t t = 0; t < TASKS; t++)
            costs[t] = test_random_uniform(&random, 0, (double)t);
        size_t held;
        const size_t *tasks = arch_balancer_tasks(shared, id, &held);
        for (size_t i = 0; i < held; i++)
            own[i] = costs[tasks[i]];
        arch_balancer_share(shared, world, own);
        arch_balancer_record(told, costs);
        EXPECT(
            !memcmp(arch_balancer_owners(shared), arch_balancer_owners(told), sizeof(int[TASKS])));
    }
    EXPECT(arch_balancer_imbalance(shared) == arch_balancer_imbalance(told));
}

FAILING_TEST(a_cost_must_be_a_number, 1, 3, ARCH_EMISUSE, "task 1 cannot cost nan")
{
    arch_balancer *balancer;
    EXPECT_OK(arch_balancer_create(3, count, NULL, &balancer));
    arch_balancer_share(balancer, world, &(double){id == 1 ? NAN : 1});
}

FAILING_TEST(the_team_must_fit_the_balancer, 1, 3, ARCH_EMISUSE, "2 members", "team has 3")
{
    arch_balancer *balancer;
    EXPECT_OK(arch_balancer_create(0, 2, NULL, &balancer));
    arch_balancer_share(balancer, world, NULL);
}

/* Terms range over 60 binary orders, so that any other order of adding changes the bits. */
static void expect_the_sum_of_one_loop(arch_team *team, size_t tasks, size_t width, int used)
{
    int *owners = NEW(int, tasks);
    double *terms = NEW(double, (tasks * width)), *want = NEW(double, width),
           *got = NEW(double, width);
    test_random random = {tasks + width};
    size_t held = 0;
    for (size_t t = 0; t < tasks; t++) {
        owners[t] = arch_team_size(team) - 1 - (int)test_random_below(&random, (size_t)used);
        for (size_t j = 0; j < width; j++) {
            double term =
                ldexp(test_random_uniform(&random, -1, 1), (int)test_random_below(&random, 60));
            want[j] += term;
            if (owners[t] == arch_team_index(team))
                terms[held++] = term;
        }
    }
    memset(got, 0xff, width * sizeof *got);
    arch_ordered_sum(team, tasks, owners, held || !width ? terms : NULL, width, got);
    EXPECT(memcmp(got, want, width * sizeof *got) == 0);
}

NODE_TEST(an_ordered_sum_has_the_bits_of_one_loop)
{
    expect_the_sum_of_one_loop(world, 108, 3, count);
    expect_the_sum_of_one_loop(world, 0, 2, count);
    expect_the_sum_of_one_loop(world, 5, 0, count);
}

GRID_TEST(long_terms_are_summed_in_slices, 2, 3)
{
    expect_the_sum_of_one_loop(world, 108, 101, count);
    expect_the_sum_of_one_loop(world, 3, 4001, 1);
    expect_the_sum_of_one_loop(arch_row_team(node), 50, 101, 2);
    expect_the_sum_of_one_loop(arch_column_team(node), 9, 1, 2);
}

FAILING_TEST(an_owner_must_be_a_member, 1, 3, ARCH_EMISUSE, "owner of task 1 is 3", BLAME)
{
    double sum;
    arch_ordered_sum(world, 2, (const int[]){0, 3}, &(double){1}, 1, &sum); /* blamed */
}
