/* Permutation importance. A sample of encoded rows is drawn while the stream is scored. Then each
 * column in turn takes its units from other rows of the sample. */
#include "nn/model/model_impl.h"

enum {
    LEAST_ROWS = 100,
    MOST_ROWS = 5000,
    MOST_REPEATS = 5,
    MOST_VALUES = 1 << 24, /* in a sample, if that leaves it the least rows */
    BATCH = 96
};

/* The multiply-adds that the defaults aim at: a few seconds on one core. */
static const double WORK = 1e11;

typedef struct {
    const nn_model *model;
    const nn_packing *packing;
    size_t input_count, output_count;
    uint64_t seed;

    /* The sample. Inputs and sums are in the design's type. */
    size_t rows, most_rows, capacity, seen;
    void *inputs;
    double *targets;
    double *losses; /* of each row as it is */

    /* Rows on their way through the network. */
    size_t waiting, sources[BATCH];
    void *batch_inputs, *batch_sums;
    double *row_sums;
} sample;

static void *inputs_at(const sample *s, const void *inputs, size_t row, size_t unit)
{
    return nn_packing_at(s->packing, inputs, row * s->input_count + unit);
}

static size_t bytes_of(const sample *s, size_t values)
{
    return values * s->packing->kernels->element_size;
}

/* ---- The size of the job ---- */

/* How many rows can have each of their columns shuffled once. */
static double affordable_rows(const nn_model *model)
{
    return WORK / (double)nn_design_weights(&model->info.design) /
           (double)nn_schema_input_columns(model->info.schema);
}

static size_t default_rows(const sample *s)
{
    double fitting = MOST_VALUES / (double)(s->input_count + s->output_count);
    return (size_t)nn_clamp(fmin(affordable_rows(s->model), fitting), LEAST_ROWS, MOST_ROWS);
}

/* ---- Sampling ---- */

static arch_status grow(sample *s)
{
    size_t capacity = nn_least(2 * s->capacity + LEAST_ROWS, s->most_rows);
    void *inputs = realloc(s->inputs, bytes_of(s, capacity * s->input_count));
    s->inputs = inputs ? inputs : s->inputs;
    double *targets = realloc(s->targets, capacity * s->output_count * sizeof *targets);
    s->targets = targets ? targets : s->targets;
    if (!inputs || !targets)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for a sample of %zu rows", capacity);
    s->capacity = capacity;
    return ARCH_OK;
}

/* Reservoir sampling: every row is as likely to stay as any other. */
static arch_status see_row(const nn_row *row, void *arg)
{
    sample *s = arg;
    size_t slot = s->seen++;
    if (slot >= s->most_rows)
        slot = spread_random_below(s->seed, slot, s->seen);
    if (slot >= s->most_rows || !row->targets)
        return ARCH_OK;
    if (slot == s->capacity)
        ARCH_TRY(grow(s));
    s->rows += slot == s->rows;
    s->packing->precision->from_doubles(s->input_count, row->inputs,
                                        inputs_at(s, s->inputs, slot, 0));
    memcpy(s->targets + slot * s->output_count, row->targets, s->output_count * sizeof *s->targets);
    return ARCH_OK;
}

/* ---- Shuffling ---- */

static void enqueue(sample *s, size_t row)
{
    memcpy(inputs_at(s, s->batch_inputs, s->waiting, 0), inputs_at(s, s->inputs, row, 0),
           bytes_of(s, s->input_count));
    s->sources[s->waiting++] = row;
}

/* Sets losses[row] for each row that waits. */
static arch_status run_batch(sample *s, double *losses)
{
    ARCH_TRY(nn_forward_rows(s->packing, &s->model->nets, SPREAD_UNIT_LINEAR, s->waiting,
                             s->batch_inputs, s->batch_sums));
    for (size_t i = 0; i < s->waiting; i++) {
        size_t row = s->sources[i];
        s->packing->precision->to_doubles(
            s->output_count, nn_packing_at(s->packing, s->batch_sums, i * s->output_count),
            s->row_sums);
        losses[row] = nn_model_row_loss(s->model, s->row_sums, s->targets + row * s->output_count);
    }
    s->waiting = 0;
    return ARCH_OK;
}

static arch_status measure_unshuffled(sample *s, double *loss)
{
    for (size_t row = 0; row < s->rows; row++) {
        enqueue(s, row);
        if (s->waiting == BATCH || row + 1 == s->rows)
            ARCH_TRY(run_batch(s, s->losses));
    }
    for (size_t row = 0; row < s->rows; row++)
        *loss += s->losses[row] / (double)s->rows;
    return ARCH_OK;
}

/* A row that draws its own value again keeps its loss, as most rows of sparse data do. */
static arch_status measure_shuffled(sample *s, const nn_column *column, uint64_t key, double *rise)
{
    double *losses = memcpy(s->losses + s->rows, s->losses, s->rows * sizeof *losses);
    size_t bytes = bytes_of(s, column->units);
    for (size_t row = 0; row < s->rows; row++) {
        const void *drawn = inputs_at(s, s->inputs, nn_shuffle(key, s->rows, row), column->unit);
        if (memcmp(drawn, inputs_at(s, s->inputs, row, column->unit), bytes) != 0) {
            enqueue(s, row);
            memcpy(inputs_at(s, s->batch_inputs, s->waiting - 1, column->unit), drawn, bytes);
        }
        if (s->waiting == BATCH || (s->waiting > 0 && row + 1 == s->rows))
            ARCH_TRY(run_batch(s, losses));
    }
    *rise = 0;
    for (size_t row = 0; row < s->rows; row++)
        *rise += (losses[row] - s->losses[row]) / (double)s->rows;
    return ARCH_OK;
}

/* All columns get the same shuffles, so that chance does less to their order. */
static arch_status measure_column(sample *s, size_t index, size_t repeats,
                                  nn_column_importance *result)
{
    const nn_column *column = nn_schema_input_column(s->model->info.schema, index);
    nn_residuals rises = {0};
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        double rise;
        ARCH_TRY(measure_shuffled(s, column, spread_random_key(s->seed, repeat), &rise));
        nn_residuals_add(&rises, rise, rise);
    }
    if (!isfinite(rises.mean))
        return ARCH_FAIL(ARCH_ENUMERIC,
                         "shuffling column %zu gives numbers too large for the model",
                         column->position + 1);
    double deviation = repeats > 1 ? sqrt(rises.variation / (double)(repeats - 1)) : NAN;
    *result = (nn_column_importance){index, rises.mean, deviation};
    return ARCH_OK;
}

static int by_falling_rise(const void *left, const void *right)
{
    const nn_column_importance *a = left, *b = right;
    if (a->rise != b->rise)
        return a->rise > b->rise ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

static arch_status measure(sample *s, size_t repeats, nn_importance *result)
{
    size_t columns = nn_schema_input_columns(s->model->info.schema);
    s->losses = arch_alloc(NULL, 2 * s->rows, sizeof *s->losses);
    s->batch_inputs = arch_alloc(NULL, BATCH, bytes_of(s, s->input_count));
    s->batch_sums = arch_alloc(NULL, BATCH, bytes_of(s, s->output_count));
    s->row_sums = arch_alloc(NULL, s->output_count, sizeof *s->row_sums);
    result->columns = arch_alloc(NULL, columns, sizeof *result->columns);
    if (!s->losses || !s->batch_inputs || !s->batch_sums || !s->row_sums || !result->columns)
        return ARCH_ENOMEM;

    result->rows = s->rows;
    double affordable = affordable_rows(s->model) / (double)s->rows;
    result->repeats = repeats ? repeats : (size_t)nn_clamp(affordable, 1, MOST_REPEATS);
    ARCH_TRY(measure_unshuffled(s, &result->loss));
    for (size_t i = 0; i < columns; i++)
        ARCH_TRY(measure_column(s, i, result->repeats, &result->columns[i]));
    qsort(result->columns, columns, sizeof *result->columns, by_falling_rise);
    return ARCH_OK;
}

static void release_sample(sample *s)
{
    free(s->inputs);
    free(s->targets);
    arch_free(s->losses);
    arch_free(s->batch_inputs);
    arch_free(s->batch_sums);
    arch_free(s->row_sums);
}

arch_status nn_model_importance(const nn_model *model, nn_stream *stream,
                                const nn_importance_options *options, nn_importance *importance,
                                nn_evaluation *evaluation)
{
    nn_importance_options asked = options ? *options : (nn_importance_options){0};
    sample s = {.model = model,
                .packing = &model->packing,
                .input_count = nn_schema_inputs(model->info.schema),
                .output_count = nn_schema_outputs(model->info.schema),
                .seed = asked.seed};
    s.most_rows = asked.rows ? asked.rows : default_rows(&s);
    *importance = (nn_importance){0};

    nn_evaluation scores;
    arch_status status =
        nn_model_evaluate_watched(model, stream, &(nn_row_watch){see_row, &s}, &scores);
    if (status == ARCH_OK)
        status = measure(&s, asked.repeats, importance);
    release_sample(&s);
    if (status != ARCH_OK)
        nn_importance_release(importance);
    if (status != ARCH_OK || !evaluation)
        nn_evaluation_release(&scores);
    if (evaluation)
        *evaluation = scores;
    return status;
}

void nn_importance_release(nn_importance *importance)
{
    arch_free(importance->columns);
    *importance = (nn_importance){0};
}
