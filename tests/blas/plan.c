#include "blas/product/plan_impl.h"
#include "tests/support/test.h"

/* A matrix in blocks over the grid, without elements: plans look at shapes alone. */
static spread_matrix shape(arch_node *node, size_t rows, size_t columns)
{
    return (spread_matrix){.node = node,
                           .axis = {spread_axis_make(node, SPREAD_OVER_ROWS, rows, 0),
                                    spread_axis_make(node, SPREAD_OVER_COLUMNS, columns, 0)}};
}

static const struct {
    size_t m, n, k;
    bool transpose_a;
    int parts[SPREAD_DIMENSIONS];
} products[] = {
    {4096, 4096, 4096, false, {4, 8, 1}}, {1000000, 1000000, 1000000, false, {4, 8, 1}},
    {60000, 64, 784, false, {32, 1, 1}},  {5000000000, 64, 784, false, {32, 1, 1}},
    {784, 64, 60000, true, {1, 1, 32}},   {4096, 1, 4096, false, {4, 1, 8}},
    {4096, 1, 4096, true, {8, 1, 4}},
};

static arch_status check_plans(arch_node *node, void *arg)
{
    (void)arg;
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        size_t m = products[i].m, n = products[i].n, k = products[i].k;
        spread_matrix c = shape(node, m, n), a = shape(node, m, k), at = shape(node, k, m),
                      b = shape(node, k, n);
        spread_plan plan = {.operands = {{&c, {SPREAD_M, SPREAD_N}},
                                         {&a, {SPREAD_M, SPREAD_K}},
                                         {&b, {SPREAD_K, SPREAD_N}}}};
        if (products[i].transpose_a)
            plan.operands[SPREAD_A] = (spread_operand){&at, {SPREAD_K, SPREAD_M}};
        spread_plan_make(&plan);
        for (int d = 0; d < SPREAD_DIMENSIONS; d++)
            EXPECT_MSG(plan.split[d].parts == products[i].parts[d],
                       "product %zu has %d parts along %d", i, plan.split[d].parts, d);
        EXPECT(n == 1 || plan.round[SPREAD_M] * plan.round[SPREAD_K] <= SPREAD_PANEL);
        EXPECT(plan.round[SPREAD_K] * plan.round[SPREAD_N] <= SPREAD_PANEL);
        EXPECT(plan.round[SPREAD_M] * plan.round[SPREAD_N] <= 4 * SPREAD_PANEL);
    }
    return ARCH_OK;
}

TEST(plans_keep_the_large_operand_in_place_and_bound_their_panels)
{
    test_run_on(4, 8, check_plans, NULL);
}

static arch_status check_panels(arch_node *node, void *arg)
{
    (void)arg;
    const size_t shapes[][3] = {{1024, 1024, 1024}, {1000, 1000, 20000}, {30000, 40, 700}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t m = shapes[i][0], n = shapes[i][1], k = shapes[i][2];
        spread_matrix c = shape(node, m, n), a = shape(node, m, k), b = shape(node, k, n);
        spread_plan plan = {.operands = {{&c, {SPREAD_M, SPREAD_N}},
                                         {&a, {SPREAD_M, SPREAD_K}},
                                         {&b, {SPREAD_K, SPREAD_N}}}};
        spread_plan_make(&plan);
        const size_t *round = plan.round;
        size_t panels = round[SPREAD_M] * round[SPREAD_N] +
                        (round[SPREAD_M] + round[SPREAD_N]) * round[SPREAD_K];
        EXPECT(panels * (size_t)arch_node_count(node) <= m * n + (m + n) * k);
    }
    return ARCH_OK;
}

TEST(the_panels_of_a_large_grid_are_no_larger_than_the_operands)
{
    test_run_on(32, 32, check_panels, NULL);
}

static arch_status check_update(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix c = shape(node, 6000, 6000), a = shape(node, 6000, 256),
                  b = shape(node, 256, 6000);
    spread_plan plan = {.operands = {{&c, {SPREAD_M, SPREAD_N}},
                                     {&a, {SPREAD_M, SPREAD_K}},
                                     {&b, {SPREAD_K, SPREAD_N}}}};
    spread_plan_make(&plan);
    bool a_stays = arch_grid_rows(node) > 1;
    EXPECT(plan.rounds[a_stays ? SPREAD_M : SPREAD_N] == 1);
    EXPECT(plan.round[a_stays ? SPREAD_N : SPREAD_M] * plan.round[SPREAD_K] <= SPREAD_PANEL);
    return ARCH_OK;
}

TEST(an_update_fetches_the_factor_that_moves_once)
{
    test_run_on(2, 1, check_update, NULL);
    test_run_on(1, 2, check_update, NULL);
}

static arch_status check_band(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix c = shape(node, 6000, 96), a = shape(node, 6000, 2048), b = shape(node, 96, 2048);
    spread_plan plan = {.operands = {{&c, {SPREAD_M, SPREAD_N}},
                                     {&a, {SPREAD_M, SPREAD_K}},
                                     {&b, {SPREAD_N, SPREAD_K}}}};
    spread_plan_make(&plan);
    EXPECT(plan.rounds[SPREAD_K] == 2);
    return ARCH_OK;
}

TEST(a_narrow_product_takes_many_terms_at_a_time)
{
    test_run_on(2, 1, check_band, NULL);
}

TEST(an_axis_numbers_the_indices_of_each_part_in_order)
{
    test_random random = {1};
    for (int trial = 0; trial < 500; trial++) {
        spread_axis axis = {.extent = test_random_below(&random, 40)};
        axis.offset = test_random_below(&random, 20);
        axis.block = 1 + test_random_below(&random, 9);
        axis.parts = 2 + (int)test_random_below(&random, 4);
        axis.source = (int)test_random_below(&random, (size_t)axis.parts);
        size_t stored[5] = {0}, seen[5] = {0};
        bool right = true;
        for (size_t i = 0; i < axis.offset + axis.extent; i++) {
            int part = ((int)(i / axis.block) + axis.source) % axis.parts;
            if (i >= axis.offset) {
                spread_run place = spread_axis_place(&axis, i - axis.offset);
                right = right && place.part == part && place.local == stored[part] &&
                        spread_span_index(spread_axis_span(&axis, part), seen[part]++) ==
                            i - axis.offset;
            }
            stored[part]++;
        }
        for (int part = 0; part < axis.parts; part++)
            right = right && spread_axis_span(&axis, part).count == seen[part] &&
                    seen[part] <= spread_axis_share(&axis);
        ck_assert_msg(right, "trial %d", trial);
    }
}
