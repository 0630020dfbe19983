/* Threads: their order, their number, and sleeping. */
#include "tests/arch/machines.h"

#include <string.h>
#include <time.h>

/* A thread that writes its name in a log, yielding after each time. */
typedef struct {
    char *log;
    char name;
    int turns;
} writer;

static arch_status write_name(arch_node *node, void *arg)
{
    writer *self = arg;
    for (int turn = 0; turn < self->turns; turn++) {
        strncat(self->log, &self->name, 1);
        arch_yield(node);
    }
    return ARCH_OK;
}

static arch_thread *new_writer(char *log, char name, int turns, arch_thread_options options)
{
    writer *self = NEW(writer, 1);
    self->log = log;
    self->name = name;
    self->turns = turns;
    return new_thread(write_name, self, &options);
}

#define EXPECT_LOG(log, want) EXPECT_MSG(strcmp(log, want) == 0, "the order was %s", log)

NODE_TEST(higher_priorities_run_first)
{
    char log[16] = "";
    arch_thread *low = new_writer(log, 'l', 2, (arch_thread_options){.priority = -1});
    arch_thread *middle = new_writer(log, 'm', 2, (arch_thread_options){.priority = 1});
    arch_thread *high = new_writer(log, 'h', 2, (arch_thread_options){.priority = 5});
    EXPECT_LOG(log, "");
    EXPECT_EQ(arch_thread_priority(high), 5);
    arch_yield(node);
    EXPECT_LOG(log, "hhmm");
    arch_thread_join(low);
    EXPECT_LOG(log, "hhmmll");
    arch_thread_join(middle);
    arch_thread_join(high);
}

GRID_TEST(equals_take_turns, 1, 3)
{
    char log[16] = "";
    arch_thread *threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = new_writer(log, (char)('a' + i), 3, (arch_thread_options){0});
    for (int i = 0; i < 3; i++)
        arch_thread_join(threads[i]);
    if (!arch_node_options(node)->shuffle)
        EXPECT_LOG(log, "abcabcabc");
}

GRID_TEST(a_new_priority_reorders_ready_threads, 1, 3)
{
    char log[16] = "";
    arch_thread *first = new_writer(log, 'a', 2, (arch_thread_options){.priority = 2});
    arch_thread *second = new_writer(log, 'b', 2, (arch_thread_options){.priority = 1});
    arch_thread_set_priority(second, 3);
    arch_thread_set_priority(arch_thread_self(node), 4);
    arch_yield(node);
    EXPECT_LOG(log, "");
    arch_thread_join(first);
    arch_thread_join(second);
    EXPECT_LOG(log, "bbaa");
}

GRID_TEST(a_busy_high_priority_thread_does_not_starve_other_nodes, 1, 7)
{
    arch_thread_set_priority(arch_thread_self(node), id == 0 ? 100 : -100);
    if (id > 0)
        arch_send(node, 0, 0, NULL, 0);
    for (int from = 1; id == 0 && from < count; from++)
        while (!arch_poll(node, from, 0, NULL))
            continue;
}

NODE_TEST(a_suspended_thread_runs_only_once_resumed)
{
    char log[16] = "";
    arch_thread *born = new_writer(log, 'a', 1, (arch_thread_options){.suspended = true});
    arch_thread *ready = new_writer(log, 'b', 1, (arch_thread_options){0});
    arch_thread_suspend(ready);
    arch_barrier(world);
    arch_yield(node);
    EXPECT_LOG(log, "");
    arch_thread_resume(ready);
    arch_thread_resume(ready);
    arch_thread_join(ready);
    arch_thread_resume(born);
    arch_thread_join(born);
    EXPECT_LOG(log, "ba");
}

static arch_status step_and_suspend(arch_node *node, void *steps)
{
    for (int i = 0; i < 3; i++) {
        ++*(int *)steps;
        arch_thread_suspend(arch_thread_self(node));
    }
    return ARCH_OK;
}

GRID_TEST(a_thread_can_suspend_itself, 1, 3)
{
    int steps = 0;
    arch_thread *thread =
        new_thread(step_and_suspend, &steps, &(arch_thread_options){.priority = 1});
    for (int i = 1; i <= 3; i++) {
        arch_yield(node);
        arch_yield(node);
        EXPECT_EQ(steps, i);
        arch_thread_resume(thread);
    }
    arch_thread_join(thread);
}

static arch_status receive_and_note(arch_node *node, void *done)
{
    arch_receive(node, ARCH_ANY, 0, NULL, 0, NULL);
    *(bool *)done = true;
    return ARCH_OK;
}

GRID_TEST(waiting_and_suspension_are_independent, 1, 3)
{
    bool done = false;
    arch_thread *thread =
        new_thread(receive_and_note, &done, &(arch_thread_options){.priority = 1});
    arch_yield(node);
    arch_thread_resume(thread);
    arch_yield(node);
    EXPECT(!done);
    arch_thread_suspend(thread);
    arch_send(node, id, 0, NULL, 0);
    arch_sleep(node, 0.001);
    EXPECT(!done);
    arch_thread_resume(thread);
    arch_thread_join(thread);
    EXPECT(done);
}

static arch_status answer_late(arch_node *node, UNUSED void *arg)
{
    arch_sleep(node, 0.001);
    arch_send(node, 0, 0, NULL, 0);
    return ARCH_OK;
}

GRID_TEST(a_node_lasts_until_its_last_thread_ends, 1, 3)
{
    if (id == 2)
        new_thread(answer_late, NULL, NULL);
    if (id == 0)
        arch_receive(node, 2, 0, NULL, 0, NULL);
}

static arch_status give_up(UNUSED arch_node *node, UNUSED void *arg)
{
    return ARCH_FAIL(ARCH_EIO, "from a thread");
}

FAILING_TEST(a_thread_that_fails_ends_the_run, 1, 3, ARCH_EIO, "node 2", "from a thread")
{
    if (id == 2)
        new_thread(give_up, NULL, NULL);
}

/* Keeps many values live across switches, in whatever registers the compiler likes. */
static arch_status churn(arch_node *node, void *arg)
{
    double x = *(double *)arg, a = x, b = 2 * x, c = 3 * x, d = 4 * x;
    uint64_t i = (uint64_t)x, j = 2 * i, k = 3 * i, l = 4 * i;
    for (int turn = 0; turn < 10; turn++) {
        if (node)
            arch_yield(node);
        a += b, b += c, c += d, d += 1;
        i += j, j += k, k += l, l += 1;
    }
    *(double *)arg = a + b + c + d + (double)(i + j + k + l);
    return ARCH_OK;
}

GRID_TEST(a_switch_keeps_registers, 1, 3)
{
    double got[2] = {id, id + 10}, want[2] = {id, id + 10};
    arch_thread *threads[] = {new_thread(churn, &got[0], NULL), new_thread(churn, &got[1], NULL)};
    for (int i = 0; i < 2; i++) {
        arch_thread_join(threads[i]);
        churn(NULL, &want[i]);
        EXPECT(got[i] == want[i]);
    }
}

static arch_status use_a_megabyte(UNUSED arch_node *node, UNUSED void *arg)
{
    volatile char frame[1 << 20];
    frame[0] = frame[sizeof frame - 1] = 1;
    EXPECT((uintptr_t)__builtin_frame_address(0) % 16 == 0);
    return ARCH_OK;
}

GRID_TEST(stacks_are_as_large_as_asked, 1, 3)
{
    use_a_megabyte(node, NULL);
    arch_thread_join(new_thread(use_a_megabyte, NULL, &(arch_thread_options){.stack = 2 << 20}));
}

static arch_status count_in_and_wait(arch_node *node, void *live)
{
    ++*(int *)live;
    arch_thread_suspend(arch_thread_self(node));
    --*(int *)live;
    return ARCH_OK;
}

static arch_status hold_many_threads(arch_node *node, UNUSED void *arg)
{
    int count = test_sanitized() ? 200 : 10000, live = 0;
    arch_thread **threads = NEW(arch_thread *, count);
    for (int i = 0; i < count; i++)
        threads[i] = new_thread(count_in_and_wait, &live, &(arch_thread_options){.priority = 1});
    arch_yield(node);
    EXPECT_EQ(live, count);
    for (int i = 0; i < count; i++)
        arch_thread_resume(threads[i]);
    for (int i = 0; i < count; i++)
        arch_thread_join(threads[i]);
    EXPECT_EQ(live, 0);
    return ARCH_OK;
}

TEST_ALONE(a_process_holds_ten_thousand_threads)
{
    test_run_on(1, 1, hold_many_threads, NULL);
}

static arch_status do_nothing(UNUSED arch_node *node, UNUSED void *arg)
{
    return ARCH_OK;
}

static arch_status exhaust_stacks(arch_node *node, UNUSED void *arg)
{
    enum { MOST = 70000 }; /* systems that allow more mappings are not driven to their limit */
    arch_thread **threads = NEW(arch_thread *, MOST);
    int made = 0;
    arch_status status = ARCH_OK;
    while (made < MOST && status == ARCH_OK) {
        status = arch_thread_create(node, do_nothing, NULL, NULL, &threads[made]);
        made += status == ARCH_OK;
    }
    if (made < MOST) {
        EXPECT_STATUS(status, ARCH_ENOMEM, "stack", "max_map_count");
        EXPECT(!threads[made] && made >= 10000);
    }
    for (int i = 0; i < made; i++)
        arch_thread_join(threads[i]);
    arch_thread_join(new_thread(do_nothing, NULL, NULL));
    return ARCH_OK;
}

TEST_ALONE(running_out_of_stacks_is_a_clear_error_that_passes)
{
    if (!test_sanitized())
        test_run_on(1, 1, exhaust_stacks, NULL);
}

typedef struct {
    double seconds, woke;
} sleeper;

static arch_status sleep_and_note(arch_node *node, void *arg)
{
    sleeper *self = arg;
    arch_sleep(node, self->seconds);
    self->woke = arch_time();
    return ARCH_OK;
}

GRID_TEST(sleeping_blocks_one_thread_for_at_least_so_long, 1, 7)
{
    sleeper sleepers[] = {{0.006, 0}, {0, 0}, {0.002, 0}, {0.004, 0}};
    arch_thread *threads[COUNT_OF(sleepers)];
    double start = arch_time();
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        threads[i] = new_thread(sleep_and_note, &sleepers[i], NULL);
    for (size_t i = 0; i < COUNT_OF(sleepers); i++) {
        arch_thread_join(threads[i]);
        EXPECT(sleepers[i].woke - start >= sleepers[i].seconds);
    }
}

static arch_status measure_a_sleep(arch_node *node, UNUSED void *arg)
{
    arch_barrier(arch_world(node));
    clock_t start = clock();
    arch_sleep(node, 0.4);
    double used = (double)(clock() - start) / CLOCKS_PER_SEC;
    EXPECT_MSG(used < 0.1, "sleeping for 0.4 s took %.3f s of CPU time", used);
    return ARCH_OK;
}

/* A spinning worker would use the whole time, so the bound is far from both outcomes. */
TEST(nodes_that_all_sleep_leave_the_cores_idle)
{
    if (!test_sanitized())
        test_run(NULL, measure_a_sleep, NULL);
}
