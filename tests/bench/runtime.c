/* Times one operation of the runtime: runtime OPERATION NODES. Prints microseconds. */
#include "tests/bench/runtime_timing.h"

#include <arch/arch.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void barrier(void *node, long times)
{
    arch_team *world = arch_world(node);
    for (long i = 0; i < times; i++)
        arch_barrier(world);
}

static void allreduce(void *node, long times)
{
    arch_team *world = arch_world(node);
    for (long i = 0; i < times; i++) {
        double one = 1, sum;
        arch_allreduce(world, &one, &sum, 1, arch_sum(ARCH_DOUBLE));
    }
}

static void ping_pong(void *node, long times)
{
    int id = arch_node_id(node);
    double ball = 0;
    for (long i = 0; i < 2 * times; i++)
        if (i % 2 == id)
            arch_send(node, 1 - id, 0, &ball, sizeof ball);
        else
            arch_receive(node, 1 - id, 0, &ball, sizeof ball, NULL);
}

static arch_status yield_often(arch_node *node, void *times)
{
    for (long i = 0; i < *(long *)times; i++)
        arch_yield(node);
    return ARCH_OK;
}

static void switch_threads(void *node, long times)
{
    long each = times / 2;
    arch_thread *other;
    arch_thread_create(node, yield_often, &each, NULL, &other);
    yield_often(node, &each);
    arch_thread_join(other);
}

static double slowest(void *node, double seconds)
{
    arch_allreduce(arch_world(node), &seconds, &seconds, 1, arch_max(ARCH_DOUBLE));
    return seconds;
}

static arch_status measure(arch_node *node, void *chosen)
{
    double microseconds = time_operation(*(operation **)chosen, slowest, node);
    if (arch_node_id(node) == 0)
        arch_print(node, "%.6f", microseconds);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"barrier", "allreduce", "ping-pong", "switch"};
    static operation *operations[] = {barrier, allreduce, ping_pong, switch_threads};
    for (size_t i = 0; argc == 3 && i < sizeof names / sizeof names[0]; i++)
        if (strcmp(argv[1], names[i]) == 0) {
            arch_options options = {.rows = (int)strtol(argv[2], NULL, 10)};
            arch_status status = arch_run(&options, measure, &operations[i]);
            if (status != ARCH_OK)
                fprintf(stderr, "%s\n", arch_error_message());
            return status != ARCH_OK;
        }
    fprintf(stderr, "usage: runtime barrier|allreduce|ping-pong|switch NODES\n");
    return 2;
}
