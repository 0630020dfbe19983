/* Generated datasets. Every number is a function of the seed and its place, so each node makes its
 * own rows. */
#include "nn/data/data_impl.h"

enum { INPUT_STREAM, TARGET_STREAM, CENTRE_STREAM };

static double uniform(uint64_t key, uint64_t index)
{
    return 2 * spread_random_uniform(key, index) - 1;
}

static void set(spread_block block, arch_type type, size_t row, size_t column, double value)
{
    spread_store(type, block.data, row * block.stride + column, value);
}

static arch_status fill(nn_dataset *dataset, nn_draft *draft, const void *arg)
{
    (void)draft;
    const nn_synthetic *task = arg;
    uint64_t input_key = spread_random_key(task->seed, INPUT_STREAM);
    uint64_t target_key = spread_random_key(task->seed, TARGET_STREAM);
    uint64_t centre_key = spread_random_key(task->seed, CENTRE_STREAM);
    spread_block inputs = spread_matrix_local(dataset->inputs);
    spread_block targets = spread_matrix_local(dataset->targets);
    bool clusters = task->kind == NN_SYNTHETIC_CLUSTERS;
    /* In any dimension this puts two centres about 4 apart: seven deviations of the noise. */
    double reach = sqrt(24 / (double)task->inputs);

    size_t first, count = nn_dataset_local_rows(dataset, &first);
    for (size_t i = 0; i < count; i++) {
        uint64_t row = task->first_row + first + i;
        uint64_t label = spread_random_below(target_key, row, task->outputs);
        for (size_t j = 0; j < task->inputs; j++) {
            double centre = clusters ? reach * uniform(centre_key, label * task->inputs + j) : 0;
            set(inputs, task->type, i, j, centre + uniform(input_key, row * task->inputs + j));
        }
        for (size_t j = 0; j < task->outputs; j++)
            set(targets, task->type, i, j,
                clusters ? j == label : uniform(target_key, row * task->outputs + j));
    }
    return ARCH_OK;
}

static arch_status plan(nn_draft *draft, const void *arg)
{
    const nn_synthetic *task = arg;
    if (task->rows == 0 || (unsigned)task->kind > NN_SYNTHETIC_CLUSTERS)
        return ARCH_FAIL(ARCH_EINVAL, "a generated dataset needs a known kind and a row, at least");
    bool clusters = task->kind == NN_SYNTHETIC_CLUSTERS;
    ARCH_TRY(nn_schema_create(task->inputs, task->outputs,
                              clusters ? NN_TASK_CLASSIFY : NN_TASK_REGRESS, &draft->own_schema));
    nn_buffer_add(&draft->origin, "a generator of %s", clusters ? "clusters" : "noise");
    draft->schema = draft->own_schema;
    draft->rows = task->rows;
    draft->targets_apart = true;
    return ARCH_OK;
}

arch_status(nn_dataset_generate)(arch_node *node, const nn_synthetic *synthetic,
                                 nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(synthetic);
    static const nn_dataset_source source = {plan, fill};
    return nn_dataset_make(node, synthetic->type, &source, synthetic, dataset);
}
