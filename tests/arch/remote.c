/* Remote memory: transfers, when they become visible, and atomics. */
#include "tests/arch/machines.h"

#include <string.h>

NODE_TEST(blocks_are_zeroed_aligned_and_of_their_owners_size)
{
    size_t size = (size_t)(id % 3) * 100;
    arch_segment *segment = new_segment(size);
    const char *block = arch_segment_local(segment);
    EXPECT((uintptr_t)block % 64 == 0);
    for (size_t i = 0; i < size; i++)
        EXPECT(block[i] == 0);
    for (int owner = 0; owner < count; owner += 1 + count / 16)
        EXPECT_EQ(arch_segment_size(segment, owner), owner % 3 * 100);
    arch_get(arch_at(segment, 0, 0), NULL, 0);
    arch_segment_destroy(segment);
    arch_segment_destroy(NULL);
}

GRID_TEST(there_is_no_fixed_heap, 1, 3)
{
    enum { MANY = 200 };
    size_t large = (size_t)(test_sanitized() ? 4 : 64) << 20;
    arch_segment *segments[MANY];
    for (int i = 0; i < MANY; i++) {
        segments[i] = new_segment(i == 0 && id == 2 ? large : sizeof i);
        *(int *)arch_segment_local(segments[i]) = i;
    }
    for (int i = 1; i < MANY; i += 2)
        arch_segment_destroy(segments[i]);
    for (int i = 0, got; i < MANY; i += 2) {
        arch_get(arch_at(segments[i], (id + 1) % count, 0), &got, sizeof got);
        EXPECT_EQ(got, i);
    }
    arch_put(arch_at(segments[0], 2, large - 1 - (size_t)id), "x", 1);
    arch_barrier(world);
}

NODE_TEST(one_nodes_lack_of_memory_fails_the_creation_on_all)
{
    arch_segment *segment;
    EXPECT_STATUS(arch_segment_create(node, id == count - 1 ? SIZE_MAX / 2 : 8, &segment),
                  ARCH_ENOMEM, NULL);
    EXPECT(!segment);
    arch_segment_destroy(new_segment(8));
}

NODE_TEST(puts_and_gets_move_exactly_their_bytes)
{
    int next = (id + 1) % count, previous = (id + count - 1) % count;
    int block[4] = {-1, -1, -1, -1}, pair[2] = {id, 2 * id}, got[4];
    arch_segment *segment;
    EXPECT_OK(arch_segment_attach(node, block, sizeof block, &segment));
    EXPECT(arch_segment_local(segment) == block);
    arch_put(arch_at(segment, next, sizeof(int)), pair, sizeof pair);
    pair[0] = pair[1] = -2;
    arch_barrier(world);
    EXPECT(block[0] == -1 && block[1] == previous && block[2] == 2 * previous && block[3] == -1);
    arch_get(arch_at(segment, next, 0), got, sizeof got);
    EXPECT(got[0] == -1 && got[1] == id && got[2] == 2 * id && got[3] == -1);
    arch_segment_destroy(segment);
}

NODE_TEST(a_node_reads_its_own_writes)
{
    arch_segment *segment = new_segment(sizeof(int64_t));
    arch_address there = arch_at(segment, count - 1 - id, 0);
    for (int64_t i = 1, got; i <= 3; i++) {
        arch_put(there, &(int64_t){-1}, sizeof i);
        arch_put(there, &i, sizeof i);
        arch_accumulate(there, &i, 1, ARCH_INT64);
        arch_get(there, &got, sizeof got);
        EXPECT_EQ(got, 2 * i);
    }
    arch_segment_destroy(segment);
}

NODE_TEST(direct_pointers_exist_only_within_an_address_space)
{
    arch_segment *segment = new_segment(sizeof id);
    *(int *)arch_segment_local(segment) = id;
    arch_barrier(world);
    int reachable = 0;
    for (int owner = 0; owner < count; owner++) {
        const int *direct = arch_segment_direct(segment, owner);
        EXPECT(!direct || *direct == owner);
        reachable += direct != NULL;
    }
    EXPECT_EQ(reachable, arch_team_size(arch_local_team(node)));
    if (arch_node_options(node)->private_memory == ARCH_ON)
        EXPECT_EQ(reachable, 1);
    else if (arch_rank_count() == 1)
        EXPECT_EQ(reachable, count);
    arch_segment_destroy(segment);
}

NODE_TEST(split_phase_transfers_share_a_request)
{
    enum { PEERS = 3 };
    arch_segment *segment = new_segment(PEERS * sizeof(int));
    arch_request request = {0};
    int sent[PEERS], got[PEERS];
    for (int i = 0; i < PEERS; i++) {
        sent[i] = PEERS * id + i;
        arch_put_start(arch_at(segment, (id + i) % count, i * sizeof(int)), &sent[i], sizeof(int),
                       &request);
    }
    arch_wait(node, &request);
    memset(sent, 0, sizeof sent);
    arch_barrier(world);
    for (int i = 0; i < PEERS; i++)
        arch_get_start(arch_at(segment, (id + i) % count, i * sizeof(int)), &got[i], sizeof(int),
                       &request);
    while (!arch_test(node, &request))
        continue;
    for (int i = 0; i < PEERS; i++)
        EXPECT_EQ(got[i], PEERS * id + i);
    arch_segment_destroy(segment);
}

static void copy_rows(unsigned char *to, size_t to_stride, const unsigned char *from,
                      size_t from_stride, arch_strides strides)
{
    for (size_t row = 0; row < strides.rows; row++)
        memcpy(to + row * to_stride, from + row * from_stride, strides.bytes);
}

/* Every node keeps a plain copy of the block that it alone writes. The last shapes are large enough
 * for a transport to cut up. */
GRID_TEST(strided_transfers_match_plain_loops, 1, 4)
{
    enum { SIZE = 1 << 21, ROUNDS = 40 };
    arch_segment *segment = new_segment(SIZE);
    unsigned char *copy = NEW(unsigned char, SIZE), *local = NEW(unsigned char, SIZE),
                  *want = NEW(unsigned char, SIZE);
    test_random random = {(uint64_t)id};
    arch_request request = {0};
    for (int round = 0; round < ROUNDS; round++) {
        size_t least = round < ROUNDS - 2 ? 0 : 1100;
        arch_strides s = {.rows = least + test_random_below(&random, 9),
                          .bytes = least + test_random_below(&random, 40)};
        s.remote_stride = s.bytes + test_random_below(&random, 3) * 7;
        s.local_stride = s.bytes + test_random_below(&random, 3) * 5;
        size_t offset = test_random_below(&random, 100), span = s.rows * s.local_stride;
        uint64_t step = test_random_bits(&random);
        for (size_t i = 0; i < span; i += least ? 61 : 1)
            local[i] = (unsigned char)(i * step >> 56);
        arch_address there = arch_at(segment, 3 - id, offset);
        if (round % 2 == 0) {
            copy_rows(copy + offset, s.remote_stride, local, s.local_stride, s);
            arch_put_strided(there, local, s, round % 3 ? &request : NULL);
            arch_wait(node, &request);
        } else {
            memcpy(want, local, span);
            copy_rows(want, s.local_stride, copy + offset, s.remote_stride, s);
            arch_get_strided(there, local, s, round % 3 ? &request : NULL);
            arch_wait(node, &request);
            EXPECT_MSG(memcmp(local, want, span) == 0, "round %d", round);
        }
    }
    arch_get(arch_at(segment, 3 - id, 0), local, SIZE);
    EXPECT(memcmp(local, copy, SIZE) == 0);
    arch_segment_destroy(segment);
}

enum { BY_MESSAGE, BY_CHANNEL, BY_FETCH_ADD, BY_COMPARE_SWAP, BY_SIGNAL, BY_TEAM, WAYS };

/* Node 0 puts to node 2 and tells node 1, which must then find the data there. */
GRID_TEST(every_synchronising_call_publishes_earlier_puts, 1, 3)
{
    enum { COUNT = 20000, LAST = (COUNT - 1) * sizeof(int) };
    arch_segment *data = new_segment(COUNT * sizeof(int)), *flags = new_segment(16);
    arch_address flag = arch_at(flags, 1, 0);
    int *values = NEW(int, COUNT);
    arch_channel *channel = NULL;
    arch_team *pair;
    EXPECT_OK(arch_team_split(world, id < 2 ? 0 : -1, 0, &pair));
    if (id < 2)
        EXPECT_OK(arch_channel_open(node, 1 - id, 0, ARCH_ELEMENT(char), &channel));
    for (int way = 0, signals = 0, got; id < 2 && way < WAYS; way++) {
        values[COUNT - 1] = way + 1;
        if (id == 0)
            arch_put(arch_at(data, 2, 0), values, COUNT * sizeof(int));
        if (way == BY_TEAM)
            arch_barrier(pair);
        else if (id == 0 && way == BY_MESSAGE)
            arch_send(node, 1, 0, NULL, 0);
        else if (id == 0 && way == BY_CHANNEL)
            arch_channel_send(channel, NULL, 0);
        else if (id == 0 && way == BY_FETCH_ADD)
            arch_fetch_add(flag, 1);
        else if (id == 0 && way == BY_COMPARE_SWAP)
            arch_compare_swap(flag, 1, 2);
        else if (id == 0)
            arch_put_signal(arch_at(flags, 1, 8), NULL, 0, flag);
        else if (way == BY_MESSAGE)
            arch_receive(node, 0, 0, NULL, 0, NULL);
        else if (way == BY_CHANNEL)
            arch_channel_receive(channel, NULL, 0);
        else
            arch_signal_wait(flag, ++signals);
        arch_get(arch_at(data, 2, LAST), &got, sizeof got);
        EXPECT_EQ(got, way + 1);
        arch_barrier(pair);
    }
    arch_barrier(world);
}

/* On one worker nothing runs between a node's calls, so what is late stays late. */
static arch_status catch_missing_synchronisation(arch_node *node, UNUSED void *arg)
{
    arch_segment *segment = new_segment(sizeof(int));
    int *mine = arch_segment_local(segment), got = -1, **blocks = arg;
    blocks[arch_node_id(node)] = mine;
    arch_barrier(arch_world(node));
    if (arch_node_id(node) == 0) {
        arch_request request = {0};
        arch_put(arch_at(segment, 1, 0), &(int){5}, sizeof(int));
        arch_sleep(node, 0.001);
        EXPECT_EQ(*blocks[1], 0);
        arch_fence(node);
        EXPECT_EQ(*blocks[1], 5);
        arch_get_start(arch_at(segment, 1, 0), &got, sizeof got, &request);
        arch_sleep(node, 0.001);
        EXPECT(got != 5);
        arch_wait(node, &request);
        EXPECT_EQ(got, 5);
    }
    arch_segment_destroy(segment);
    return ARCH_OK;
}

TEST_ALONE(private_memory_delays_transfers_as_long_as_it_may)
{
    int *blocks[2];
    arch_options options = {.rows = 2, .workers = 1, .private_memory = ARCH_ON};
    test_run(&options, catch_missing_synchronisation, blocks);
}

NODE_TEST(accumulates_of_every_type_lose_nothing)
{
    struct sums {
        double d[2];
        int64_t i;
        uint64_t u;
        float f;
        int32_t n;
    } mine = {{0.5, id}, -id, UINT64_MAX, 0.25F, 3}, *sums;
    arch_segment *segment = new_segment(sizeof mine);
    int owner = count / 2;
    arch_accumulate(arch_at(segment, owner, offsetof(struct sums, d)), mine.d, 2, ARCH_DOUBLE);
    arch_accumulate(arch_at(segment, owner, offsetof(struct sums, i)), &mine.i, 1, ARCH_INT64);
    arch_accumulate(arch_at(segment, owner, offsetof(struct sums, u)), &mine.u, 1, ARCH_UINT64);
    arch_accumulate(arch_at(segment, owner, offsetof(struct sums, f)), &mine.f, 1, ARCH_FLOAT);
    arch_accumulate(arch_at(segment, owner, offsetof(struct sums, n)), &mine.n, 1, ARCH_INT32);
    arch_barrier(world);
    sums = arch_segment_local(segment);
    int ids = count * (count - 1) / 2;
    if (id == owner) {
        EXPECT(sums->d[0] == 0.5 * count && sums->d[1] == ids && sums->f == 0.25F * (float)count);
        EXPECT(sums->i == -ids && sums->u == -(uint64_t)count && sums->n == 3 * count);
    }
}

NODE_TEST(accumulates_apply_any_built_in_operation)
{
    enum { MIN, MAX, AND, OR, XOR, SLOTS };
    const arch_op *ops[] = {arch_min(ARCH_INT64), arch_max(ARCH_INT64), arch_bit_and(ARCH_INT64),
                            arch_bit_or(ARCH_UINT64), arch_bit_xor(ARCH_UINT64)};
    arch_segment *segment = new_segment(SLOTS * sizeof(int64_t));
    int64_t *got = arch_segment_local(segment), want[SLOTS] = {[AND] = -1}, mine = 0;
    got[AND] = -1;
    arch_barrier(world);
    for (int other = 0; other < count; other++) {
        int64_t value = (int64_t)test_random_bits(&(test_random){(uint64_t)other});
        mine = other == id ? value : mine;
        want[MIN] = value < want[MIN] ? value : want[MIN];
        want[MAX] = value > want[MAX] ? value : want[MAX];
        want[AND] &= value;
        want[OR] |= value;
        want[XOR] ^= value;
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        arch_accumulate_with(arch_at(segment, count / 2, slot * sizeof mine), &mine, 1, ops[slot]);
    arch_barrier(world);
    for (size_t slot = 0; slot < SLOTS && id == count / 2; slot++)
        EXPECT_EQ(got[slot], want[slot]);
}

FAILING_TEST(an_accumulate_refuses_an_operation_of_the_programs_own, 1, 3, ARCH_EMISUSE, BLAME,
             "needs a built-in operation")
{
    arch_op own = *arch_sum(ARCH_INT32);
    arch_address to = arch_at(new_segment(sizeof id), 0, 0);
    arch_accumulate_with(to, &id, 1, &own); /* blamed */
}

FAILING_TEST(floats_have_no_bitwise_operations, 1, 3, ARCH_EMISUSE, "needs integers, not double")
{
    arch_bit_xor(ARCH_DOUBLE);
}

NODE_TEST(fetch_and_add_hands_out_each_ticket_once)
{
    enum { EACH = 4 };
    arch_segment *segment = new_segment(2 * sizeof(int64_t));
    int64_t sum = 0, squares = 0, n = (int64_t)EACH * count;
    for (int i = 0; i < EACH; i++) {
        int64_t ticket = arch_fetch_add(arch_at(segment, count - 1, 0), 1);
        sum += ticket;
        squares += ticket * ticket;
        arch_fetch_add(arch_at(segment, 0, 8), 1);
        arch_accumulate(arch_at(segment, 0, 8), &(int64_t){2}, 1, ARCH_INT64);
    }
    EXPECT_EQ(total(sum), n * (n - 1) / 2);
    EXPECT_EQ(total(squares), (n - 1) * n * (2 * n - 1) / 6);
    EXPECT_EQ(arch_fetch_add(arch_at(segment, 0, 8), 0), 3 * n);
    arch_segment_destroy(segment);
}

GRID_TEST(compare_and_swap_makes_a_lock, 1, 7)
{
    arch_segment *segment = new_segment(2 * sizeof(int64_t));
    arch_address lock = arch_at(segment, 0, 0), counter = arch_at(segment, 6, 8);
    int64_t value;
    for (int i = 0; i < 5; i++) {
        while (arch_compare_swap(lock, 0, id + 1) != 0)
            continue;
        arch_get(counter, &value, sizeof value);
        arch_yield(node);
        arch_put(counter, &(int64_t){value + 1}, sizeof value);
        EXPECT_EQ(arch_compare_swap(lock, id + 1, 0), id + 1);
    }
    arch_barrier(world);
    arch_get(counter, &value, sizeof value);
    EXPECT_EQ(value, 5 * count);
    arch_segment_destroy(segment);
}

NODE_TEST(whoever_sees_the_signal_sees_the_data)
{
    arch_segment *data = new_segment(id == 0 ? count * sizeof id : 0), *signals = new_segment(8);
    arch_put_signal(arch_at(data, 0, id * sizeof id), &(int){id + 1}, sizeof id,
                    arch_at(signals, 0, 0));
    if (id > 0)
        return;
    EXPECT_EQ(arch_signal_wait(arch_at(signals, 0, 0), count), count);
    EXPECT_EQ(arch_signal_wait(arch_at(signals, 0, 0), 1), count);
    for (int from = 0; from < count; from++)
        EXPECT_EQ(((int *)arch_segment_local(data))[from], from + 1);
}

GRID_TEST(a_block_outlives_its_owners_body, 1, 3)
{
    arch_segment *segment = new_segment(sizeof id);
    *(int *)arch_segment_local(segment) = id;
    arch_barrier(world);
    if (id == 0) {
        arch_sleep(node, 0.003);
        arch_get(arch_at(segment, 2, 0), &id, sizeof id);
        EXPECT_EQ(id, 2);
    }
}

/* The last node never calls the runtime while it waits, so only its rank's helper can answer. */
static arch_status serve_while_computing(arch_node *node, UNUSED void *arg)
{
    int last = arch_node_count(node) - 1;
    arch_segment *segment = new_segment(2 * sizeof(int64_t));
    int64_t *block = arch_segment_local(segment), got;
    block[1] = 42;
    arch_barrier(arch_world(node));
    while (arch_node_id(node) == last && !__atomic_load_n(&block[0], __ATOMIC_ACQUIRE))
        continue;
    if (arch_node_id(node) == 0) {
        arch_sleep(node, 0.005);
        arch_get(arch_at(segment, last, 8), &got, sizeof got);
        EXPECT_EQ(got, 42);
        arch_fetch_add(arch_at(segment, last, 0), 1);
    }
    arch_segment_destroy(segment);
    return ARCH_OK;
}

TEST(a_get_completes_while_its_owner_computes)
{
    int nodes = arch_rank_count() > 1 ? arch_rank_count() : 2;
    test_run((&(arch_options){.rows = nodes, .workers = 2}), serve_while_computing, NULL);
}

FAILING_TEST(a_get_past_the_end_is_caught, 1, 4, ARCH_EMISUSE, BLAME, "node 1", "node 3", "103")
{
    arch_segment *segment = new_segment(id == 3 ? 103 : 1000);
    if (id == 1)
        arch_get(arch_at(segment, 3, 96), NEW(char, 8), 8); /* blamed */
}

FAILING_TEST(an_offset_that_wraps_around_is_caught, 1, 4, ARCH_EMISUSE, BLAME)
{
    arch_segment *segment = new_segment(100);
    arch_put(arch_at(segment, 3, SIZE_MAX - 3), NEW(char, 8), 8); /* blamed */
}

FAILING_TEST(a_last_row_past_the_end_is_caught, 1, 4, ARCH_EMISUSE, BLAME)
{
    arch_address there = arch_at(new_segment(100), 3, 0);
    arch_put_strided(there, NEW(char, 33), (arch_strides){3, 11, 45, 11}, NULL); /* blamed */
}

FAILING_TEST(a_stride_that_wraps_around_is_caught, 1, 4, ARCH_EMISUSE, BLAME)
{
    arch_address there = arch_at(new_segment(100), 3, 0);
    arch_strides strides = {3, 1, SIZE_MAX / 2 + 1, 1};
    arch_get_strided(there, NEW(char, 3), strides, NULL); /* blamed */
}

FAILING_TEST(a_count_that_wraps_around_is_caught, 1, 4, ARCH_EMISUSE, BLAME)
{
    arch_address there = arch_at(new_segment(100), 3, 0);
    arch_accumulate(there, NEW(double, 1), SIZE_MAX / 8 + 2, ARCH_DOUBLE); /* blamed */
}

FAILING_TEST(an_owner_that_is_no_node_is_caught, 1, 4, ARCH_EMISUSE, BLAME, "41")
{
    arch_segment *segment = new_segment(100);
    arch_put(arch_at(segment, 41, 0), "x", 1); /* blamed */
}

FAILING_TEST(a_misaligned_counter_is_caught, 1, 4, ARCH_EMISUSE, BLAME, "align")
{
    arch_segment *segment = new_segment(100);
    arch_fetch_add(arch_at(segment, 3, 4), 1); /* blamed */
}

FAILING_TEST(waiting_on_another_nodes_counter_is_caught, 1, 4, ARCH_EMISUSE, BLAME)
{
    arch_segment *segment = new_segment(100);
    arch_signal_wait(arch_at(segment, 3 - id, 0), 1); /* blamed */
}

FAILING_TEST(a_transfer_that_is_never_waited_for_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "arch_wait",
             "the node ended")
{
    arch_segment *segment = new_segment(sizeof id);
    arch_request *request = NEW(arch_request, 1);
    arch_put_start(arch_at(segment, 0, 0), NEW(int, 1), id == 2 ? 4 : 0, request); /* blamed */
    arch_barrier(world);
}

FAILING_TEST(a_transfer_cannot_outlive_its_segment, 1, 3, ARCH_EMISUSE, BLAME, "destroyed")
{
    enum { SIZE = 1 << 20 };
    arch_segment *segment = new_segment(SIZE), *other = new_segment(0);
    arch_request request = {0};
    arch_get_start(arch_at(segment, 2 - id, 0), NEW(char, SIZE), SIZE, &request); /* blamed */
    arch_segment_destroy(other);
    arch_segment_destroy(segment);
    arch_wait(node, &request);
}

FAILING_TEST(a_request_that_was_not_zeroed_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "{0}")
{
    arch_segment *segment = new_segment(sizeof id);
    arch_request request;
    memset(&request, 0x55, sizeof request);
    arch_get_start(arch_at(segment, 0, 0), &id, sizeof id, &request); /* blamed */
}

typedef struct {
    arch_segment *segment;
    int value;
    arch_request request;
} prefetch;

static arch_status start_prefetch(UNUSED arch_node *node, void *arg)
{
    prefetch *job = arg;
    arch_get_start(arch_at(job->segment, 2, 0), &job->value, sizeof job->value, &job->request);
    return ARCH_OK;
}

GRID_TEST(one_thread_can_wait_for_what_another_started, 1, 3)
{
    prefetch job = {.segment = new_segment(sizeof id)};
    *(int *)arch_segment_local(job.segment) = id;
    arch_barrier(world);
    arch_thread_join(new_thread(start_prefetch, &job, NULL));
    arch_wait(node, &job.request);
    EXPECT_EQ(job.value, 2);
    arch_segment_destroy(job.segment);
}

GRID_TEST(destroying_a_channel_makes_puts_visible, 1, 3)
{
    arch_segment *segment = new_segment(sizeof id);
    arch_channel *channel = NULL;
    if (id != 1)
        EXPECT_OK(arch_channel_open(node, 2 - id, 0, ARCH_ELEMENT(int), &channel));
    if (id == 2)
        arch_put(arch_at(segment, 0, 0), &id, sizeof id);
    if (id == 0) {
        EXPECT_STATUS(arch_channel_receive(channel, NULL, 0), ARCH_ECLOSED, "closed");
        EXPECT_EQ(*(int *)arch_segment_local(segment), 2);
    }
    arch_channel_destroy(channel);
    if (id == 0)
        arch_send(node, 2, 0, NULL, 0);
    if (id == 2) /* so that nothing else completes the put */
        arch_receive(node, 0, 0, NULL, 0, NULL);
}
