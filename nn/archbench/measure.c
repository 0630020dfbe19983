/* The tests, and their timing: as in the paper, the median of five means, taken on node 0. */
#include "nn/archbench/archbench_impl.h"

#include <stdio.h>

enum { BATCHES = 5 };

static void echo_round(arch_node *node, const bench_case *what, float *data, float *result)
{
    int far = (1 << what->dimension) - 1;
    if (arch_node_id(node) == 0) {
        arch_send(node, far, 0, data, what->bytes);
        arch_receive(node, far, 0, result, what->bytes, NULL);
    } else if (arch_node_id(node) == far) {
        arch_receive(node, 0, 0, result, what->bytes, NULL);
        arch_send(node, 0, 0, result, what->bytes);
    }
}

/* The farthest node acknowledges, so that one broadcast cannot overlap the next. */
static void broadcast_round(arch_node *node, const bench_case *what, float *data, float *result)
{
    const arch_algorithm algorithms[] = {ARCH_ALGORITHM_HIERARCHICAL, ARCH_ALGORITHM_SPANNING_TREE,
                                         ARCH_ALGORITHM_SEQUENTIAL};
    int far = arch_node_count(node) - 1;
    arch_team_use(arch_world(node), algorithms[what->method]);
    arch_broadcast(arch_world(node), data, what->bytes, 0);
    if (arch_node_id(node) == far)
        arch_send(node, 0, 0, NULL, 0);
    else if (arch_node_id(node) == 0)
        arch_receive(node, far, 0, result, 0, NULL);
}

/* Includes a signal to start, and filling the vector. */
static void sum_round(arch_node *node, const bench_case *what, float *data, float *result)
{
    static const struct {
        arch_algorithm algorithm;
        bool for_all;
    } methods[] = {{ARCH_ALGORITHM_ALTERNATE_DIRECTION, true},
                   {ARCH_ALGORITHM_HYPERCUBE_GATHERING, false},
                   {ARCH_ALGORITHM_HYPERCUBE_GATHERING, true},
                   {ARCH_ALGORITHM_DIRECT_COLLECTING, false}};
    arch_team *world = arch_world(node);
    size_t count = what->bytes / sizeof(float);
    arch_broadcast(world, NULL, 0, 0);
    for (size_t i = 0; i < count; i++)
        data[i] = (float)arch_node_id(node);
    arch_charge(node, &(arch_work){.scalar_flops = (double)count});

    arch_team_use(world, methods[what->method].algorithm);
    if (methods[what->method].for_all)
        arch_allreduce(world, data, result, count, arch_sum(ARCH_FLOAT));
    else
        arch_reduce(world, data, result, count, arch_sum(ARCH_FLOAT), 0);
    int nodes = arch_node_count(node);
    float expected = (float)nodes * (float)(nodes - 1) / 2;
    if (arch_node_id(node) == 0 && count && result[count - 1] != expected)
        arch_abort(ARCH_EFAIL, "the sum is %g, not %g", result[count - 1], expected);
}

const bench_test bench_echo = {"echo", "Echo, one way", {"echo"}, echo_round, 2};
const bench_test bench_broadcast = {
    "broadcast", "Broadcast", {"built-in", "tree", "sequential"}, broadcast_round, 1};
const bench_test bench_sum = {
    "sum", "Sum of float vectors", {"ADE", "HG", "HG+broadcast", "RC"}, sum_round, 1};

static double time_case(arch_node *node, const bench_job *job, const bench_case *what)
{
    float *data = arch_alloc(node, what->bytes, 1);
    float *result = arch_alloc(node, what->bytes, 1);
    ARCH_REQUIRE(data);
    ARCH_REQUIRE(result);
    /* A model gives the same time over and over. */
    int batches = arch_node_model(node) ? 1 : BATCHES;
    int repetitions = arch_node_model(node) ? 2 : job->repetitions;
    double means[BATCHES];
    job->test->round(node, what, data, result);
    for (int batch = 0; batch < batches; batch++) {
        double start = arch_clock(node);
        for (int i = 0; i < repetitions; i++)
            job->test->round(node, what, data, result);
        means[batch] = (arch_clock(node) - start) / repetitions / job->test->trips;
    }
    arch_barrier(arch_world(node));
    arch_free(result);
    arch_free(data);
    return nn_median(means, (size_t)batches);
}

typedef struct {
    bench_job *job;
    int dimension;
} cube;

static arch_status measure_cube(arch_node *node, void *arg)
{
    bench_job *job = ((cube *)arg)->job;
    int dimension = ((cube *)arg)->dimension;
    for (int method = 0; job->test->methods[method]; method++) {
        for (int i = 0; i < job->length_count; i++) {
            arch_progress("dimension %d of %d: %s, %zu bytes", dimension, job->last_dimension,
                          job->test->methods[method], job->lengths[i]);
            double seconds =
                time_case(node, job, &(bench_case){dimension, method, job->lengths[i]});
            if (arch_node_id(node) == 0)
                job->seconds[dimension][method][i] = seconds;
        }
    }
    if (arch_node_id(node) == 0) {
        const arch_model *model = arch_node_model(node);
        (void)snprintf(job->modelled_on, sizeof job->modelled_on, "%s", model ? model->name : "");
        job->workers = arch_worker_count(node);
        job->ranks = arch_rank_count();
        if (!model && arch_node_count(node) > job->workers * job->ranks)
            job->idle_cores = arch_idle_cores(node);
    }
    return ARCH_OK;
}

arch_status bench_measure(bench_job *job)
{
    for (int d = job->first_dimension; d <= job->last_dimension; d++) {
        /* Echoes all run on the largest cube, to ever farther nodes. */
        int nodes = 1 << (job->test == &bench_echo ? job->last_dimension : d);
        arch_options options = {.rows = nodes, .model = job->model, .stats = ARCH_OFF};
        ARCH_TRY(arch_run(&options, measure_cube, &(cube){job, d}));
    }
    return ARCH_OK;
}
