/* Tagged, asynchronous messages. */
#include "tests/arch/machines.h"

#include <string.h>

static int receive_int(int from, int tag)
{
    int value;
    arch_receive(arch_self(), from, tag, &value, sizeof value, NULL);
    return value;
}

NODE_TEST(sends_are_copied_and_arrive_in_order)
{
    int previous = (id + count - 1) % count;
    for (int i = 0, value; i < 10; i++) {
        value = 100 * id + i;
        arch_send(node, (id + 1) % count, 0, &value, sizeof value);
    }
    for (int i = 0; i < 10; i++)
        EXPECT_EQ(receive_int(previous, 0), 100 * previous + i);
}

NODE_TEST(a_tag_picks_the_oldest_message_that_has_it)
{
    int peer = count - 1 - id;
    for (int i = 0; i < 6; i++)
        arch_send(node, peer, i % 3, &i, sizeof i);
    EXPECT_EQ(receive_int(peer, 2), 2);
    EXPECT_EQ(receive_int(ARCH_ANY, 1), 1);
    EXPECT_EQ(receive_int(peer, 2), 5);
    EXPECT_EQ(receive_int(peer, ARCH_ANY), 0);
    EXPECT_EQ(receive_int(ARCH_ANY, ARCH_ANY), 3);
    EXPECT_EQ(receive_int(ARCH_ANY, ARCH_ANY), 4);
}

NODE_TEST(envelopes_name_the_sender_tag_and_size)
{
    char text[8] = "abcdefg";
    arch_send(node, 0, id + 5, text, id % 8);
    bool *seen = NEW(bool, count);
    for (int i = 0; id == 0 && i < count; i++) {
        arch_envelope probed, got;
        arch_probe(node, ARCH_ANY, ARCH_ANY, &probed);
        memset(text, 0, sizeof text);
        arch_receive(node, ARCH_ANY, ARCH_ANY, text, sizeof text, &got);
        EXPECT(got.from == probed.from && got.tag == probed.tag && got.bytes == probed.bytes);
        EXPECT(got.tag == got.from + 5 && got.bytes == (size_t)got.from % 8 && !seen[got.from]);
        EXPECT_EQ(strlen(text), got.bytes);
        seen[got.from] = true;
    }
}

NODE_TEST(polling_finds_a_message_without_taking_it)
{
    int peer = count - 1 - id;
    arch_envelope envelope;
    EXPECT(!arch_poll(node, ARCH_ANY, ARCH_ANY, &envelope));
    arch_barrier(world);
    arch_send(node, peer, 3, &id, sizeof id);
    while (!arch_poll(node, peer, 3, &envelope))
        continue;
    EXPECT(!arch_poll(node, peer, 4, NULL));
    EXPECT_EQ(envelope.bytes, sizeof id);
    EXPECT_EQ(receive_int(peer, 3), peer);
}

NODE_TEST(started_receives_match_in_order_and_share_a_request)
{
    int peer = count - 1 - id, got[3];
    arch_envelope envelopes[3];
    arch_request request = {0};
    for (int again = 0; again < 2; again++) {
        for (int i = 0; i < 3; i++)
            arch_receive_start(node, peer, ARCH_ANY, &got[i], sizeof(int), &envelopes[i], &request);
        EXPECT(!arch_test(node, &request));
        arch_barrier(world);
        for (int i = 0; i < 3; i++)
            arch_send(node, peer, i, &(int){id + i + again}, sizeof(int));
        if (again)
            arch_wait(node, &request);
        while (!arch_test(node, &request))
            continue;
        for (int i = 0; i < 3; i++)
            EXPECT(got[i] == peer + i + again && envelopes[i].tag == i);
        arch_barrier(world);
    }
}

/* What a mailbox should hold, oldest first: messages, or the patterns of posted receives. */
typedef struct {
    int from, tag, number;
} letter;

static int take_first_match(letter *all, int *count, letter wanted)
{
    for (int i = 0; i < *count; i++) {
        letter found = all[i];
        if ((found.from == wanted.from || found.from == ARCH_ANY || wanted.from == ARCH_ANY) &&
            (found.tag == wanted.tag || found.tag == ARCH_ANY || wanted.tag == ARCH_ANY)) {
            memmove(all + i, all + i + 1, (size_t)(--*count - i) * sizeof *all);
            return found.number;
        }
    }
    return -1;
}

/* All nodes draw the same steps. Sends and receives prevail in turn, so both pile up. Each send is
 * followed by a note, which tells node 0 that it has come. */
GRID_TEST(long_backlogs_match_as_a_plain_search_does, 1, 3)
{
    enum { STEPS = 2400, PHASE = 300, TAGS = 150 };
    test_random random = {test_seed() + 1};
    letter *mail = NEW(letter, STEPS), *posted = NEW(letter, STEPS);
    int *got = NEW(int, STEPS), *due = NEW(int, STEPS), mail_count = 0, posted_count = 0;
    arch_request *request = NEW(arch_request, 1);
    arch_channel *notes[3];
    for (int peer = 1; peer < count; peer++)
        if (id == 0 || id == peer)
            EXPECT_OK(arch_channel_open(node, id ? 0 : peer, 0, ARCH_ELEMENT(char), &notes[peer]));
    for (int step = 1; step < STEPS; step++) {
        letter next = {1 + (int)test_random_below(&random, 2),
                       (int)test_random_below(&random, TAGS), step};
        if (test_random_below(&random, 10) < (step / PHASE % 4 % 3 ? 1U : 9U)) {
            int receive = take_first_match(posted, &posted_count, next);
            if (receive < 0)
                mail[mail_count++] = next;
            else
                due[receive] = step;
            if (id == 0)
                EXPECT_OK(arch_channel_send(notes[next.from], NULL, 0));
            if (id == next.from) {
                EXPECT_OK(arch_channel_receive(notes[id], NULL, 0));
                arch_send(node, 0, next.tag, &step, sizeof step);
                EXPECT_OK(arch_channel_send(notes[id], NULL, 0));
            }
            if (id == 0)
                EXPECT_OK(arch_channel_receive(notes[next.from], NULL, 0));
            continue;
        }
        next.from = test_random_below(&random, 3) ? next.from : ARCH_ANY;
        next.tag = test_random_below(&random, 6) ? next.tag : ARCH_ANY;
        int message = take_first_match(mail, &mail_count, next);
        if (message < 0)
            posted[posted_count++] = next;
        else
            due[step] = message;
        if (id == 0)
            arch_receive_start(node, next.from, next.tag, &got[step], sizeof(int), NULL, request);
    }
    for (int step = 0; id == 0 && step < STEPS; step++)
        EXPECT_EQ(got[step], due[step]);
}

GRID_TEST(the_edge_of_the_grid_needs_no_special_case, 2, 3)
{
    int left = arch_node_neighbor(node, 0, -1, false), got = -1;
    arch_request request = {0};
    arch_send(node, arch_node_neighbor(node, 0, 1, false), 0, &id, sizeof id);
    arch_receive(node, left, 0, &got, sizeof got, NULL);
    EXPECT_EQ(got, id % 3 ? id - 1 : -1);
    arch_receive_start(node, ARCH_NONE, 0, &got, sizeof got, NULL, &request);
    arch_wait(node, &request);
}

/* Both sides send first, and short messages must not overtake long ones. */
GRID_TEST(long_and_short_messages_keep_their_order, 1, 4)
{
    static const size_t sizes[] = {3 << 20, 1, 70000, 0, 4096, 1 << 20, 9};
    unsigned char *bytes = NEW(unsigned char, sizes[0]);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        memset(bytes, 10 * id + (int)i, sizes[i]);
        arch_send(node, 3 - id, 0, bytes, sizes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        arch_envelope envelope;
        arch_receive(node, 3 - id, 0, bytes, sizes[0], &envelope);
        EXPECT_EQ(envelope.bytes, sizes[i]);
        if (sizes[i])
            EXPECT(bytes[0] == 10 * (3 - id) + (int)i && !memcmp(bytes, bytes + 1, sizes[i] - 1));
    }
}

GRID_TEST(wildcards_never_catch_the_runtimes_own_messages, 1, 4)
{
    int got = -1, value = id;
    arch_request request = {0};
    arch_receive_start(node, ARCH_ANY, ARCH_ANY, &got, sizeof got, NULL, &request);
    EXPECT_OK(arch_team_use(world, ARCH_ALGORITHM_SPANNING_TREE));
    arch_broadcast(world, &value, sizeof value, 2);
    EXPECT_EQ(total(value), 8);
    arch_send(node, 3 - id, 0, &id, sizeof id);
    arch_wait(node, &request);
    EXPECT_EQ(got, 3 - id);
}

GRID_TEST(messages_nobody_receives_do_not_reach_the_next_run, 1, 4)
{
    EXPECT(!arch_poll(node, ARCH_ANY, ARCH_ANY, NULL));
    arch_barrier(world);
    arch_send(node, 3 - id, 0, NEW(char, 200000), 200000);
}

FAILING_TEST(a_message_over_capacity_is_caught, 1, 4, ARCH_EMISUSE, BLAME, "node 3", "17", "11")
{
    if (id == 0)
        arch_send(node, 3, 0, NEW(char, 17), 17);
    if (id == 3)
        arch_receive(node, 0, 0, NEW(char, 11), 11, NULL); /* blamed */
}

FAILING_TEST(a_message_to_no_node_is_caught, 1, 4, ARCH_EMISUSE, BLAME, "41")
{
    arch_send(node, 41, 0, NULL, 0); /* blamed */
}

FAILING_TEST(a_negative_tag_is_caught, 1, 4, ARCH_EMISUSE, BLAME, "-7")
{
    arch_send(node, 0, -7, NULL, 0); /* blamed */
}

static arch_status start_a_receive_and_end(arch_node *node, UNUSED void *arg)
{
    int lost;
    arch_request request = {0};
    arch_receive_start(node, ARCH_ANY, 0, &lost, sizeof lost, NULL, &request);
    return ARCH_OK;
}

GRID_TEST(a_receive_ends_with_the_stack_that_holds_it, 1, 3)
{
    if (!test_sanitized()) /* which may keep local variables off the stack */
        arch_thread_join(new_thread(start_a_receive_and_end, NULL, NULL));
    arch_barrier(world);
    int heard;
    arch_send(node, (id + 1) % count, 0, &id, sizeof id);
    arch_receive(node, ARCH_ANY, 0, &heard, sizeof heard, NULL);
    EXPECT_EQ(heard, (id + count - 1) % count);
}

enum { STREAM = 3000 };

static arch_status note_turn(UNUSED arch_node *node, void *ran)
{
    *(bool *)ran = true;
    return ARCH_OK;
}

/* Node 0 never waits, so the others could not start unless its sends let them. */
static arch_status run_pipeline(arch_node *node, void *arg)
{
    int id = arch_node_id(node), *arrived = arg;
    bool ran = false;
    arch_thread *other = new_thread(note_turn, &ran, &(arch_thread_options){.priority = 1});
    for (int sent = 0, got = 0; sent < STREAM; got = ++sent) {
        arch_receive(node, id - 1, 0, &got, sizeof got, NULL);
        EXPECT_EQ(got, sent);
        arch_send(node, id < 7 ? id + 1 : ARCH_NONE, 0, &got, sizeof got);
        *arrived += id == 7;
        EXPECT(id > 0 || (sent - *arrived < STREAM / 10 && !ran));
    }
    arch_thread_join(other);
    return ARCH_OK;
}

TEST_ALONE(a_pipeline_on_one_worker_flows_and_its_sends_run_no_other_thread)
{
    int arrived = 0;
    ASSERT_OK(arch_run(&(arch_options){.rows = 8, .workers = 1}, run_pipeline, &arrived));
    ck_assert_int_eq(arrived, STREAM);
}

/* Small packets are reused, so streams of mixed sizes go both ways and are taken out of order. */
GRID_TEST(long_streams_keep_their_order_and_contents, 1, 4)
{
    for (int round = 0; round < 4; round++) {
        int to = (id + 1 + round % 3) % 4, from = (id + 3 - round % 3) % 4;
        unsigned char bytes[40];
        for (int i = 0; i < STREAM / 4; i++)
            arch_send(node, to, i % 50 == 0, memset(bytes, i + id, sizeof bytes), (size_t)i % 41);
        for (int k = 0; k < 2 * STREAM / 4; k++) {
            int i = k % (STREAM / 4), tag = (k < STREAM / 4) == round % 2;
            arch_envelope envelope;
            if ((i % 50 == 0) != tag)
                continue;
            arch_receive(node, from, tag, bytes, sizeof bytes, &envelope);
            EXPECT(envelope.from == from && envelope.tag == tag &&
                   envelope.bytes == (size_t)i % 41);
            for (size_t at = 0; at < envelope.bytes; at++)
                EXPECT_EQ(bytes[at], (i + from) % 256);
        }
    }
}
