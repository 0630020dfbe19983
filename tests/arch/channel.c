/* Synchronous channels within a node and between nodes, and alt. */
#include "tests/arch/machines.h"

static arch_channel *new_channel(void)
{
    arch_channel *channel;
    EXPECT_OK(arch_channel_create(arch_self(), ARCH_ELEMENT(int), &channel));
    return channel;
}

static arch_channel *new_end(int peer, int tag)
{
    arch_channel *channel;
    EXPECT_OK(arch_channel_open(arch_self(), peer, tag, ARCH_ELEMENT(int), &channel));
    return channel;
}

/* A thread that sends first, first + 1, ... until it has sent so many or the channel is closed. */
typedef struct {
    arch_channel *channel;
    int first, count, sent;
    arch_status status;
    arch_thread *thread;
} source;

static arch_status source_body(UNUSED arch_node *node, void *arg)
{
    source *self = arg;
    while (self->sent < self->count && self->status == ARCH_OK) {
        int value = self->first + self->sent;
        self->status = arch_channel_send(self->channel, &value, 1);
        self->sent += self->status == ARCH_OK;
    }
    return ARCH_OK;
}

/* Its priority is above the body's, so after one yield it is waiting in a send. */
static source *new_source(arch_channel *channel, int first, int count)
{
    source *self = NEW(source, 1);
    *self = (source){.channel = channel, .first = first, .count = count};
    self->thread = new_thread(source_body, self, &(arch_thread_options){.priority = 1});
    arch_yield(arch_self());
    return self;
}

static int take(arch_channel *channel)
{
    int value;
    EXPECT_OK(arch_channel_receive(channel, &value, 1));
    return value;
}

NODE_TEST(a_send_ends_only_when_it_is_received)
{
    arch_channel *channel = new_channel();
    source *sender = new_source(channel, id, 3);
    for (int i = 0; i < 3; i++) {
        arch_yield(node);
        EXPECT_EQ(sender->sent, i);
        EXPECT_EQ(take(channel), id + i);
    }
    arch_thread_join(sender->thread);
    arch_channel_destroy(channel);
    arch_channel_destroy(NULL);
}

GRID_TEST(a_send_to_another_node_ends_only_when_it_is_received, 1, 3)
{
    arch_channel *channel = id == 1 ? NULL : new_end(2 - id, 0);
    source *sender = id == 0 ? new_source(channel, 42, 1) : NULL;
    arch_sleep(node, 0.002);
    EXPECT(!sender || sender->sent == 0);
    arch_barrier(world);
    if (id == 2)
        EXPECT_EQ(take(channel), 42);
}

GRID_TEST(waiting_senders_are_served_in_order, 1, 4)
{
    arch_channel *local = new_channel(), *remote = new_end(3 - id, 0);
    for (int i = 0; i < 5; i++) {
        new_source(local, i, 1);
        new_source(remote, 10 * id + i, 1);
    }
    for (int i = 0; i < 5; i++) {
        EXPECT_EQ(take(local), i);
        EXPECT_EQ(take(remote), 10 * (3 - id) + i);
    }
}

NODE_TEST(messages_pass_around_a_ring)
{
    int next = (id + 1) % count, previous = (id + count - 1) % count;
    arch_channel *out = count > 1 ? new_end(next, id) : new_channel();
    arch_channel *in = count > 1 ? new_end(previous, previous) : out;
    source *sender = new_source(out, 100 * id, 5);
    for (int i = 0; i < 5; i++)
        EXPECT_EQ(take(in), 100 * previous + i);
    arch_thread_join(sender->thread);
    EXPECT_OK(sender->status);
    if (in != out)
        arch_channel_destroy(in);
    arch_channel_destroy(out);
}

GRID_TEST(messages_have_any_length_in_either_direction, 1, 4)
{
    enum { MOST = 100000 };
    static const size_t lengths[] = {0, 1, 0, 17, MOST, 5000};
    arch_channel *channel = new_end(3 - id, 0);
    int *data = NEW(int, MOST + 1);
    for (size_t turn = 0; turn < COUNT_OF(lengths); turn++) {
        size_t length = lengths[turn];
        bool sending = (id < 2) == (turn % 2 == 0);
        for (size_t i = 0; i <= length; i++)
            data[i] = sending ? (int)(i + turn) : -1;
        if (sending) {
            EXPECT_OK(arch_channel_send(channel, length ? data : NULL, length));
            continue;
        }
        EXPECT_OK(arch_channel_receive(channel, data, MOST));
        EXPECT_EQ(arch_channel_last_count(channel), length);
        for (size_t i = 0; i <= length; i++)
            EXPECT(data[i] == (i < length ? (int)(i + turn) : -1));
    }
}

GRID_TEST(ends_pair_up_by_tag_and_then_in_order, 1, 4)
{
    static const int tags[2][3] = {{5, 5, 9}, {9, 5, 5}};
    arch_channel *ends[3];
    if (id >= 2)
        arch_sleep(node, 0.001);
    for (int i = 0; i < 3; i++) {
        ends[i] = new_end(3 - id, tags[id / 2][i]);
        if (id < 2)
            new_source(ends[i], i, 1);
    }
    if (id >= 2)
        EXPECT(take(ends[0]) == 2 && take(ends[2]) == 1 && take(ends[1]) == 0);
}

GRID_TEST(a_tag_can_be_used_again_after_its_channel_is_gone, 1, 4)
{
    for (int i = 0; i < 20; i++) {
        arch_channel *channel = new_end(3 - id, 0);
        if (id < 2)
            EXPECT_OK(arch_channel_send(channel, &i, 1));
        else
            EXPECT_EQ(take(channel), i);
        arch_channel_destroy(channel);
    }
}

NODE_TEST(closing_wakes_a_sender_and_fails_later_calls)
{
    arch_channel *channel = new_channel();
    source *sender = new_source(channel, 0, 1);
    arch_channel_close(channel);
    arch_channel_close(channel);
    arch_thread_join(sender->thread);
    EXPECT_EQ(sender->status, ARCH_ECLOSED);
    EXPECT_STATUS(arch_channel_send(channel, NULL, 0), ARCH_ECLOSED, "closed");
    EXPECT_STATUS(arch_channel_receive(channel, NULL, 0), ARCH_ECLOSED, "closed");
}

GRID_TEST(closing_reaches_the_other_end, 1, 4)
{
    arch_channel *channel = new_end(3 - id, 0);
    if (id < 2) {
        arch_sleep(node, 0.001);
        arch_channel_destroy(channel);
    } else if (id == 2) {
        EXPECT_EQ(arch_channel_send(channel, &id, 1), ARCH_ECLOSED);
    } else {
        EXPECT_EQ(arch_channel_receive(channel, &id, 1), ARCH_ECLOSED);
    }
}

/* Whichever end closes, and whenever, the two ends must agree on how many messages passed. */
GRID_TEST(a_close_that_crosses_a_message_loses_none, 1, 4)
{
    for (int round = 0; round < 20; round++) {
        arch_channel *channel = new_end(3 - id, 0);
        bool closer = (id < 2) == (round % 2 == 0);
        int passed = 0, value;
        if (id < 2) {
            source *sender = new_source(channel, 0, 1000000);
            for (int i = 0; closer && i < round; i++)
                arch_yield(node);
            if (closer)
                arch_channel_close(channel);
            arch_thread_join(sender->thread);
            passed = sender->sent;
        }
        while (id >= 2 && !(closer && -passed == round / 2) &&
               arch_channel_receive(channel, &value, 1) == ARCH_OK)
            passed--;
        arch_channel_destroy(channel);
        EXPECT_EQ(total(passed), 0);
    }
}

GRID_TEST(typed_channels_carry_structs_and_see_through_typedefs, 1, 4)
{
    typedef struct {
        double x, y;
    } point;
    ARCH_CHANNEL(point) points;
    ARCH_CHANNEL(int) numbers;
    EXPECT_OK(ARCH_CHANNEL_OPEN(node, 3 - id, 0, point, &points));
    if (id < 2) {
        const point sent = {1.5, id};
        EXPECT_OK(ARCH_CHANNEL_OPEN(node, 3 - id, 1, int32_t, &numbers));
        EXPECT_OK(ARCH_CHANNEL_SEND(points, &sent, 1));
        EXPECT_OK(ARCH_CHANNEL_SEND(numbers, &id, 1));
    } else {
        point got;
        EXPECT_OK(ARCH_CHANNEL_OPEN(node, 3 - id, 1, int, &numbers));
        EXPECT_OK(ARCH_CHANNEL_RECEIVE(points, &got, 1));
        EXPECT(got.x == 1.5 && got.y == 3 - id && take(numbers.channel) == 3 - id);
    }
}

GRID_TEST(alt_is_fair_among_channels_that_are_always_ready, 1, 3)
{
    arch_channel *channels[3];
    int served[3] = {0};
    for (int i = 0; i < 3; i++)
        new_source(channels[i] = new_channel(), 0, 1000);
    for (int turn = 1; turn <= 30; turn++) {
        arch_yield(node);
        int chosen = arch_alt(node, channels, NULL, 3, ARCH_FOREVER);
        EXPECT_EQ(take(channels[chosen]), served[chosen]++);
        if (turn % 3 == 0)
            EXPECT(served[0] == served[1] && served[1] == served[2]);
    }
    for (int i = 0; i < 3; i++)
        arch_channel_close(channels[i]);
}

GRID_TEST(alt_passes_over_what_is_guarded_closed_or_missing, 1, 3)
{
    arch_channel *channels[] = {new_channel(), NULL, new_channel(), new_channel()};
    bool guards[] = {false, true, true, true};
    new_source(channels[0], 7, 1);
    arch_channel_close(channels[2]);
    EXPECT_EQ(arch_alt(node, channels, guards, 4, 0), ARCH_TIMED_OUT);
    EXPECT_EQ(arch_alt(node, channels, guards, 3, ARCH_FOREVER), ARCH_ALL_CLOSED);
    EXPECT_EQ(arch_alt(node, NULL, NULL, 0, ARCH_FOREVER), ARCH_ALL_CLOSED);
    guards[0] = true;
    EXPECT_EQ(arch_alt(node, channels, guards, 4, 0), 0);
    EXPECT_EQ(take(channels[0]), 7);
}

static arch_status offer_once(UNUSED arch_node *node, void *channel)
{
    (void)arch_channel_send(channel, NULL, 0); /* which closing may refuse */
    return ARCH_OK;
}

typedef struct {
    arch_channel *channel;
    arch_thread *sender;
    int last_chosen;
} caller;

static void start_sender(caller *self)
{
    if (!self->sender)
        self->sender = new_thread(offer_once, self->channel, &(arch_thread_options){.priority = 1});
}

static arch_status offer_to_each(arch_node *node, void *pair)
{
    for (int i = 0; i < 2; i++) {
        start_sender(((caller **)pair)[i]);
        arch_yield(node);
    }
    return ARCH_OK;
}

/* The list and the guards change between the calls, and some ready channels are not in it. When
 * none in it is ready, the alt waits while one more channel, and then one of its own, become so. */
GRID_TEST(alt_on_a_long_list_takes_the_ready_one_chosen_least_recently, 1, 3)
{
    enum { LISTED = 30, CALLERS = 33, STEPS = 600 };
    test_random random = {test_seed() + (uint64_t)id};
    caller callers[CALLERS] = {0}, *order[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        order[i] = &callers[i];
        EXPECT_OK(arch_channel_create(node, ARCH_ELEMENT(char), &callers[i].channel));
    }
    arch_channel *list[LISTED];
    bool guards[LISTED];
    for (int step = 1; step < (test_sanitized() ? STEPS / 4 : STEPS); step++) {
        size_t a = test_random_below(&random, CALLERS), b = test_random_below(&random, LISTED);
        if (step % 7 == 0) {
            caller *moved = order[a];
            order[a] = order[b];
            order[b] = moved;
        }
        for (size_t more = step / 50 % 2 ? test_random_below(&random, 4) : 0; more > 0; more--)
            start_sender(order[test_random_below(&random, LISTED)]);
        int least = -1;
        for (size_t i = 0; i < LISTED; i++) {
            list[i] = order[i]->channel;
            guards[i] = i == b || step % 5 || test_random_below(&random, 3);
            if (guards[i] && order[i]->sender && (least < 0 || order[i]->last_chosen < least))
                least = order[i]->last_chosen;
        }
        caller *late[] = {step % 3 ? order[b] : order[LISTED], order[b]};
        arch_thread *waker =
            least < 0 ? new_thread(offer_to_each, late, &(arch_thread_options){.priority = -1})
                      : NULL;
        int choice = arch_alt(node, list, guards, LISTED, ARCH_FOREVER);
        EXPECT(choice >= 0 && guards[choice] && order[choice]->sender);
        EXPECT(waker ? choice == (int)b : order[choice]->last_chosen == least);
        if (waker)
            arch_thread_join(waker);
        order[choice]->last_chosen = step;
        for (int i = 0; i < CALLERS; i++) {
            if (order[i]->sender && (i == choice || (i >= LISTED && step % 4 == 0))) {
                EXPECT_OK(arch_channel_receive(order[i]->channel, NULL, 0));
                arch_thread_join(order[i]->sender);
                order[i]->sender = NULL;
            }
        }
    }
    for (int i = 0; i < CALLERS; i++)
        arch_channel_close(callers[i].channel);
    EXPECT_EQ(arch_alt(node, list, NULL, LISTED, ARCH_FOREVER), ARCH_ALL_CLOSED);
}

static arch_status close_and_destroy(UNUSED arch_node *node, void *channel)
{
    arch_channel_close(channel);
    arch_channel_destroy(channel); /* blamed */
    return ARCH_OK;
}

FAILING_TEST(destroying_a_channel_of_a_long_alt_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "waits on it")
{
    arch_channel *list[30];
    for (size_t i = 0; i < COUNT_OF(list); i++)
        EXPECT_OK(arch_channel_create(node, ARCH_ELEMENT(char), &list[i]));
    new_thread(close_and_destroy, list[17], &(arch_thread_options){.priority = -1});
    arch_alt(node, list, NULL, COUNT_OF(list), ARCH_FOREVER);
}

GRID_TEST(alt_times_out_no_earlier_than_asked, 1, 3)
{
    arch_channel *channel = new_channel();
    double start = arch_time();
    EXPECT_EQ(arch_alt(node, &channel, NULL, 1, 0.003), ARCH_TIMED_OUT);
    EXPECT(arch_time() - start >= 0.003);
}

GRID_TEST(polling_with_alt_lets_the_sender_run, 1, 4)
{
    arch_channel *channel = new_end(3 - id, 0);
    if (id >= 2) {
        EXPECT_OK(arch_channel_send(channel, &id, 1));
        return;
    }
    while (arch_alt(node, &channel, NULL, 1, 0) == ARCH_TIMED_OUT)
        continue;
    EXPECT_EQ(take(channel), 3 - id);
}

/* The long timeout must neither fire nor keep the run alive once the alt is over. */
NODE_TEST(a_server_hears_every_client_until_all_have_closed)
{
    if (id > 0) {
        arch_channel *channel = new_end(0, 0);
        for (int i = 0; i < id % 3; i++)
            EXPECT_OK(arch_channel_send(channel, &id, 1));
        arch_channel_destroy(channel);
        return;
    }
    arch_channel **channels = NEW(arch_channel *, count);
    int *heard = NEW(int, count);
    for (int client = 1; client < count; client++)
        channels[client] = new_end(client, 0);
    for (int client; (client = arch_alt(node, channels, NULL, count, 1e4)) != ARCH_ALL_CLOSED;) {
        EXPECT_EQ(take(channels[client]), client);
        heard[client]++;
    }
    for (int client = 0; client < count; client++)
        EXPECT_EQ(heard[client], client % 3);
}

FAILING_TEST(ends_of_different_types_are_caught, 1, 4, ARCH_EMISUSE, BLAME, "float", "int")
{
    arch_channel *channel;
    arch_channel_open(node, 3 - id, 0, id == 3 ? ARCH_ELEMENT(float) : ARCH_ELEMENT(int), &channel);
    if (id < 2)
        arch_channel_send(channel, &id, 1); /* blamed */
    else
        arch_channel_receive(channel, &id, 1); /* blamed */
}

FAILING_TEST(a_message_over_capacity_is_caught, 1, 4, ARCH_EMISUSE, BLAME, "17", "11")
{
    arch_channel *channel = new_end(3 - id, 0);
    if (id < 2)
        arch_channel_send(channel, NEW(int, 17), 17); /* blamed */
    else
        arch_channel_receive(channel, NEW(int, 11), 11); /* blamed */
}

FAILING_TEST(destroying_a_channel_in_use_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "wait")
{
    arch_channel *channel = new_channel();
    new_source(channel, 0, 1);
    arch_channel_destroy(channel); /* blamed */
}

FAILING_TEST(a_channel_to_no_node_is_caught, 1, 3, ARCH_EMISUSE, BLAME, "41")
{
    arch_channel *channel;
    arch_channel_open(node, 41, 0, ARCH_ELEMENT(int), &channel); /* blamed */
}
