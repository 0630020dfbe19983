/* Generated datasets. Every number is a function of the seed and its place, so each node makes its
 * own rows. */
#include "nn/data/dataset_impl.h"

#include "nn/design/design_impl.h"

typedef struct {
    const nn_synthetic *task;
    bool compact;
} request;

enum { INPUT_STREAM, TARGET_STREAM, CENTRE_STREAM };

static double uniform(uint64_t key, uint64_t index)
{
    return 2 * spread_random_uniform(key, index) - 1;
}

/* Makes a row's inputs, and its targets after them. */
static void make_row(const nn_synthetic *task, size_t index, double *values)
{
    uint64_t input_key = spread_random_key(task->seed, INPUT_STREAM);
    uint64_t target_key = spread_random_key(task->seed, TARGET_STREAM);
    uint64_t centre_key = spread_random_key(task->seed, CENTRE_STREAM);
    uint64_t row = task->first_row + index;
    uint64_t label = spread_random_below(target_key, row, task->outputs);
    bool clusters = task->kind == NN_SYNTHETIC_CLUSTERS;
    /* In any dimension this puts two centres about 4 apart: seven deviations of the noise. */
    double reach = sqrt(24 / (double)task->inputs);
    for (size_t j = 0; j < task->inputs; j++) {
        double centre = clusters ? reach * uniform(centre_key, label * task->inputs + j) : 0;
        *values++ = centre + uniform(input_key, row * task->inputs + j);
    }
    for (size_t j = 0; j < task->outputs; j++)
        *values++ = clusters ? j == label : uniform(target_key, row * task->outputs + j);
}

static void set_row(spread_matrix *matrix, size_t i, const double *values)
{
    arch_type type = spread_matrix_type(matrix);
    spread_block block = spread_matrix_local(matrix);
    nn_precision_of(type)->from_doubles(block.columns, values, nn_block_row(type, block, i));
}

static arch_status fill(nn_dataset *dataset, nn_draft *draft, const void *arg)
{
    const nn_synthetic *task = ((const request *)arg)->task;
    double *values = arch_alloc(dataset->node, task->inputs + task->outputs, sizeof *values);
    if (!values)
        return ARCH_ENOMEM;
    for (size_t first, count = nn_dataset_local_rows(dataset, &first), i = 0; i < count; i++) {
        make_row(task, first + i, values);
        if (dataset->inputs)
            set_row(dataset->inputs, i, values);
        set_row(dataset->targets, i, values + task->inputs);
    }
    for (size_t row = 0; draft && !dataset->inputs && row < task->rows; row++) {
        make_row(task, row, values);
        nn_compact_add(&dataset->compact, row, values, values + task->inputs, 1);
    }
    arch_free(values);
    return ARCH_OK;
}

static arch_status plan(nn_draft *draft, const void *arg)
{
    const request *wanted = arg;
    const nn_synthetic *task = wanted->task;
    if (task->rows == 0 || (unsigned)task->kind > NN_SYNTHETIC_CLUSTERS)
        return ARCH_FAIL(ARCH_EINVAL, "a generated dataset needs a known kind and a row, at least");
    bool clusters = task->kind == NN_SYNTHETIC_CLUSTERS;
    ARCH_TRY(nn_schema_create(task->inputs, task->outputs,
                              clusters ? NN_TASK_CLASSIFY : NN_TASK_REGRESS, &draft->own_schema));
    nn_buffer_add(&draft->origin, "a generator of %s", clusters ? "clusters" : "noise");
    draft->schema = draft->own_schema;
    draft->shape.rows = task->rows;
    double most = (double)task->rows * (double)(task->inputs + 1 + (clusters ? 1 : task->outputs));
    draft->shape.compact_values = wanted->compact ? (size_t)fmin(most, 0x1p60) : 0;
    draft->targets_apart = true;
    return ARCH_OK;
}

arch_status nn_dataset_synthesise(const nn_synthetic *task, bool compact, nn_dataset **dataset)
{
    static const nn_dataset_source source = {plan, fill};
    return nn_dataset_make(arch_self(), task->type, &source, &(request){task, compact}, dataset);
}

arch_status(nn_dataset_generate)(arch_node *node, const nn_synthetic *synthetic,
                                 nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(synthetic);
    return nn_dataset_synthesise(synthetic, false, dataset);
}
