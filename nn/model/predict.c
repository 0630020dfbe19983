/* Predicting: rows are encoded into a batch, which goes through the engine at once. */
#include "nn/model/model_impl.h"

#include "blas/element_impl.h"
#include "nn/layout/layout_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 192, MOST_VALUES = 1 << 18 };

typedef struct {
    const nn_model *model;
    size_t input_count, output_count;
    size_t capacity, rows;
    size_t rows_before; /* in earlier batches */
    double *encoded;    /* one row of inputs; the start of the one allocation */
    double *outputs;    /* one row */
    double *spare;      /* one row of outputs */
    double *targets;    /* capacity rows, like the next three */
    size_t *classes;
    void *inputs, *sums; /* in the design's type */
} batch;

static arch_status batch_create(const nn_model *model, size_t rows, batch *b)
{
    size_t inputs = model->design.widths[0];
    size_t outputs = model->design.widths[model->design.layers];
    size_t fitting = MOST_VALUES / (inputs + outputs) + 1;
    rows = rows < MOST_ROWS ? rows : MOST_ROWS;
    rows = rows < fitting ? rows : fitting;
    *b = (batch){.model = model, .input_count = inputs, .output_count = outputs, .capacity = rows};

    _Static_assert(sizeof(size_t) <= sizeof(double), "classes take the room of doubles");
    size_t bytes = (rows + (rows + 1) * (inputs + 2 * outputs)) * sizeof(double);
    b->encoded = malloc(bytes);
    if (!b->encoded)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for %zu bytes of rows to predict", bytes);
    b->outputs = b->encoded + inputs;
    b->spare = b->outputs + outputs;
    b->targets = b->spare + outputs;
    b->inputs = b->targets + rows * outputs;
    b->sums = (double *)b->inputs + rows * inputs;
    b->classes = (size_t *)((double *)b->sums + rows * outputs);
    return ARCH_OK;
}

static void batch_destroy(batch *b)
{
    free(b->encoded);
}

static void batch_add(batch *b, const double *encoded)
{
    size_t first = b->rows++ * b->input_count;
    if (b->model->design.type == ARCH_DOUBLE)
        memcpy((double *)b->inputs + first, encoded, b->input_count * sizeof *encoded);
    else
        for (size_t i = 0; i < b->input_count; i++)
            ((float *)b->inputs)[first + i] = (float)encoded[i];
}

static arch_status batch_run(batch *b)
{
    return nn_engine_forward(b->model->engine, b->rows, b->inputs, b->input_count, b->sums,
                             b->output_count);
}

static void batch_clear(batch *b)
{
    b->rows_before += b->rows;
    b->rows = 0;
}

static void get_sums(const batch *b, size_t row, double *sums)
{
    for (size_t i = 0; i < b->output_count; i++)
        sums[i] = spread_load(b->model->design.type, b->sums, row * b->output_count + i);
}

/* Activates and decodes a row that has been run. */
static arch_status batch_answer(const batch *b, size_t row, double *outputs, size_t *index)
{
    get_sums(b, row, outputs);
    for (size_t i = 0; i < b->output_count; i++)
        if (!isfinite(outputs[i]))
            return ARCH_FAIL(ARCH_ENUMERIC,
                             "row %zu of the data holds numbers too large for the model",
                             b->rows_before + row + 1);
    b->model->double_kernels->activate(nn_activation_unit(b->model->design.output_activation),
                                       b->output_count, outputs, outputs);
    *index = nn_schema_decode(b->model->schema, outputs);
    return ARCH_OK;
}

arch_status nn_model_forward(const nn_model *model, size_t rows, const void *inputs, void *outputs)
{
    size_t width = model->design.widths[model->design.layers];
    arch_status status =
        nn_engine_forward(model->engine, rows, inputs, model->design.widths[0], outputs, width);
    spread_unit unit = nn_activation_unit(model->design.output_activation);
    size_t run = unit == SPREAD_UNIT_SOFTMAX ? width : rows * width;
    for (size_t at = 0; status == ARCH_OK && at < rows * width; at += run) {
        char *values = (char *)outputs + at * model->kernels->element_size;
        model->kernels->activate(unit, run, values, values);
    }
    return status;
}

arch_status nn_model_predict(const nn_model *model, const char *const *cells, double *outputs,
                             nn_answer *answer)
{
    batch b;
    nn_answer found = {0};
    arch_status status = batch_create(model, 1, &b);
    if (status == ARCH_OK)
        status = nn_schema_encode(model->schema, cells, b.encoded, &found.unknown);
    if (status == ARCH_OK) {
        batch_add(&b, b.encoded);
        status = batch_run(&b);
    }
    if (status == ARCH_OK)
        status = batch_answer(&b, 0, outputs ? outputs : b.outputs, &found.index);
    if (status == ARCH_OK)
        found.label = nn_schema_label(model->schema, found.index);
    if (answer)
        *answer = found;
    batch_destroy(&b);
    return status;
}

arch_status nn_model_predict_numbers(const nn_model *model, size_t rows, const double *values,
                                     double *outputs, size_t *classes)
{
    size_t columns = nn_schema_input_columns(model->schema);
    batch b;
    arch_status status = batch_create(model, rows, &b);
    for (; status == ARCH_OK && b.rows_before < rows; batch_clear(&b)) {
        for (size_t row = b.rows_before; row < rows && b.rows < b.capacity; row++) {
            nn_schema_encode_numbers(model->schema, values + row * columns, b.encoded);
            batch_add(&b, b.encoded);
        }
        status = batch_run(&b);
        for (size_t i = 0, row = b.rows_before; status == ARCH_OK && i < b.rows; i++, row++)
            status = batch_answer(&b, i, outputs ? outputs + row * b.output_count : b.outputs,
                                  classes ? &classes[row] : &b.classes[i]);
    }
    batch_destroy(&b);
    return status;
}

static double loss_of(const batch *b, size_t row, const double *targets)
{
    bool cross_entropy = b->model->design.loss == NN_CROSS_ENTROPY;
    get_sums(b, row, b->spare);
    double sum = b->model->double_kernels->loss(&(spread_loss){
        .unit = nn_activation_unit(b->model->design.output_activation),
        .cross_entropy = cross_entropy,
        .rows = 1,
        .columns = b->output_count,
        .sums = b->spare,
        .targets = targets,
    });
    return cross_entropy ? sum : sum / (double)b->output_count;
}

/* Reads until the batch is full or the stream ends, which leaves *last NULL. */
static arch_status fill(batch *b, nn_stream *stream, const nn_row **last, bool *has_targets)
{
    while (b->rows < b->capacity) {
        arch_status status = nn_stream_next(stream, last);
        if (status != ARCH_OK || !*last)
            return status;
        *has_targets = (*last)->targets != NULL;
        if (*has_targets) {
            memcpy(b->targets + b->rows * b->output_count, (*last)->targets,
                   b->output_count * sizeof *b->targets);
            b->classes[b->rows] = (*last)->label;
        }
        batch_add(b, (*last)->inputs);
    }
    return ARCH_OK;
}

static void add_targets(const batch *b, size_t row, nn_prediction *prediction)
{
    double *targets = b->targets + row * b->output_count;
    prediction->loss = loss_of(b, row, targets);
    nn_schema_decode(b->model->schema, targets);
    prediction->targets = targets;
    prediction->actual = b->classes[row];
}

arch_status nn_model_predict_stream(const nn_model *model, nn_stream *stream,
                                    nn_prediction_visitor *visit, void *arg)
{
    /* Copied text lasts only until the next row is read. */
    batch b;
    arch_status status = batch_create(model, nn_stream_kept(stream) ? 1 : MOST_ROWS, &b);
    for (bool more = true; status == ARCH_OK && more; batch_clear(&b)) {
        const nn_row *last = NULL;
        bool has_targets = false;
        status = fill(&b, stream, &last, &has_targets);
        more = last != NULL;
        if (status == ARCH_OK)
            status = batch_run(&b);
        for (size_t row = 0; status == ARCH_OK && row < b.rows; row++) {
            nn_prediction prediction = {.outputs = b.outputs, .kept = last ? last->kept : NULL};
            status = batch_answer(&b, row, b.outputs, &prediction.index);
            if (status == ARCH_OK && has_targets)
                add_targets(&b, row, &prediction);
            if (status == ARCH_OK)
                status = visit(&prediction, arg);
        }
    }
    batch_destroy(&b);
    return status;
}
