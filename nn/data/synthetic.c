/* Generated datasets. Every number is a function of the seed and its place, so each node makes its
 * own rows. */
#include "blas/random_impl.h"
#include "nn/data/data_impl.h"

#include <math.h>

enum { INPUT_STREAM, TARGET_STREAM, CENTRE_STREAM };

static double uniform(uint64_t key, uint64_t index)
{
    return 2 * spread_random_uniform(key, index) - 1;
}

static void set(spread_block block, arch_type type, size_t row, size_t column, double value)
{
    if (type == ARCH_FLOAT)
        ((float *)block.data)[row * block.stride + column] = (float)value;
    else
        ((double *)block.data)[row * block.stride + column] = value;
}

static void fill(const nn_synthetic *task, nn_dataset *dataset)
{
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
}

/* Comes from arch_alloc, so that the end of a run frees it. */
typedef struct {
    nn_draft draft;
    nn_schema *schema;
} generator;

static void release(void *memory)
{
    generator *self = memory;
    nn_schema_destroy(self->schema);
    nn_buffer_release(&self->draft.origin);
}

static arch_status draw_up(const nn_synthetic *task, generator *self)
{
    arch_on_free(self, release);
    if (task->rows == 0 || (unsigned)task->kind > NN_SYNTHETIC_CLUSTERS)
        return ARCH_FAIL(ARCH_EINVAL, "a generated dataset needs a known kind and a row, at least");
    bool clusters = task->kind == NN_SYNTHETIC_CLUSTERS;
    nn_buffer_add(&self->draft.origin, "a generator of %s", clusters ? "clusters" : "noise");
    arch_status status = nn_schema_create(
        task->inputs, task->outputs, clusters ? NN_TASK_CLASSIFY : NN_TASK_REGRESS, &self->schema);
    self->draft.schema = self->schema;
    self->draft.rows = task->rows;
    self->draft.targets_apart = true;
    return status;
}

arch_status(nn_dataset_generate)(arch_node *node, const nn_synthetic *synthetic,
                                 nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(synthetic);
    *dataset = NULL;
    generator *self = NULL;
    arch_status status = nn_dataset_check_type(synthetic->type);
    if (status == ARCH_OK && arch_node_id(node) == 0) {
        self = arch_alloc(node, 1, sizeof *self);
        status = self ? draw_up(synthetic, self) : ARCH_ENOMEM;
    }
    const nn_draft *draft = self ? &self->draft : NULL;
    status = nn_dataset_begin(status, synthetic->type, draft, dataset);
    if (status == ARCH_OK) {
        fill(synthetic, *dataset);
        status = nn_dataset_finish(ARCH_OK, draft, dataset);
    }
    arch_free(self);
    return status;
}
