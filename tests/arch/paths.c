/* The paths between ranks: shared memory, the network, and both in one run. In one process these
 * test the same promises between workers. */
#include "tests/arch/machines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 6, LONG = 300007 };

static arch_status call_test(arch_node *node, void *test)
{
    (*(node_test **)test)(node, arch_world(node), arch_node_id(node), arch_node_count(node));
    return ARCH_OK;
}

/* As launched, on two workers each, and then with the first rank as if on a host of its own. */
static void run_on_paths(node_test *test)
{
    test_run((&(arch_options){.rows = NODES, .workers = 2}), call_test, &test);
    arch_switch network = arch_hosts_node_zero() ? ARCH_ON : ARCH_OFF;
    test_run((&(arch_options){.rows = NODES, .network = network}), call_test, &test);
}

#define PATHS_TEST(name) NODE_TEST_DEFINE(name, run_on_paths(name##_on_node))

static int regions_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        count += strstr(line, "/memfd:arch ") != NULL;
    if (maps)
        fclose(maps);
    return count;
}

static arch_status count_regions(arch_node *node, void *expected)
{
    (void)node;
    EXPECT_EQ(regions_mapped(), *(int *)expected);
    return ARCH_OK;
}

/* As Open MPI's or MPICH's launcher tells it. */
static int ranks_on_this_host(void)
{
    const char *count = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (!count)
        count = getenv("MPI_LOCALNRANKS");
    return count ? (int)strtol(count, NULL, 10) : arch_rank_count();
}

TEST(ranks_share_memory_unless_told_otherwise_and_only_during_a_run)
{
    int ranks = ranks_on_this_host(), none = 0;
    bool launched_apart = getenv("ARCH_NETWORK") != NULL;
    int expected = ranks > 1 && !launched_apart ? ranks : 0;
    test_run_on(NODES, 1, count_regions, &expected);
    test_run((&(arch_options){.rows = NODES, .network = ARCH_ON}), count_regions, &none);
    ck_assert_int_eq(regions_mapped(), 0);
}

PATHS_TEST(atomics_are_atomic_whichever_way_they_come)
{
    enum { TIMES = 300 };
    const int64_t one = 1;
    arch_segment *segment = new_segment(2 * sizeof one);
    arch_address tickets = arch_at(segment, count - 1, 0), sum = arch_at(segment, count - 1, 8);
    int64_t drawn = 0;
    for (int i = 0; i < TIMES; i++) {
        drawn += arch_fetch_add(tickets, 1);
        for (int j = 0; j < 100; j++)
            arch_accumulate(sum, &one, 1, ARCH_INT64);
    }
    int64_t all = (int64_t)count * TIMES;
    EXPECT_EQ(total(drawn), all * (all - 1) / 2);
    EXPECT_EQ(arch_fetch_add(sum, 0), 100 * all);
}

/* Attached memory is reached by packets, and the counter perhaps directly. */
PATHS_TEST(a_signal_does_not_overtake_data_that_goes_another_way)
{
    enum { ROUNDS = 100 };
    int64_t *slots = NEW(int64_t, ROUNDS + 1);
    arch_segment *data, *counters = new_segment(sizeof(int64_t));
    EXPECT_OK(arch_segment_attach(node, slots, (ROUNDS + 1) * sizeof *slots, &data));
    int next = (id + count / 2) % count;
    for (int64_t round = 1; round <= ROUNDS; round++) {
        arch_put_signal(arch_at(data, next, (size_t)round * sizeof round), &round, sizeof round,
                        arch_at(counters, next, 0));
        arch_signal_wait(arch_at(counters, id, 0), round);
        EXPECT_EQ(slots[round], round);
    }
    arch_segment_destroy(data);
}

static void fill(int32_t *values, size_t count, test_random *random)
{
    int32_t first = (int32_t)test_random_below(random, 1000);
    for (size_t i = 0; i < count; i++)
        values[i] = first + (int32_t)i;
}

/* Each node makes overlapping writes of all kinds and sizes to another, and the same to a copy. */
static void write_at_random(arch_node *node, arch_segment *segment, size_t length)
{
    int id = arch_node_id(node), owner = (id + NODES / 2) % NODES;
    int32_t *copy = NEW(int32_t, length), *values = NEW(int32_t, length);
    test_random random = {test_seed() + (uint64_t)id};
    for (int step = 0; step < 1500; step++) {
        size_t n = 1 + test_random_below(&random, step % 50 ? 12 : length / 2);
        size_t at = test_random_below(&random, length - 2 * n + 1), bytes = n * sizeof *copy;
        arch_address there = arch_at(segment, owner, at * sizeof *copy);
        size_t kind = test_random_below(&random, step % 50 ? 3 : 5);
        fill(values, n, &random);
        if (kind == 0) {
            arch_accumulate(there, values, n, ARCH_INT32);
            for (size_t i = 0; i < n; i++)
                copy[at + i] += values[i];
        } else if (kind == 1) {
            arch_put_strided(there, values, (arch_strides){n, 4, 8, 4}, NULL);
            for (size_t i = 0; i < n; i++)
                copy[at + 2 * i] = values[i];
        } else if (kind == 4) {
            arch_get(there, values, bytes);
            EXPECT(memcmp(values, copy + at, bytes) == 0);
        } else {
            arch_put(there, values, bytes);
            memcpy(copy + at, values, bytes);
        }
    }
    arch_get(arch_at(segment, owner, 0), values, length * sizeof *copy);
    EXPECT(memcmp(values, copy, length * sizeof *copy) == 0);
    arch_segment_destroy(segment);
}

PATHS_TEST(writes_take_effect_in_order_whether_batched_or_lent)
{
    enum { LENGTH = 80000 };
    arch_segment *attached;
    write_at_random(node, new_segment(LENGTH * sizeof(int32_t)), LENGTH);
    EXPECT_OK(arch_segment_attach(node, NEW(int32_t, LENGTH), LENGTH * sizeof(int32_t), &attached));
    write_at_random(node, attached, LENGTH);
}

static size_t message_bytes(int from, int number)
{
    test_random random = {test_seed() + (uint64_t)(1000 * from + number)};
    return test_random_below(&random, number % 4 ? 40000 : LONG);
}

static void expect_message(const char *data, arch_envelope envelope, int from, int number)
{
    size_t bytes = message_bytes(from, number);
    EXPECT(envelope.from == from && envelope.tag == number && envelope.bytes == bytes);
    EXPECT(!bytes || (data[0] == (char)number && memcmp(data, data + 1, bytes - 1) == 0));
}

PATHS_TEST(messages_of_any_length_keep_their_order_whenever_they_are_received)
{
    enum { MESSAGES = 40 };
    int partner = (id + count / 2) % count;
    char *out = NEW(char, LONG), *in = NEW(char, LONG);
    arch_envelope envelope;
    for (int number = 0; number < MESSAGES; number++) /* more than a ring holds */
        arch_send(node, partner, number, memset(out, number, LONG), message_bytes(id, number));
    for (int number = 0; number < MESSAGES; number++) {
        arch_receive(node, partner, ARCH_ANY, in, LONG, &envelope);
        expect_message(in, envelope, partner, number);
    }
    for (int number = 0; number < MESSAGES; number++) {
        arch_request request = {0};
        arch_receive_start(node, ARCH_ANY, ARCH_ANY, in, LONG, &envelope, &request);
        arch_send(node, partner, number, memset(out, number, LONG), message_bytes(id, number));
        arch_wait(node, &request);
        expect_message(in, envelope, partner, number);
    }
}

FAILING_TEST(a_long_message_that_is_awaited_must_fit_too, 1, NODES, ARCH_EMISUSE,
             "has 300007 bytes")
{
    char *data = NEW(char, LONG);
    if (id == 0)
        arch_send(node, count - 1, 0, data, LONG);
    if (id == count - 1)
        arch_receive(node, 0, 0, data, LONG - 1, NULL);
}

FAILING_TEST(a_long_piece_of_the_wrong_size_is_refused, 1, NODES, ARCH_EMISUSE,
             "sends 300007 bytes, but 16 are expected")
{
    size_t in_sizes[NODES] = {0}, out_sizes[NODES] = {0};
    in_sizes[count - 1] = id == 0 ? LONG : 0;
    out_sizes[0] = id == count - 1 ? 16 : 0;
    arch_alltoall_varying(world, NEW(char, LONG), in_sizes, NEW(char, 16), out_sizes);
}

/* Nodes 1 and 2 keep their worker busy, and never yield, until node 0 says that it is done. */
static void play_until_told(arch_node *node, int id)
{
    enum { BALL, STOP };
    arch_envelope got = {.tag = BALL};
    if (id == 0 || id == 1)
        arch_send(node, id + 1, id == 0 ? STOP : BALL, NULL, 0);
    while ((id == 1 || id == 2) && got.tag == BALL) {
        arch_receive(node, ARCH_ANY, ARCH_ANY, NULL, 0, &got);
        arch_send(node, 3 - id, got.tag, NULL, 0);
    }
}

static arch_status put_and_stay(arch_node *node, void *address)
{
    arch_put(*(arch_address *)address, &(int){7}, sizeof(int));
    arch_receive(node, 0, 0, NULL, 0, NULL); /* since its end would be a fence too */
    return ARCH_OK;
}

/* The thread puts while the fence waits, so the fence has to wait for that write too. */
GRID_TEST(a_fence_ends_although_its_worker_is_never_idle, 1, 12)
{
    int words[2] = {0};
    arch_segment *segment;
    EXPECT_OK(arch_segment_attach(node, words, sizeof words, &segment));
    if (id == 0) {
        arch_address second = arch_at(segment, count - 1, sizeof(int));
        arch_receive(node, 2, 0, NULL, 0, NULL);
        arch_thread *thread = new_thread(put_and_stay, &second, NULL);
        arch_put(arch_at(segment, count - 1, 0), &(int){7}, sizeof(int));
        arch_fence(node);
        arch_send(node, 0, 0, NULL, 0);
        arch_thread_join(thread);
    }
    if (id == 2)
        arch_send(node, 0, 0, NULL, 0);
    play_until_told(node, id);
    arch_segment_destroy(segment);
    EXPECT(id < count - 1 || (words[0] == 7 && words[1] == 7));
}
