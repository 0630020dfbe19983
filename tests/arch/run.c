/* Starting runs: the grid, the workers, the settings, and what a run leaves behind. */
#include "tests/arch/machines.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

NODE_TEST(every_node_runs_once)
{
    EXPECT(arch_self() == node);
    EXPECT_EQ(total(1), count);
    EXPECT_EQ(total((int64_t)id * id), (int64_t)(count - 1) * count * (2 * count - 1) / 6);
}

NODE_TEST(nodes_are_numbered_by_rows)
{
    int columns = arch_grid_columns(node);
    EXPECT_EQ(arch_grid_rows(node) * columns, count);
    EXPECT_EQ(arch_node_row(node), id / columns);
    EXPECT_EQ(arch_node_column(node), id % columns);
}

GRID_TEST(neighbours_end_at_the_edge_or_wrap, 3, 5)
{
    for (int down = -7; down <= 7; down++)
        for (int right = -11; right <= 11; right++) {
            int row = id / 5 + down, column = id % 5 + right;
            bool inside = row >= 0 && row < 3 && column >= 0 && column < 5;
            EXPECT_EQ(arch_node_neighbor(node, down, right, false),
                      inside ? row * 5 + column : ARCH_NONE);
            EXPECT_EQ(arch_node_neighbor(node, down, right, true),
                      (row + 9) % 3 * 5 + (column + 15) % 5);
        }
}

NODE_TEST(a_node_stays_on_its_worker)
{
    /* Through a pointer, since the compiler may assume that pthread_self never changes. */
    pthread_t (*volatile self)(void) = pthread_self;
    pthread_t first = self();
    EXPECT(arch_node_worker(node) >= 0 && arch_node_worker(node) < arch_worker_count(node));
    EXPECT(arch_worker_count(node) <= count);
    for (int i = 0; i < 3; i++) {
        arch_barrier(world);
        EXPECT(pthread_equal(self(), first));
    }
}

static arch_status do_nothing(UNUSED arch_node *node, UNUSED void *arg)
{
    return ARCH_OK;
}

/* The options in force, and the number of workers. */
static arch_status copy_options(arch_node *node, void *arg)
{
    arch_options *options = arg;
    if (arch_node_id(node) == 0) {
        *options = *arch_node_options(node);
        options->workers = arch_worker_count(node);
    }
    return ARCH_OK;
}

static arch_options in_force(arch_options asked)
{
    arch_options options = {0};
    ASSERT_OK(arch_run(&asked, copy_options, &options));
    return options;
}

TEST_ALONE(the_default_is_four_by_eight_with_large_stacks)
{
    unsetenv("ARCH_GRID");
    arch_options options = {0};
    ASSERT_OK(arch_run(NULL, copy_options, &options));
    ck_assert(options.rows == 4 && options.columns == 8);
    ck_assert_uint_eq(options.stack, 8 << 20);
    ck_assert_int_eq(in_force((arch_options){.rows = 3}).columns, 1);
    ck_assert_int_eq(in_force((arch_options){.columns = 3}).rows, 1);
}

TEST_ALONE(options_win_over_the_environment)
{
    setenv("ARCH_GRID", "3x5", 1);
    setenv("ARCH_WORKERS", "7", 1);
    setenv("ARCH_PRIVATE", "1", 1);
    setenv("ARCH_STACK", "1048576", 1);
    setenv("ARCH_SHUFFLE", "12", 1);
    arch_options got = in_force((arch_options){0});
    ck_assert(got.rows == 3 && got.columns == 5 && got.workers == 7);
    ck_assert(got.private_memory == ARCH_ON && got.stack == 1 << 20 && got.shuffle == 12);

    got = in_force((arch_options){
        .rows = 2, .columns = 2, .workers = 3, .private_memory = ARCH_OFF, .stack = 2 << 20});
    ck_assert(got.rows == 2 && got.columns == 2 && got.workers == 3);
    ck_assert(got.private_memory == ARCH_OFF && got.stack == 2 << 20);
}

static const char *const bad_settings[][2] = {
    {"ARCH_GRID", "4x"},          {"ARCH_GRID", "0x8"},
    {"ARCH_GRID", "-4x8"},        {"ARCH_GRID", "4x8x2"},
    {"ARCH_GRID", "65536x65536"}, {"ARCH_GRID", "4294967300x1"},
    {"ARCH_WORKERS", "many"},     {"ARCH_WORKERS", "-1"},
    {"ARCH_WORKERS", "2.5"},      {"ARCH_STACK", "large"},
    {"ARCH_STACK", "-1"},         {"ARCH_STACK", "99999999999999999999999"},
    {"ARCH_PRIVATE", "maybe"},    {"ARCH_STATS", "2x"},
    {"ARCH_TRAP", "perhaps"},     {"ARCH_SHUFFLE", "often"},
    {"ARCH_RANK_TIMEOUT", "1m"},  {"ARCH_NETWORK", "tcp"},
};

TEST_ALONE_OVER(a_bad_setting_is_named, COUNT_OF(bad_settings))
{
    const char *name = bad_settings[_i][0], *value = bad_settings[_i][1];
    setenv(name, value, 1);
    ASSERT_STATUS(arch_run(NULL, do_nothing, NULL), ARCH_EINVAL, name, value);
}

TEST(bad_options_are_refused)
{
    ASSERT_STATUS(arch_run(TEST_GRID(-3, 2), do_nothing, NULL), ARCH_EINVAL, "-3");
    ASSERT_STATUS(arch_run(TEST_GRID(65536, 65536), do_nothing, NULL), ARCH_EINVAL, "65536");
    ASSERT_STATUS(arch_run(&(arch_options){.workers = -2}, do_nothing, NULL), ARCH_EINVAL, "-2");
    ASSERT_STATUS(arch_run(NULL, NULL, NULL), ARCH_EINVAL, "body");
}

TEST(a_stack_that_cannot_be_had_is_an_error)
{
    ck_assert(arch_run(&(arch_options){.stack = SIZE_MAX - 1}, do_nothing, NULL) != ARCH_OK);
    ck_assert(strstr(arch_error_message(), "stack"));
}

TEST(grids_are_parsed)
{
    arch_options options = {0};
    ASSERT_OK(arch_grid_parse("3x5", &options));
    ck_assert(options.rows == 3 && options.columns == 5);
    ASSERT_OK(arch_grid_parse("auto", &options));
    ck_assert(options.rows == ARCH_AUTO && options.columns == ARCH_AUTO);
    ASSERT_STATUS(arch_grid_parse("3 by 5", &options), ARCH_EINVAL, "3 by 5");
    ASSERT_STATUS(arch_grid_parse("", &options), ARCH_EINVAL, NULL);
}

TEST_ALONE(workers_follow_the_affinity_mask_and_never_exceed_the_nodes)
{
    unsetenv("ARCH_WORKERS");
    ck_assert_int_eq(in_force((arch_options){.rows = 3, .workers = 9}).workers, 3);
    arch_options automatic = in_force((arch_options){.rows = ARCH_AUTO, .columns = ARCH_AUTO});
    ck_assert_int_eq(automatic.rows * automatic.columns, automatic.workers);

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(in_force((arch_options){0}).workers, 1);
}

static int reversed(int node, int count)
{
    return count - 1 - node;
}

static int all_on_one(UNUSED int node, UNUSED int count)
{
    return 0;
}

static int past_the_end(int node, UNUSED int count)
{
    return node + 1;
}

static arch_status check_reversal(arch_node *node, void *hosted)
{
    int id = arch_node_id(node);
    for (int other = 0; other < 6; other++)
        EXPECT_EQ(arch_node_place(node, other), 5 - other);
    if (arch_rank_count() == 1)
        EXPECT_EQ(arch_node_worker(node), id < 3 ? 1 : 0);
    if (id == 0)
        *(bool *)hosted = true;
    return ARCH_OK;
}

TEST(a_mapping_decides_where_nodes_live)
{
    bool hosted = false;
    test_run((&(arch_options){.rows = 6, .workers = 2, .mapping = reversed}), check_reversal,
             &hosted);
    ck_assert(hosted == arch_hosts_node_zero());
    test_run_fails(&(arch_options){.mapping = all_on_one}, do_nothing, NULL, ARCH_EINVAL,
                   "mapping");
    test_run_fails(&(arch_options){.mapping = past_the_end}, do_nothing, NULL, ARCH_EINVAL,
                   "mapping");
}

static arch_status note_node_zero(arch_node *node, void *hosted)
{
    if (arch_node_id(node) == 0)
        *(bool *)hosted = true;
    return ARCH_OK;
}

TEST(a_process_knows_whether_it_hosts_node_zero)
{
    bool hosted = false;
    test_run(NULL, note_node_zero, &hosted);
    ck_assert(hosted == arch_hosts_node_zero());
    ck_assert_ptr_null(arch_self());
}

FAILING_TEST(a_run_cannot_start_inside_another, 1, 3, ARCH_EMISUSE, "inside")
{
    arch_run(NULL, do_nothing, NULL);
}

static arch_status sleep_for_ever(arch_node *node, UNUSED void *arg)
{
    arch_sleep(node, 1e6);
    return ARCH_OK;
}

/* Takes one of everything and frees none of it; fails while it is all in use if arg says so. */
static arch_status litter(arch_node *node, void *arg)
{
    int id = arch_node_id(node), next = (id + 1) % arch_node_count(node);
    arch_team *team;
    arch_channel *channel;
    arch_array *array;
    NEW(char, 10000);
    arch_local(node, &bad_settings, 1000);
    arch_scratch(node, 10000);
    arch_put(arch_at(new_segment(10000), next, 0), &id, sizeof id);
    arch_send(node, next, 0, &id, sizeof id);
    EXPECT_OK(arch_team_split(arch_world(node), id % 2, 0, &team));
    EXPECT_OK(arch_channel_create(node, ARCH_ELEMENT(int), &channel));
    EXPECT_OK(arch_channel_open(node, next, 0, ARCH_ELEMENT(int), &channel));
    EXPECT_OK(arch_array_create(node, 8, 1, 1, (size_t[]){1000}, &array));
    new_thread(*(bool *)arg ? sleep_for_ever : do_nothing, NULL, NULL);
    arch_barrier(team);
    return *(bool *)arg && id == 3 ? ARCH_FAIL(ARCH_EIO, "on purpose") : ARCH_OK;
}

static long count_lines(const char *path)
{
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    long lines = 0;
    for (int c; (c = getc(file)) != EOF;)
        lines += c == '\n';
    fclose(file);
    return lines;
}

/* Under AddressSanitizer the leak check at exit is the judge instead. */
TEST_OVER(repeated_runs_leave_nothing_behind, 2)
{
    bool fail = _i;
    long mappings = 0, heap = 0;
    for (int run = 0; run < 25; run++) {
        if (run == 5) {
            mappings = count_lines("/proc/self/maps");
            heap = (long)mallinfo2().uordblks;
        }
        test_run_fails(TEST_GRID(2, 4), litter, &fail, fail ? ARCH_EIO : ARCH_OK, NULL);
    }
    if (!test_sanitized() && arch_rank_count() == 1) {
        ck_assert_int_le(count_lines("/proc/self/maps"), mappings + 8);
        ck_assert_int_le((long)mallinfo2().uordblks, heap + 50000);
    }
}

static arch_status sum_then_fail(arch_node *node, void *arg)
{
    int name = *(int *)arg;
    for (int i = 0; i < 20; i++)
        EXPECT_EQ(total(name), name * arch_node_count(node));
    return arch_node_id(node) == 1 ? ARCH_FAIL(ARCH_EIO, "run %d", name) : ARCH_OK;
}

static void *run_repeatedly(void *arg)
{
    int name = *(int *)arg;
    char cause[32];
    snprintf(cause, sizeof cause, "run %d", name);
    for (int i = 0; i < 10; i++)
        if (arch_run(TEST_GRID(name, 3), sum_then_fail, arg) != ARCH_EIO ||
            strcmp(arch_error_cause(), cause) != 0)
            return NULL;
    return arg;
}

TEST_ALONE(two_threads_run_at_once_and_keep_their_own_errors)
{
    int names[] = {1, 2};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_repeatedly, &names[i]), 0);
    for (int i = 0; i < 2; i++) {
        void *result;
        pthread_join(threads[i], &result);
        ck_assert_ptr_eq(result, &names[i]);
    }
}

static atomic_int calls;

static void count_call(void)
{
    for (double until = arch_time() + 0.002; arch_time() < until;)
        sched_yield();
    calls++;
}

NODE_TEST(once_means_once_and_finished)
{
    static arch_once_flag flag;
    arch_once(&flag, count_call);
    EXPECT_EQ(calls, 1);
}

static int mirrored_off_rank_zero(int node, int count)
{
    return arch_hosts_node_zero() || node == 0 ? node : count - node;
}

static arch_status pass_to_the_right(arch_node *node, UNUSED void *arg)
{
    arch_send(node, arch_node_neighbor(node, 0, 1, true), 0, NULL, 0);
    arch_receive(node, ARCH_ANY, 0, NULL, 0, NULL);
    return ARCH_OK;
}

TEST(ranks_must_agree_on_the_mapping)
{
    arch_options options = {.columns = 6, .mapping = mirrored_off_rank_zero};
    if (arch_rank_count() > 1)
        test_run_fails(&options, pass_to_the_right, NULL, ARCH_EINVAL, "mapping", "every rank");
    options.mapping = NULL;
    test_run(&options, pass_to_the_right, NULL);
}
