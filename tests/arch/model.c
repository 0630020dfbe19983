/* Machine models, against times worked out by hand from round constants. */
#include "tests/support/test.h"

#include <string.h>

static const double CLOSE = 1e-9;

/* A 100-byte message over h hops arrives after 10 + h + 1 seconds, and occupies each end for 3. */
static const arch_model toy = {
    .name = "toy",
    .vector_rate = 100,
    .vector_half_length = 5,
    .operation_time = 0.5,
    .scalar_rate = 10,
    .function_time = 0.25,
    .move_time = 0.125,
    .topology = ARCH_HYPERCUBE,
    .byte_time = 0.01,
    .message = {.latency = 10, .hop_latency = 1, .occupancy = 2},
    .short_bytes = 8,
    .short_message = {.latency = 4},
    .poll_time = 1e-3,
};
static char payload[100];

static void run_on(const arch_model *model, int rows, int columns, arch_body *body, void *arg)
{
    test_run((&(arch_options){.rows = rows, .columns = columns, .machine = model}), body, arg);
}

static void work_for(arch_node *node, double seconds)
{
    arch_charge(node, &(arch_work){.seconds = seconds});
}

static void expect_split(arch_node *node, double vector, double scalar, double talk, double wait)
{
    arch_stats stats;
    arch_node_stats(node, &stats);
    EXPECT_NEAR(stats.vector_seconds, vector, CLOSE);
    EXPECT_NEAR(stats.scalar_seconds, scalar, CLOSE);
    EXPECT_NEAR(stats.communication_seconds, talk, CLOSE);
    EXPECT_NEAR(stats.waiting_seconds, wait, CLOSE);
    EXPECT_NEAR(arch_clock(node), vector + scalar + talk + wait, CLOSE);
}

static arch_status charge_each_kind(arch_node *node, void *arg)
{
    (void)arg;
    arch_charge(node, &(arch_work){.vector_flops = 200, .vector_length = 5});
    arch_charge(node, &(arch_work){.scalar_flops = 30, .functions = 4, .bytes_moved = 16});
    expect_split(node, 0.5 + 2 * 2, 3 + 1 + 2, 0, 0);
    return ARCH_OK;
}

TEST_ALONE(work_advances_the_clock_at_the_machines_rates)
{
    run_on(&toy, 1, 2, charge_each_kind, NULL);
}

static arch_status send_early_and_late(arch_node *node, void *arg)
{
    (void)arg;
    char data[100];
    switch (arch_node_id(node)) {
    case 0:
        work_for(node, 5);
        arch_send(node, 3, 0, payload, 100);
        arch_send(node, 1, 0, payload, 100);
        arch_send(node, 2, 0, payload, 8);
        expect_split(node, 0, 5, 3 + 3 + 0.08, 0);
        break;
    case 3: /* two hops away, and waiting */
        arch_receive(node, 0, 0, data, 100, NULL);
        expect_split(node, 0, 0, 3, 5 + 13 - 3);
        break;
    case 1: /* busy until long after it has arrived */
        work_for(node, 50);
        arch_receive(node, 0, 0, data, 100, NULL);
        expect_split(node, 0, 50, 3, 0);
        break;
    default:
        arch_receive(node, 0, 0, data, 100, NULL);
        EXPECT_NEAR(arch_clock(node), 11 + 4.08, CLOSE);
    }
    return ARCH_OK;
}

TEST_ALONE(a_receiver_waits_for_its_senders_time)
{
    run_on(&toy, 2, 2, send_early_and_late, NULL);
}

static arch_status race_to_node_zero(arch_node *node, void *arg)
{
    (void)arg;
    int id = arch_node_id(node);
    if (id) {
        work_for(node, 100.0 * (8 - id));
        arch_send(node, 0, 0, payload, 100);
        arch_send(node, 0, 1, NULL, 0); /* quicker, but may not overtake */
    }
    for (int i = 0; id == 0 && i < 14; i++) {
        char data[100];
        arch_envelope envelope;
        arch_receive(node, ARCH_ANY, ARCH_ANY, data, 100, &envelope);
        EXPECT_EQ(envelope.from, 7 - i / 2);
        EXPECT_EQ(envelope.tag, i % 2);
    }
    return ARCH_OK;
}

TEST_ALONE(messages_arrive_in_order_of_virtual_time)
{
    run_on(&toy, 1, 8, race_to_node_zero, NULL);
}

static arch_status use_remote_memory(arch_node *node, void *arg)
{
    (void)arg;
    arch_segment *segment;
    EXPECT_OK(arch_segment_create(node, 128, &segment));
    int id = arch_node_id(node);
    EXPECT(!arch_segment_direct(segment, 1 - id));
    char data[100];
    double start = arch_clock(node);
    arch_get(arch_at(segment, 1 - id, 0), data, 100);
    EXPECT_NEAR(arch_clock(node) - start, 4 + 12, CLOSE);

    arch_request request = {0};
    start = arch_clock(node);
    arch_get_start(arch_at(segment, 1 - id, 0), data, 100, &request);
    work_for(node, 20);
    arch_wait(node, &request);
    EXPECT_NEAR(arch_clock(node) - start, 3 + 20, CLOSE);

    start = arch_clock(node);
    arch_put(arch_at(segment, 1 - id, 0), data, 100);
    EXPECT_NEAR(arch_clock(node) - start, 3, CLOSE);
    arch_fence(node);
    EXPECT_NEAR(arch_clock(node) - start, 12, CLOSE);

    if (id == 0) {
        work_for(node, 1000 - arch_clock(node));
        arch_put_signal(arch_at(segment, 1, 0), data, 100, arch_at(segment, 1, 120));
    } else {
        arch_signal_wait(arch_at(segment, 1, 120), 1);
        EXPECT_NEAR(arch_clock(node), 1012, CLOSE);
    }
    return ARCH_OK;
}

TEST_ALONE(remote_accesses_cost_their_trips_and_overlap_with_work)
{
    run_on(&toy, 1, 2, use_remote_memory, NULL);
}

static arch_status draw_tickets(arch_node *node, void *arg)
{
    (void)arg;
    arch_segment *segment;
    EXPECT_OK(arch_segment_create(node, 8, &segment));
    work_for(node, 1000.0 * (5 - arch_node_id(node)));
    EXPECT_EQ(arch_fetch_add(arch_at(segment, 0, 0), 1), 4 - arch_node_id(node));
    return ARCH_OK;
}

TEST_ALONE(atomics_take_effect_in_order_of_virtual_time)
{
    run_on(&toy, 1, 5, draw_tickets, NULL);
}

static arch_status meet_late(arch_node *node, void *arg)
{
    (void)arg;
    work_for(node, arch_node_id(node));
    arch_barrier(arch_world(node));
    expect_split(node, 0, arch_node_id(node), 0.5, 6 - arch_node_id(node));
    return ARCH_OK;
}

TEST_ALONE(a_barrier_network_releases_all_after_the_last)
{
    arch_model model = toy;
    model.barrier_time = 0.5;
    run_on(&model, 1, 7, meet_late, NULL);
}

static arch_status sleep_poll_and_time_out(arch_node *node, void *arg)
{
    (void)arg;
    arch_channel *channel;
    EXPECT_OK(arch_channel_open(node, 1 - arch_node_id(node), 0, ARCH_ELEMENT(char), &channel));
    if (arch_node_id(node) == 0) {
        arch_sleep(node, 3600);
        EXPECT_OK(arch_channel_send(channel, payload, 100));
        EXPECT_NEAR(arch_clock(node), 3600 + 12 + 4, CLOSE);
        arch_send(node, 1, 0, NULL, 0);
        return ARCH_OK;
    }
    char data[100];
    EXPECT_EQ(arch_alt(node, &channel, NULL, 1, 1800), ARCH_TIMED_OUT);
    EXPECT_NEAR(arch_clock(node), 1800, CLOSE);
    EXPECT_OK(arch_channel_receive(channel, data, 100));
    while (!arch_poll(node, 0, 0, NULL))
        continue;
    EXPECT_NEAR(arch_clock(node), 3620, 2e-3);
    return ARCH_OK;
}

TEST_ALONE(sleeps_timeouts_and_polls_are_virtual)
{
    run_on(&toy, 1, 2, sleep_poll_and_time_out, NULL);
}

static arch_status count_hops(arch_node *node, void *hops)
{
    char data[100];
    if (arch_node_id(node) == 1)
        arch_send(node, 14, 0, payload, 100);
    if (arch_node_id(node) == 14) {
        arch_receive(node, 1, 0, data, 100, NULL);
        EXPECT_NEAR(arch_clock(node), 11 + *(int *)hops, CLOSE);
    }
    return ARCH_OK;
}

TEST_ALONE_OVER(each_topology_counts_its_hops, 5)
{
    int hops[] = {[ARCH_CROSSBAR] = 1,
                  [ARCH_HYPERCUBE] = 4,
                  [ARCH_RING] = 3,
                  [ARCH_MESH] = 6,
                  [ARCH_FAT_TREE] = 4};
    arch_model model = toy;
    model.topology = (arch_topology)_i;
    run_on(&model, 2, 8, count_hops, &hops[_i]);
}

static arch_status mix_collectives(arch_node *node, void *end)
{
    double sum = arch_node_id(node);
    work_for(node, 1e-4 * (arch_node_id(node) % 7));
    arch_allreduce(arch_row_team(node), &sum, &sum, 1, arch_sum(ARCH_DOUBLE));
    arch_allreduce(arch_column_team(node), &sum, &sum, 1, arch_sum(ARCH_DOUBLE));
    EXPECT_NEAR(sum, arch_node_count(node) * (arch_node_count(node) - 1) / 2.0, 0);
    arch_barrier(arch_world(node));
    *(double *)end += arch_clock(node);
    return ARCH_OK;
}

TEST_ALONE(a_model_gives_the_same_times_whatever_the_workers)
{
    int side = test_sanitized() ? 4 : 32;
    double ends[2] = {0};
    for (int i = 0; i < 2; i++) {
        arch_options options = {.rows = side, .columns = side, .model = "ipsc2"};
        options.workers = 1 + 6 * i;
        options.shuffle = (uint64_t)i;
        test_run(&options, mix_collectives, &ends[i]);
    }
    ck_assert(ends[0] > 0 && ends[0] == ends[1]);
}

static arch_status wait_for_nobody(arch_node *node, void *arg)
{
    arch_receive(node, ARCH_ANY, 0, arg, 0, NULL);
    return ARCH_OK;
}

static arch_status charge_backwards(arch_node *node, void *arg)
{
    (void)arg;
    work_for(node, -1);
    return ARCH_OK;
}

TEST(faults_are_named_under_a_model_too)
{
    arch_options options = {.model = "cm5"};
    if (arch_rank_count() > 1) {
        test_run_fails(&options, wait_for_nobody, NULL, ARCH_EUNSUPPORTED, "without a launcher");
        return;
    }
    test_run_fails(&options, wait_for_nobody, NULL, ARCH_EDEADLOCK, "nodes 0-31");
    test_run_fails(&options, charge_backwards, NULL, ARCH_EMISUSE, "-1");
    options.model = "cray";
    test_run_fails(&options, wait_for_nobody, NULL, ARCH_EINVAL, "ARCH_MODEL", "cray");
    options.machine = &(arch_model){.byte_time = -2};
    test_run_fails(&options, wait_for_nobody, NULL, ARCH_EINVAL, "byte_time");
}

TEST_ALONE(a_written_machine_loads_to_the_same_values)
{
    arch_model first;
    arch_model second;
    char texts[2][ARCH_MODEL_TEXT];
    ASSERT_OK(arch_model_load("ipsc2", &first));
    ck_assert_uint_lt(arch_model_format(&first, texts[0], ARCH_MODEL_TEXT), ARCH_MODEL_TEXT);
    ASSERT_OK(arch_model_load(test_write_text("m", texts[0]), &second));
    arch_model_format(&second, texts[1], ARCH_MODEL_TEXT);
    ck_assert_str_eq(texts[0], texts[1]);
    ck_assert(second.scalar_rate == first.scalar_rate && second.topology == ARCH_HYPERCUBE);
}

TEST_ALONE(a_file_changes_its_base_however_it_was_saved)
{
    const char *text = "\xEF\xBB\xBF# slower\r\nbase = ipsc2\r\n\r\n  Latency=2e-3  # s\r\n";
    char wide[256] = "\xFF\xFE";
    for (size_t i = 3; text[i]; i++)
        wide[2 * i - 4] = text[i];
    const char *paths[] = {test_write_text("slow", text),
                           test_write_file("wide", wide, 2 * strlen(text) - 4)};
    for (int i = 0; i < 2; i++) {
        arch_model model;
        ASSERT_OK(arch_model_load(paths[i], &model));
        ck_assert(model.message.latency == 2e-3 && model.short_bytes == 100);
        ck_assert_str_eq(model.name, i ? "wide" : "slow");
    }
}

TEST_ALONE_OVER(a_bad_file_is_refused_by_line, 7)
{
    static const char *const cases[][2] = {
        {"\nlatancy = 1", "line 2: there is no key \"latancy\""},
        {"latency = 1,5", "\"1,5\""},
        {"latency = -1", "\"-1\""},
        {"latency 1", "key = value"},
        {"topology = torus", "\"torus\""},
        {"latency = 1\nbase = cm5", "base must come before"},
        {"# nothing", "no constant"},
    };
    arch_model model;
    ASSERT_STATUS(arch_model_load(test_write_text("bad", cases[_i][0]), &model), ARCH_EFORMAT,
                  cases[_i][1]);
}

static arch_status poll_for_a_late_put(arch_node *node, void *arg)
{
    (void)arg;
    arch_segment *segment;
    EXPECT_OK(arch_segment_create(node, 1, &segment));
    arch_address flag = arch_at(segment, 1, 0);
    double start = arch_clock(node);
    if (arch_node_id(node) == 0) {
        arch_charge(node, &(arch_work){.seconds = 1});
        arch_put(flag, "!", 1);
        arch_fence(node);
        return ARCH_OK;
    }
    for (char seen = 0; !seen;)
        arch_get(flag, &seen, 1);
    EXPECT_NEAR(arch_clock(node) - start, 1.5, 0.02);
    return ARCH_OK;
}

TEST_ALONE(a_put_is_not_seen_before_it_arrives)
{
    arch_model machine = {.message.latency = 0.5, .barrier_time = 1e-9, .poll_time = 0.01};
    run_on(&machine, 1, 2, poll_for_a_late_put, NULL);
}
