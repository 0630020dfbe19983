/* Stopping the clocks of a machine model, and charging for transfers that do not happen. */
#include "tests/support/test.h"

static const char *const models[] = {"cm5", "ipsc2"};

static arch_status work_off_the_clock(arch_node *node, void *arg)
{
    (void)arg;
    arch_stats before, after;
    double sum = 1, byte_time = arch_node_model(node)->byte_time;
    for (int round = 1; round <= 3; round++) {
        arch_charge(node, &(arch_work){.seconds = arch_node_id(node)});
        arch_node_stats(node, &before);
        arch_clock_stop(node);
        arch_charge(node, &(arch_work){.vector_flops = 1e9, .functions = 1e6, .products = 1});
        arch_allreduce(arch_world(node), &sum, &sum, 1, arch_sum(ARCH_DOUBLE));
        arch_clock_start(node);
        arch_node_stats(node, &after);
        EXPECT_NEAR(arch_clock(node), 5.0 * round, 0);
        EXPECT(after.flops == before.flops && after.messages == before.messages);
        EXPECT_NEAR(after.compute_seconds + after.waiting_seconds, arch_clock(node), 1e-12);
        EXPECT(arch_node_model(node)->byte_time == byte_time);
    }
    EXPECT_NEAR(sum, 6 * 6 * 6, 0);
    arch_barrier(arch_world(node));
    EXPECT(arch_clock(node) > 15);
    return ARCH_OK;
}

TEST_ALONE_OVER(stopped_clocks_only_wait_for_the_last_node, COUNT_OF(models))
{
    test_run((&(arch_options){.rows = 2, .columns = 3, .model = models[_i]}), work_off_the_clock,
             NULL);
}

static arch_status compare_gets(arch_node *node, void *arg)
{
    (void)arg;
    char data[500];
    arch_segment *segment;
    EXPECT_OK(arch_segment_create(node, sizeof data, &segment));
    for (int owner = 0; owner < arch_node_count(node); owner++) {
        double start = arch_clock(node);
        arch_get(arch_at(segment, owner, 0), data, sizeof data);
        double middle = arch_clock(node);
        arch_charge_get(node, owner, sizeof data);
        EXPECT_NEAR(arch_clock(node) - middle, middle - start, 1e-12);
        EXPECT((middle > start) == (owner != arch_node_id(node)));
    }
    arch_segment_destroy(segment);
    return ARCH_OK;
}

TEST_ALONE_OVER(a_charged_get_costs_what_a_real_one_does, COUNT_OF(models))
{
    test_run((&(arch_options){.rows = 2, .columns = 4, .model = models[_i]}), compare_gets, NULL);
}

static arch_status misuse(arch_node *node, void *which)
{
    if (*(int *)which == 0)
        arch_clock_start(node);
    for (int i = 0; *(int *)which == 1 && i < 2; i++)
        arch_clock_stop(node);
    arch_charge_get(node, *(int *)which == 2 ? 32 : 0, 1);
    return ARCH_OK;
}

TEST_ALONE_OVER(misuse_is_named, 3)
{
    static const char *const messages[] = {"without arch_clock_stop", "were stopped", "32 of 32"};
    test_run_fails((&(arch_options){.rows = 4, .columns = 8, .model = "cm5"}), misuse, &_i,
                   ARCH_EMISUSE, messages[_i]);
}

TEST(without_a_model_nothing_happens)
{
    test_run_on(1, 3, misuse, &(int){0});
}
