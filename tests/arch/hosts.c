/* Modelled machines with hosts and cores, against times worked out by hand from round constants. */
#include "tests/support/test.h"

static const double CLOSE = 1e-4; /* leaves room for the polls */

static void run_on(arch_model model, int nodes, arch_body *body, void *arg)
{
    model.poll_time = 1e-9;
    test_run((&(arch_options){.rows = nodes, .machine = &model}), body, arg);
}

static arch_status find_neighbours(arch_node *node, void *arg)
{
    (void)arg;
    arch_segment *segment;
    EXPECT_OK(arch_segment_create(node, 1, &segment));
    EXPECT_EQ(arch_team_size(arch_local_team(node)), 4);
    EXPECT_EQ(arch_node_core(node), arch_node_id(node) % 4 / 2);
    for (int other = 0; other < arch_node_count(node); other++)
        EXPECT_EQ(arch_segment_direct(segment, other) != NULL, other / 4 == arch_node_id(node) / 4);
    return ARCH_OK;
}

TEST_ALONE(the_nodes_of_a_host_share_memory)
{
    run_on((arch_model){.hosts = 3, .cores = 2}, 12, find_neighbours, NULL);
}

static arch_status count_nodes(arch_node *node, void *wanted)
{
    EXPECT_EQ(arch_node_count(node), *(const int *)wanted);
    return ARCH_OK;
}

TEST_ALONE(an_automatic_grid_follows_the_modelled_machine)
{
    static const arch_model cluster = {.hosts = 3, .cores = 4}, nameless = {.scalar_rate = 1};
    struct {
        arch_options options;
        int nodes;
    } cases[] = {{{.machine = &cluster}, 12},
                 {{.machine = &cluster, .workers = 1}, 3},
                 {{.machine = &cluster, .workers = 9, .hosts = 5}, 20},
                 {{.machine = &nameless}, 32},
                 {{.model = "cm5", .hosts = 7}, 7}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i].options.rows = ARCH_AUTO;
        test_run(&cases[i].options, count_nodes, &cases[i].nodes);
    }
}

typedef struct {
    arch_model model;
    int nodes;
    arch_work work;
    double seconds;
} work_case;

static arch_status work_everywhere(arch_node *node, void *arg)
{
    const work_case *c = arg;
    arch_charge(node, &c->work);
    EXPECT_NEAR(arch_team_time(arch_world(node)), c->seconds, CLOSE);
    return ARCH_OK;
}

#define MEMORY .cache = {100, 50}, .shared_cache = {400, 20}, .memory_rate = 10

static work_case work_cases[] = {
    /* Nodes take turns on a core. */
    {{.cores = 1}, 6, {.seconds = 1}, 6},
    {{.cores = 2}, 6, {.seconds = 1}, 3},
    {{.hosts = 2, .cores = 2}, 5, {.seconds = 1}, 2},
    {{.cores = 1, .switch_time = 10}, 3, {.seconds = 1}, 23},
    /* Cores slow each other, as far as the run uses them. */
    {{.cores = 3, .crowding = 0.5, .scalar_rate = 1}, 3, {.scalar_flops = 8}, 12},
    {{.cores = 3, .crowding = 0.5, .scalar_rate = 1}, 2, {.scalar_flops = 8}, 10},
    {{.hosts = 2, .cores = 1, .jitter = 0.25, .scalar_rate = 1}, 2, {.scalar_flops = 8}, 10},
    {{.hosts = 2, .cores = 1, .jitter = 0.25, .scalar_rate = 1}, 1, {.scalar_flops = 8}, 8},
    {{.cores = 1, .vector_rate = 1, .float_rate = 4}, 1, {.vector_flops = 8, .is_float = true}, 2},
    {{.cores = 1, .vector_rate = 1}, 1, {.vector_flops = 8, .is_float = true}, 8},
    /* A cache keeps the square of the share that fits, of the data of all its nodes. */
    {{.cores = 4, MEMORY}, 4, {.bytes = 100}, 2},
    {{.cores = 2, MEMORY}, 4, {.bytes = 100}, 2 * (25.0 / 50 + 75.0 / 20)},
    {{.cores = 4, MEMORY}, 4, {.bytes = 160, .footprint = 200}, 40.0 / 50 + 30.0 / 20 + 90.0 / 10},
    {{.cores = 4, .memory_rate = 10, .host_memory_rate = 20}, 4, {.bytes = 200}, 40},
    {{.hosts = 2, .cores = 4, .memory_rate = 10, .host_memory_rate = 20}, 4, {.bytes = 200}, 20},
    /* A plain loop waits for memory or for its arithmetic, and a kernel for both. */
    {{.scalar_rate = 1, .memory_rate = 1}, 1, {.scalar_flops = 3, .bytes = 5}, 5},
    {{.vector_rate = 1, .memory_rate = 1}, 1, {.vector_flops = 3, .bytes = 5}, 8},
};

TEST_ALONE_OVER(work_shares_cores_caches_and_memory, COUNT_OF(work_cases))
{
    run_on(work_cases[_i].model, work_cases[_i].nodes, work_everywhere, &work_cases[_i]);
}

/* The slowest is the first to come, in the order in which the nodes run. */
static arch_status meet_the_slowest(arch_node *node, void *arg)
{
    (void)arg;
    arch_charge(node, &(arch_work){.seconds = arch_node_id(node) == 0 ? 100 : 1});
    arch_barrier(arch_world(node));
    EXPECT_NEAR(arch_clock(node), 103, CLOSE);

    arch_charge(node, &(arch_work){.seconds = arch_node_id(node) == 0 ? 100 : 1});
    arch_barrier_arrive(arch_world(node));
    arch_yield(node);
    arch_barrier_wait(arch_world(node));
    EXPECT_NEAR(arch_clock(node), 206, CLOSE);
    return ARCH_OK;
}

TEST_ALONE(a_barrier_within_a_host_waits_for_the_last_and_for_the_news)
{
    run_on((arch_model){.cores = 3, .core_latency = 3}, 3, meet_the_slowest, NULL);
}

typedef struct {
    arch_model model;
    int nodes;
    double owner_works, seconds;
} get_case;

/* Every other node gets 100 bytes from node 0. */
static arch_status get_from_node_zero(arch_node *node, void *arg)
{
    const get_case *c = arg;
    char data[100];
    arch_segment *segment;
    EXPECT_OK(arch_segment_create(node, sizeof data, &segment));
    double start = 1e4, done = 0;
    arch_charge(node, &(arch_work){.seconds = start - arch_clock(node)});
    if (arch_node_id(node) == 0) {
        arch_charge(node, &(arch_work){.seconds = c->owner_works});
    } else {
        arch_get(arch_at(segment, 0, 0), data, sizeof data);
        done = arch_clock(node) - start;
    }
    arch_barrier(arch_world(node)); /* so that the gets do not queue behind the reduction's data */
    arch_allreduce(arch_world(node), &done, &done, 1, arch_max(ARCH_DOUBLE));
    EXPECT_NEAR(done, c->seconds, CLOSE);
    return ARCH_OK;
}

#define NETWORK .cores = 1, .byte_time = 0.1, .message.latency = 4

static get_case get_cases[] = {
    {{.cores = 2, .access_time = 1, .memory_rate = 50, .message.latency = 99}, 2, 0, 1 + 4},
    {{.hosts = 2, NETWORK}, 2, 0, 2 * 4 + 10},
    {{.hosts = 2, NETWORK, .message.occupancy = 1}, 2, 0, 2 * 4 + 10 + 2 * 1},
    /* The owner's link sends one reply after another. */
    {{.hosts = 4, NETWORK}, 4, 0, 2 * 4 + 3 * 10},
    /* A busy owner answers when it is done, or after the serving time. */
    {{.hosts = 2, NETWORK, .serving_time = 50}, 2, 20, 20 + 18},
    {{.hosts = 2, NETWORK, .serving_time = 50}, 2, 900, 50 + 18},
};

TEST_ALONE_OVER(a_get_costs_a_copy_within_a_host_and_queues_between_hosts, COUNT_OF(get_cases))
{
    run_on(get_cases[_i].model, get_cases[_i].nodes, get_from_node_zero, &get_cases[_i]);
}

static arch_status restart_statistics(arch_node *node, void *arg)
{
    (void)arg;
    arch_stats stats;
    arch_charge(node, &(arch_work){.scalar_flops = 5});
    arch_stats_restart(node);
    arch_charge(node, &(arch_work){.scalar_flops = 2});
    arch_node_stats(node, &stats);
    EXPECT_NEAR(stats.flops, 2, 0);
    EXPECT_NEAR(stats.compute_seconds, 2, CLOSE);
    EXPECT_NEAR(arch_clock(node), 7, CLOSE);
    return ARCH_OK;
}

TEST_ALONE(statistics_can_start_afresh_while_the_clock_runs_on)
{
    run_on((arch_model){.scalar_rate = 1}, 1, restart_statistics, NULL);
}

static arch_status make_hollow_segment(arch_node *node, void *arg)
{
    (void)arg;
    arch_segment *segment;
    return arch_segment_create_hollow(node, 8, &segment);
}

TEST(a_hollow_segment_needs_a_model)
{
    test_run_fails(TEST_GRID(2, 2), make_hollow_segment, NULL, ARCH_EMISUSE, "machine model");
}
