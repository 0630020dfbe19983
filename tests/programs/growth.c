/* Jobs whose cost should grow in proportion to their size. "growth" lists them, each with a size
 * that takes some milliseconds. "growth JOB SIZE..." runs each in turn, and prints its seconds and
 * the process's peak of memory in KiB. Every job checks what it receives. */
#include <arch/arch.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define CHECK(holds) ((holds) ? (void)0 : arch_abort(ARCH_EFAIL, "line %d: %s", __LINE__, #holds))
#define NEW(T, count) ((T *)checked(arch_alloc(node, (size_t)(count), sizeof(T))))

typedef void job(arch_node *node, int id, int size);

static void *checked(void *memory)
{
    CHECK(memory);
    return memory;
}

/* Visits 0 to size - 1 in a scattered order. */
static int scattered(int i, int size)
{
    return (int)(i * 2654435761LL % size);
}

/* ---- Messages and requests ---- */

static void send_int(arch_node *node, int to, int tag, int value)
{
    arch_send(node, to, tag, &value, sizeof value);
}

static int receive_int(arch_node *node, int from, int tag)
{
    int value;
    arch_receive(node, from, tag, &value, sizeof value, NULL);
    return value;
}

static void senders(arch_node *node, int id, int size)
{
    for (int i = 0; i < size; i++) {
        if (id)
            send_int(node, 0, 0, i);
        for (int from = 1; !id && from < arch_node_count(node); from++)
            CHECK(receive_int(node, from, 0) == i);
    }
}

static void tags(arch_node *node, int id, int size)
{
    for (int i = 0; i < size; i++)
        if (id)
            send_int(node, 0, i, i);
        else
            CHECK(receive_int(node, 1, size - 1 - i) == size - 1 - i);
}

/* Node 1's messages lie in the way of node 2's, which are taken by all kinds of pattern. */
static void wildcards(arch_node *node, int id, int size)
{
    for (int sender = 1; sender <= 2; sender++) {
        for (int i = 0; id == sender && i < size; i++)
            send_int(node, 0, sender == 1 ? size : i, i);
        arch_barrier(arch_world(node));
    }
    for (int i = 0; !id && i < size; i++)
        CHECK(receive_int(node, i % 3 ? 2 : ARCH_ANY, i % 3 == 1 ? ARCH_ANY : i) == i);
}

static void receive_posted(arch_node *node, int id, int size, int request_count)
{
    int *got = NEW(int, size);
    arch_request *requests = NEW(arch_request, request_count);
    for (int i = 0; !id && i < size; i++)
        arch_receive_start(node, i % 2 ? 1 : ARCH_ANY, i, &got[i], sizeof(int), NULL,
                           &requests[i % request_count]);
    arch_barrier(arch_world(node));
    for (int i = size - 1; id && i >= 0; i--)
        send_int(node, 0, i, i);
    for (int i = 0; !id && i < size; i++) {
        arch_wait(node, &requests[i % request_count]);
        CHECK(got[i] == i);
    }
}

static void posted(arch_node *node, int id, int size)
{
    receive_posted(node, id, size, 1);
}

static void requests(arch_node *node, int id, int size)
{
    receive_posted(node, id, size, size);
}

static void segments(arch_node *node, int id, int size)
{
    struct transfer {
        arch_segment *segment;
        arch_request request;
        int got;
    } *all = NEW(struct transfer, size);
    for (int i = 0; i < size; i++) {
        CHECK(arch_segment_create(node, sizeof i, &all[i].segment) == ARCH_OK);
        *(int *)arch_segment_local(all[i].segment) = i;
    }
    arch_barrier(arch_world(node));
    for (struct transfer *t = all; t < all + size; t++)
        arch_get_start(arch_at(t->segment, 1 - id, 0), &t->got, sizeof t->got, &t->request);
    for (int i = 0; i < size; i++) {
        arch_wait(node, &all[i].request);
        CHECK(all[i].got == i);
        arch_segment_destroy(all[i].segment);
    }
}

/* Messages go from every other node to node 0, which takes them node by node. */
static void flood(arch_node *node, int id, int size)
{
    int others = arch_node_count(node) - 1, message[250] = {0};
    for (int i = 0; i < (id ? size : others * size); i++) {
        message[0] = i;
        if (id)
            arch_send(node, 0, 0, message, sizeof message);
        else
            arch_receive(node, 1 + i / size, 0, message, sizeof message, NULL);
        CHECK(message[0] == i % size);
    }
}

/* ---- Channels ---- */

static arch_channel *open_channel(arch_node *node, int id, int tag)
{
    arch_channel *channel;
    CHECK(arch_channel_open(node, 1 - id, tag, ARCH_ELEMENT(int), &channel) == ARCH_OK);
    return channel;
}

static void pass(arch_channel *channel, bool sends, int value)
{
    int got = value;
    CHECK((sends ? arch_channel_send(channel, &value, 1)
                 : arch_channel_receive(channel, &got, 1)) == ARCH_OK);
    CHECK(got == value);
}

static arch_channel **open_channels(arch_node *node, int id, int size)
{
    arch_channel **all = NEW(arch_channel *, size);
    for (int i = 0; i < size; i++)
        all[i] = open_channel(node, id, i);
    return all;
}

static void channels(arch_node *node, int id, int size)
{
    arch_channel **all = open_channels(node, id, size);
    for (int i = 0; i < size; i++)
        pass(all[i], id, i);
    for (int i = 0; i < size; i++)
        arch_channel_destroy(all[i]);
}

static void fresh(arch_node *node, int id, int size)
{
    for (int i = 0; i < size; i++) {
        arch_channel *channel = open_channel(node, id, i);
        pass(channel, id, i);
        arch_channel_destroy(channel);
    }
}

static void alt(arch_node *node, int id, int size)
{
    arch_channel **all = open_channels(node, id, size);
    for (int i = 0; i < size; i++) {
        int turn = scattered(i, size);
        CHECK(id || arch_alt(node, all, NULL, (size_t)size, ARCH_FOREVER) == turn);
        pass(all[turn], id, i);
        if (id)
            arch_channel_close(all[turn]);
    }
    CHECK(id || arch_alt(node, all, NULL, (size_t)size, ARCH_FOREVER) == ARCH_ALL_CLOSED);
}

/* ---- Threads ---- */

typedef struct {
    arch_thread *thread;
    int index, size;
    void *shared;
} task;

static task *start_tasks(arch_node *node, arch_body *body, int size, void *shared, bool ranked)
{
    task *all = NEW(task, size);
    for (int i = 0; i < size; i++) {
        arch_thread_options options = {.stack = 64 << 10, .priority = ranked * scattered(i, size)};
        all[i] = (task){.index = i, size, shared};
        CHECK(arch_thread_create(node, body, &all[i], &options, &all[i].thread) == ARCH_OK);
    }
    return all;
}

static void join_tasks(task *all)
{
    for (int i = 0; i < all->size; i++)
        arch_thread_join(all[i].thread);
}

static arch_status offer(arch_node *node, void *arg)
{
    const task *self = arg;
    (void)node;
    pass(((arch_channel **)self->shared)[self->index], true, self->index);
    return ARCH_OK;
}

static void clients(arch_node *node, int id, int size)
{
    arch_channel **all = open_channels(node, id, size);
    if (id)
        join_tasks(start_tasks(node, offer, size, all, false));
    for (int i = 0; !id && i < size; i++) {
        int ready = arch_alt(node, all, NULL, (size_t)size, ARCH_FOREVER);
        pass(all[ready], false, ready);
    }
}

static arch_status await_own_tag(arch_node *node, void *arg)
{
    int tag = ((task *)arg)->index, got;
    arch_request request = {0};
    if (tag % 2)
        arch_probe(node, 1, tag, NULL);
    arch_receive_start(node, 1, tag, &got, sizeof got, NULL, &request);
    arch_wait(node, &request);
    CHECK(got == tag);
    return ARCH_OK;
}

static void threads(arch_node *node, int id, int size)
{
    task *all = id ? NULL : start_tasks(node, await_own_tag, size, NULL, false);
    arch_yield(node);
    arch_barrier(arch_world(node));
    for (int i = size - 1; id && i >= 0; i--)
        send_int(node, 0, i, i);
    if (all)
        join_tasks(all);
}

static arch_status take_turn(arch_node *node, void *arg)
{
    task *self = arg;
    int *turns = self->shared;
    arch_yield(node);
    CHECK(arch_thread_priority(self->thread) == self->size - ++*turns);
    return ARCH_OK;
}

static void priorities(arch_node *node, int id, int size)
{
    int turns = 0;
    if (!id)
        join_tasks(start_tasks(node, take_turn, size, &turns, true));
}

static arch_status wait_with_timeout(arch_node *node, void *arg)
{
    const task *self = arg;
    arch_channel **own = (arch_channel **)self->shared + self->index;
    CHECK(arch_alt(node, own, NULL, 1, 1e6 + scattered(self->index, self->size)) == 0);
    pass(*own, false, self->index);
    return ARCH_OK;
}

static void timers(arch_node *node, int id, int size)
{
    arch_channel **all = open_channels(node, id, size);
    if (!id)
        join_tasks(start_tasks(node, wait_with_timeout, size, all, false));
    for (int i = 0; id && i < size; i++)
        pass(all[i], true, i);
}

static void locals(arch_node *node, int id, int size)
{
    const char *keys = NEW(char, size);
    for (int i = 0; !id && i < 2 * size; i++)
        CHECK((*(int *)arch_local(node, &keys[i % size], sizeof(int)))++ == i / size);
}

/* ---- Teams ---- */

static void teams(arch_node *node, int id, int size)
{
    arch_team **all = NEW(arch_team *, size);
    for (int i = 0; i < size; i++)
        CHECK(arch_team_split(arch_world(node), 0, -id, &all[i]) == ARCH_OK);
    for (int i = 0; i < size; i++) {
        CHECK(arch_team_index(all[i]) == 1 - id);
        arch_team_destroy(all[i]);
    }
}

static void split(arch_node *node, int id, int size)
{
    arch_team *half;
    CHECK(arch_team_split(arch_world(node), id % 2, -id, &half) == ARCH_OK);
    CHECK(arch_team_index(half) == (size - 1 - id) / 2);
    arch_team_destroy(half);
}

static void standing(arch_node *node, int id, int size)
{
    CHECK(arch_team_size(arch_world(node)) == size);
    CHECK(arch_team_size(arch_row_team(node)) * arch_team_size(arch_column_team(node)) == size);
    arch_team *local = arch_local_team(node);
    CHECK(arch_team_member(local, arch_team_index(local)) == id);
}

static void printing(arch_node *node, int id, int size)
{
    (void)id, (void)size;
    arch_print_ordered(arch_world(node), "%s", "");
}

/* ---- The program ---- */

enum { AS_SIZE = 0 };

static const struct {
    const char *name;
    job *run;
    int nodes, size;
    const char *title;
} jobs[] = {
    {"senders", senders, 32, 200, "messages from each of 31 senders, taken in turn"},
    {"tags", tags, 2, 5000, "tags in reverse order"},
    {"wildcards", wildcards, 3, 3000, "wildcards and exact matches, behind a backlog"},
    {"posted", posted, 2, 3000, "posted receives on one request"},
    {"requests", requests, 2, 3000, "posted receives with a request each"},
    {"segments", segments, 2, 2000, "segments with a transfer open on each"},
    {"flood", flood, 32, 1000, "kB from each of 31 senders that outrun node 0"},
    {"channels", channels, 2, 1000, "open channels"},
    {"fresh", fresh, 2, 3000, "channels one at a time, each with a fresh tag"},
    {"alt", alt, 2, 1000, "channels in arch_alt, one ready at a time"},
    {"clients", clients, 2, 1000, "channels in arch_alt, all ready"},
    {"threads", threads, 2, 1000, "threads that each wait for a tag"},
    {"priorities", priorities, 2, 1000, "threads of different priorities"},
    {"timers", timers, 2, 1000, "threads with a timeout"},
    {"locals", locals, 2, 3000, "keys of arch_local"},
    {"teams", teams, 2, 2000, "teams"},
    {"split", split, AS_SIZE, 1600, "nodes in one arch_team_split"},
    {"standing", standing, AS_SIZE, 1600, "nodes that ask for the standing teams"},
    {"printing", printing, AS_SIZE, 1600, "nodes in one arch_print_ordered"},
};
enum { JOBS = sizeof jobs / sizeof *jobs };

typedef struct {
    job *run;
    int size;
} order;

static arch_status body(arch_node *node, void *arg)
{
    const order *chosen = arg;
    chosen->run(node, arch_node_id(node), chosen->size);
    return ARCH_OK;
}

static bool measure(const char *name, int size)
{
    int j = 0;
    while (j < JOBS && strcmp(jobs[j].name, name) != 0)
        j++;
    if (j == JOBS || size < 1) {
        fprintf(stderr, "growth: there is no job %s of size %d\n", name, size);
        return false;
    }
    arch_options options = {.rows = jobs[j].nodes ? jobs[j].nodes : size, .stack = 128 << 10};
    double start = arch_time();
    if (arch_run(&options, body, &(order){jobs[j].run, size}) != ARCH_OK) {
        fprintf(stderr, "growth: %s: %s\n", name, arch_error_message());
        return false;
    }
    double seconds = arch_time() - start;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (arch_hosts_node_zero())
        printf("%.6f %ld\n", seconds, usage.ru_maxrss);
    return true;
}

int main(int argc, char **argv)
{
    for (int j = 0; argc == 1 && j < JOBS; j++)
        printf("%s %d %s\n", jobs[j].name, jobs[j].size, jobs[j].title);
    for (int i = 1; i < argc; i += 2)
        if (!measure(argv[i], i + 1 < argc ? (int)strtol(argv[i + 1], NULL, 10) : 0))
            return 1;
    return 0;
}
