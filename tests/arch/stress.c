/* Random programs under random schedules. All nodes draw the same steps from one seed, and check
 * each step's result; nothing but the steps themselves keeps them together. */
#include "tests/arch/machines.h"

typedef struct {
    arch_node *node;
    arch_team *world;
    int id, count, step;
    int to, from; /* this step's partners, a rotation of the nodes */
    arch_segment *slots, *signals;
} walk;

static int64_t stamp(const walk *w, int node)
{
    return (int64_t)w->step * ARCH_MAX_NODES + node;
}

/* Each step has a slot of its own on every node. */
static arch_address slot(const walk *w, int owner)
{
    return arch_at(w->slots, owner, (size_t)w->step * sizeof(int64_t));
}

static int64_t own_slot(const walk *w)
{
    return ((const int64_t *)arch_segment_local(w->slots))[w->step];
}

static void put_then_split_barrier(walk *w)
{
    arch_put(slot(w, w->to), &(int64_t){stamp(w, w->id)}, sizeof(int64_t));
    arch_barrier_arrive(w->world);
    arch_yield(w->node);
    arch_barrier_wait(w->world);
    EXPECT_EQ(own_slot(w), stamp(w, w->from));
}

static void put_then_message(walk *w)
{
    int64_t sent = stamp(w, w->id), got;
    arch_request request = {0};
    arch_put(slot(w, w->from), &sent, sizeof sent);
    arch_send(w->node, w->to, 0, &sent, sizeof sent);
    arch_receive(w->node, w->from, 0, &got, sizeof got, NULL);
    EXPECT_EQ(got, stamp(w, w->from));
    int its_target = (2 * w->from - w->id + w->count) % w->count;
    arch_get_start(slot(w, its_target), &got, sizeof got, &request);
    arch_wait(w->node, &request);
    EXPECT_EQ(got, stamp(w, w->from));
}

static void put_with_signal(walk *w)
{
    size_t counter = (size_t)w->step * sizeof(int64_t);
    arch_put_signal(slot(w, w->to), &(int64_t){stamp(w, w->id)}, sizeof(int64_t),
                    arch_at(w->signals, w->to, counter));
    arch_signal_wait(arch_at(w->signals, w->id, counter), 1);
    EXPECT_EQ(own_slot(w), stamp(w, w->from));
}

static void draw_tickets(walk *w)
{
    int64_t ticket = arch_fetch_add(slot(w, w->step % w->count), 1);
    EXPECT_EQ(total(ticket), (int64_t)w->count * (w->count - 1) / 2);
}

static void reduce_rows_then_columns(walk *w)
{
    int64_t most = stamp(w, w->id);
    arch_allreduce(arch_row_team(w->node), &most, &most, 1, arch_max(ARCH_INT64));
    arch_allreduce(arch_column_team(w->node), &most, &most, 1, arch_max(ARCH_INT64));
    EXPECT_EQ(most, stamp(w, w->count - 1));
}

static void broadcast_in_a_new_team(walk *w)
{
    arch_team *team;
    int64_t value = stamp(w, w->id);
    EXPECT_OK(arch_team_split(w->world, w->to % 3, w->from, &team));
    if (w->step % 2)
        EXPECT_OK(arch_team_use(team, ARCH_ALGORITHM_SPANNING_TREE));
    arch_broadcast(team, &value, sizeof value, 0);
    EXPECT_EQ(value, stamp(w, arch_team_member(team, 0)));
    arch_team_destroy(team);
}

static void use_a_new_segment(walk *w)
{
    arch_segment *segment = new_segment(sizeof(int64_t));
    arch_accumulate(arch_at(segment, w->to, 0), &(int64_t){5}, 1, ARCH_INT64);
    EXPECT_EQ(arch_fetch_add(arch_at(segment, w->to, 0), 1), 5);
    arch_put(arch_at(segment, w->to, 0), &(int64_t){0}, sizeof(int64_t));
    arch_segment_destroy(segment);
}

static arch_status send_own_number(arch_node *node, void *channel)
{
    int id = arch_node_id(node);
    return arch_channel_send(channel, &id, 1);
}

static void meet_on_new_channels(walk *w)
{
    arch_channel *out, *in;
    int got;
    if (w->to == w->id)
        return;
    EXPECT_OK(arch_channel_open(w->node, w->to, w->id, ARCH_ELEMENT(int), &out));
    EXPECT_OK(arch_channel_open(w->node, w->from, w->from, ARCH_ELEMENT(int), &in));
    arch_thread *sender = new_thread(send_own_number, out, NULL);
    while (arch_alt(w->node, &in, NULL, 1, w->step % 2 ? 1e-4 : ARCH_FOREVER) == ARCH_TIMED_OUT)
        continue;
    EXPECT_OK(arch_channel_receive(in, &got, 1));
    EXPECT_EQ(got, w->from);
    arch_thread_join(sender);
    arch_channel_destroy(out);
    arch_channel_destroy(in);
}

static void dawdle(walk *w)
{
    if (w->to % 5 == 0)
        arch_sleep(w->node, 1e-4);
}

typedef struct {
    uint64_t seed;
    int steps;
    bool deadlock; /* at the end */
} plan;

static arch_status take_random_steps(arch_node *node, void *arg)
{
    static void (*const steps[])(walk *) = {
        put_then_split_barrier,   put_then_message,        put_with_signal,
        reduce_rows_then_columns, broadcast_in_a_new_team, draw_tickets,
        use_a_new_segment,        meet_on_new_channels,    dawdle};
    const plan *p = arg;
    test_random random = {p->seed};
    walk w = {.node = node,
              .world = arch_world(node),
              .id = arch_node_id(node),
              .count = arch_node_count(node)};
    w.slots = new_segment((size_t)p->steps * sizeof(int64_t));
    w.signals = new_segment((size_t)p->steps * sizeof(int64_t));
    for (; w.step < p->steps; w.step++) {
        int distance = (int)test_random_below(&random, (size_t)w.count);
        w.to = (w.id + distance) % w.count;
        w.from = (w.id + w.count - distance) % w.count;
        steps[test_random_below(&random, COUNT_OF(steps))](&w);
    }
    if (p->deadlock)
        arch_receive(node, ARCH_ANY, 4321, NULL, 0, NULL);
    return ARCH_OK;
}

static uint64_t nth_seed(uint64_t nth)
{
    return 1000 * test_seed() + nth;
}

static const struct {
    int rows, columns, workers, steps;
} machines[] = {{1, 1, 1, 100}, {1, 2, 2, 100},  {1, 7, 3, 100}, {4, 8, 2, 100},
                {4, 8, 7, 40},  {8, 12, 96, 12}, {32, 32, 2, 12}};

TEST_OVER(random_programs_survive_shuffled_schedules, COUNT_OF(machines))
{
    for (uint64_t seed = nth_seed(1); seed <= nth_seed(test_full() ? 40 : 2); seed++) {
        plan p = {.seed = 100 * seed + (uint64_t)_i, .steps = machines[_i].steps};
        arch_options options = {.rows = machines[_i].rows,
                                .columns = machines[_i].columns,
                                .workers = machines[_i].workers,
                                .private_memory = seed % 2 ? ARCH_DEFAULT : ARCH_ON,
                                .shuffle = seed};
        test_run(&options, take_random_steps, &p);
    }
}

TEST(a_deadlock_after_any_history_is_found)
{
    for (uint64_t seed = nth_seed(1); seed <= nth_seed(test_full() ? 200 : 6); seed++) {
        plan p = {.seed = seed, .steps = 10, .deadlock = true};
        arch_options options = {.rows = 2, .columns = 3, .workers = 3, .shuffle = seed};
        test_run_fails(&options, take_random_steps, &p, ARCH_EDEADLOCK, "4321");
    }
}

static arch_status log_turns(arch_node *node, void *hash)
{
    for (int turn = 0; turn < 10; turn++) {
        *(uint64_t *)hash = *(uint64_t *)hash * 31 + (uint64_t)arch_node_id(node);
        arch_yield(node);
    }
    return ARCH_OK;
}

static uint64_t schedule_of(uint64_t seed)
{
    uint64_t hash = 0;
    test_run((&(arch_options){.workers = 1, .shuffle = seed}), log_turns, &hash);
    return hash;
}

TEST_ALONE(the_seed_decides_the_schedule)
{
    ck_assert(schedule_of(1) == schedule_of(1));
    ck_assert(schedule_of(1) != schedule_of(2));
    ck_assert(schedule_of(1) != schedule_of(0));
}
