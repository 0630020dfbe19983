/* Flow control holds a fast sender back, and lets every program through that needs no such thing.
 * The window of a node on these grids is 8 MiB. */
#include "tests/arch/machines.h"

enum { PIECE = 16 << 10, WINDOW = (8 << 20) / PIECE, FLOOD = 3 * WINDOW };
enum { DATA, DONE };

static void send_piece(int to, int tag, int number)
{
    int piece[PIECE / sizeof(int)] = {number};
    arch_send(arch_self(), to, tag, piece, sizeof piece);
}

static void send_pieces(int to, int count)
{
    for (int i = 0; i < count; i++)
        send_piece(to, DATA, i);
}

static int receive_piece(int from, int tag)
{
    int piece[PIECE / sizeof(int)];
    arch_receive(arch_self(), from, tag, piece, sizeof piece, NULL);
    return piece[0];
}

static void receive_pieces(int from, int count)
{
    for (int i = 0; i < count; i++)
        EXPECT_EQ(receive_piece(from, DATA), i);
}

/* Node 2 is quick and node 3 slow, and node 0 sends to them in turn. It tells how far it has got,
 * and without flow control would be at the end before node 3 has begun. */
GRID_TEST(a_sender_stays_within_reach_of_its_slowest_receiver, 1, 4)
{
    enum { LENGTH = 10 * WINDOW, STRIDE = 64 };
    arch_segment *progress = new_segment(sizeof(int64_t));
    for (int i = 0; i < LENGTH; i++) {
        if (id == 0 && i % STRIDE == 0)
            arch_fetch_add(arch_at(progress, 0, 0), STRIDE);
        for (int to = 2; id == 0 && to <= 3; to++)
            send_piece(to, DATA, i);
        if (id >= 2)
            EXPECT_EQ(receive_piece(0, DATA), i);
        if (id == 3 && i % STRIDE == 0) {
            arch_sleep(node, 1e-3);
            EXPECT(arch_fetch_add(arch_at(progress, 0, 0), 0) < i + 5 * WINDOW);
        }
    }
    arch_segment_destroy(progress);
}

GRID_TEST(nodes_may_all_send_before_any_receives, 1, 3)
{
    send_pieces((id + 1) % count, FLOOD);
    arch_barrier(world);
    receive_pieces((id + count - 1) % count, FLOOD);
}

GRID_TEST(a_receiver_may_poll_for_the_last_message, 1, 3)
{
    if (id == 0) {
        send_pieces(2, FLOOD);
        send_piece(2, DONE, -1);
    } else if (id == 2) {
        while (!arch_poll(node, 0, DONE, NULL))
            continue;
        receive_pieces(0, FLOOD);
    }
}

/* Nobody can tell this receiver from one that is merely slow. */
static arch_status sleep_between_polls(arch_node *node, UNUSED void *arg)
{
    enum { LENGTH = 3 * WINDOW / 2 };
    if (arch_node_id(node) == 0) {
        send_pieces(2, LENGTH);
        send_piece(2, DONE, -1);
    } else if (arch_node_id(node) == 2) {
        while (!arch_poll(node, 0, DONE, NULL))
            arch_sleep(node, 0.01);
        receive_pieces(0, LENGTH);
    }
    return ARCH_OK;
}

TEST(a_receiver_may_sleep_between_its_polls)
{
    test_run_on(1, 3, sleep_between_polls, NULL);
}

static arch_status interrupt(UNUSED arch_node *node, void *stage)
{
    EXPECT_EQ(*(int *)stage, 1);
    return ARCH_OK;
}

GRID_TEST(a_pause_does_not_let_the_other_threads_run, 1, 3)
{
    if (id == 0) {
        int stage = 0;
        arch_thread *urgent = new_thread(interrupt, &stage, &(arch_thread_options){.priority = 1});
        send_pieces(2, FLOOD);
        arch_send(node, 2, DONE, NEW(char, 1 << 20), 1 << 20); /* nor does a long message */
        stage = 1;
        arch_thread_join(urgent);
    } else if (id == 2) {
        receive_pieces(0, FLOOD);
    }
}

GRID_TEST(messages_need_never_be_received, 1, 3)
{
    if (id == 0)
        send_pieces(2, FLOOD);
}

FAILING_TEST(a_deadlock_after_a_flood_is_still_found, 1, 3, ARCH_EDEADLOCK, BLAME, "tag 1")
{
    if (id == 0)
        send_pieces(2, FLOOD);
    if (id == 2)
        arch_receive(node, 0, DONE, NULL, 0, NULL); /* blamed */
}
