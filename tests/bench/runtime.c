/* Times one operation of the runtime: runtime OPERATION NODES BYTES. Prints microseconds. */
#include "tests/bench/runtime_timing.h"

#include <arch/arch.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t bytes;

/* Each buffer has a piece of so many bytes for every node. */
typedef struct {
    arch_node *node;
    arch_team *world;
    int id;
    char *in, *out;
    arch_segment *window;
} member;

static void barrier(void *context, long times)
{
    const member *self = context;
    for (long i = 0; i < times; i++)
        arch_barrier(self->world);
}

static void allreduce(void *context, long times)
{
    const member *self = context;
    for (long i = 0; i < times; i++) {
        double one = 1, sum;
        arch_allreduce(self->world, &one, &sum, 1, arch_sum(ARCH_DOUBLE));
    }
}

static void long_allreduce(void *context, long times)
{
    const member *self = context;
    for (long i = 0; i < times; i++)
        arch_allreduce(self->world, self->in, self->out, bytes / sizeof(double),
                       arch_sum(ARCH_DOUBLE));
}

static void alltoall(void *context, long times)
{
    const member *self = context;
    for (long i = 0; i < times; i++)
        arch_alltoall(self->world, self->in, self->out, bytes);
}

static void allgather(void *context, long times)
{
    const member *self = context;
    for (long i = 0; i < times; i++)
        arch_allgather(self->world, self->in, self->out, bytes);
}

static void broadcast(void *context, long times)
{
    const member *self = context;
    for (long i = 0; i < times; i++)
        arch_broadcast(self->world, self->out, bytes, 0);
}

static void ping_pong(void *context, long times)
{
    const member *self = context;
    for (long i = 0; i < 2 * times; i++)
        if (i % 2 == self->id)
            arch_send(self->node, 1 - self->id, 0, self->out, bytes);
        else
            arch_receive(self->node, 1 - self->id, 0, self->out, bytes, NULL);
}

/* In these two, node 1 has gone on to wait in the next collective. */
static void puts_in_a_stream(void *context, long times)
{
    const member *self = context;
    for (long i = 0; self->id == 0 && i < times; i++) {
        arch_put(arch_at(self->window, 1, (size_t)(i % STREAM) * bytes), self->in, bytes);
        if (i % STREAM == STREAM - 1)
            arch_fence(self->node);
    }
}

static void gets_in_turn(void *context, long times)
{
    const member *self = context;
    for (long i = 0; self->id == 0 && i < times; i++)
        arch_get(arch_at(self->window, 1, (size_t)(i % STREAM) * bytes), self->out, bytes);
}

static arch_status yield_often(arch_node *node, void *times)
{
    for (long i = 0; i < *(long *)times; i++)
        arch_yield(node);
    return ARCH_OK;
}

static void switch_threads(void *context, long times)
{
    arch_node *node = ((member *)context)->node;
    long each = times / 2;
    arch_thread *other;
    arch_thread_create(node, yield_often, &each, NULL, &other);
    yield_often(node, &each);
    arch_thread_join(other);
}

static double slowest(void *context, double seconds)
{
    arch_allreduce(((member *)context)->world, &seconds, &seconds, 1, arch_max(ARCH_DOUBLE));
    return seconds;
}

static arch_status measure(arch_node *node, void *chosen)
{
    operation *run = *(operation **)chosen;
    size_t all = (size_t)arch_node_count(node) * bytes;
    member self = {node, arch_world(node), arch_node_id(node), new_buffer(all), new_buffer(all),
                   NULL};
    bool is_one_sided = run == puts_in_a_stream || run == gets_in_turn;
    if (arch_segment_create(node, is_one_sided ? STREAM * bytes : 0, &self.window) != ARCH_OK)
        exit(EXIT_FAILURE);
    double microseconds = time_operation(run, slowest, &self);
    if (self.id == 0)
        arch_print(node, "%.6f", microseconds);
    free(self.in);
    free(self.out);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    static struct {
        const char *name;
        operation *run;
    } operations[] = {
        {"barrier", barrier},       {"allreduce", allreduce},  {"long-allreduce", long_allreduce},
        {"alltoall", alltoall},     {"allgather", allgather},  {"broadcast", broadcast},
        {"ping-pong", ping_pong},   {"put", puts_in_a_stream}, {"get", gets_in_turn},
        {"switch", switch_threads},
    };
    for (size_t i = 0; argc == 4 && i < sizeof operations / sizeof operations[0]; i++)
        if (strcmp(argv[1], operations[i].name) == 0) {
            arch_options options = {.rows = (int)strtol(argv[2], NULL, 10)};
            bytes = strtoul(argv[3], NULL, 10);
            arch_status status = arch_run(&options, measure, &operations[i].run);
            if (status != ARCH_OK)
                fprintf(stderr, "%s\n", arch_error_message());
            return status != ARCH_OK;
        }
    fprintf(stderr, "usage: runtime OPERATION NODES BYTES\n");
    return 2;
}
