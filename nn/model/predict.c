/* Predicting: rows are encoded into a batch, which goes through the network at once. */
#include "nn/model/model_impl.h"

#include "blas/element_impl.h"
#include "nn/data/data_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 192, MOST_VALUES = 1 << 18 };

typedef struct {
    const nn_model *model;
    size_t input_count, output_count;
    spread_unit unit; /* of the outputs */
    size_t capacity, rows;
    size_t rows_before; /* in earlier batches */
    double *encoded;    /* one row of inputs; the start of the one allocation */
    double *outputs;    /* one row */
    double *spare;      /* one row of outputs */
    double *targets;    /* capacity rows, like the next three */
    size_t *classes;
    /* In the design's type. The network stops short of the output units, since only their sums give
     * a loss that stays finite. */
    void *inputs, *sums;
} batch;

static arch_status batch_create(const nn_model *model, size_t rows, batch *b)
{
    const nn_design *design = &model->info.design;
    size_t inputs = design->widths[0], outputs = nn_design_outputs(design);
    size_t fitting = MOST_VALUES / (inputs + outputs) + 1;
    rows = nn_least(rows, nn_least(MOST_ROWS, fitting));
    *b = (batch){.model = model, .input_count = inputs, .output_count = outputs, .capacity = rows};
    b->unit = nn_design_unit(design, design->layers - 1);

    _Static_assert(sizeof(size_t) <= sizeof(double), "a class fits where a double does");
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

/* Frees the batch, and passes on the status of its work. */
static arch_status batch_finish(batch *b, arch_status status)
{
    free(b->encoded);
    return status;
}

static void batch_add(batch *b, const double *encoded)
{
    const nn_packing *packing = &b->model->packing;
    void *row = nn_packing_at(packing, b->inputs, b->rows++ * b->input_count);
    packing->precision->from_doubles(b->input_count, encoded, row);
}

static arch_status batch_run(batch *b)
{
    return nn_forward_rows(&b->model->packing, &b->model->nets, SPREAD_UNIT_LINEAR, b->rows,
                           b->inputs, b->sums);
}

static void batch_clear(batch *b)
{
    b->rows_before += b->rows;
    b->rows = 0;
}

static void get_sums(const batch *b, size_t row, double *sums)
{
    for (size_t i = 0; i < b->output_count; i++)
        sums[i] = spread_load(b->model->info.design.type, b->sums, row * b->output_count + i);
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
    b->model->double_kernels->activate(b->unit, b->output_count, outputs, outputs);
    *index = nn_schema_decode(b->model->info.schema, outputs);
    return ARCH_OK;
}

arch_status nn_model_forward(const nn_model *model, size_t rows, const void *inputs, void *outputs)
{
    const nn_packing *packing = &model->packing;
    return nn_forward_rows(packing, &model->nets, packing->layer[packing->layers - 1].unit, rows,
                           inputs, outputs);
}

static arch_status predict_cells(batch *b, const char *const *cells, double *outputs,
                                 nn_answer *answer)
{
    const nn_schema *schema = b->model->info.schema;
    ARCH_TRY(nn_schema_encode(schema, cells, b->encoded, &answer->unknown));
    batch_add(b, b->encoded);
    ARCH_TRY(batch_run(b));
    ARCH_TRY(batch_answer(b, 0, outputs ? outputs : b->outputs, &answer->index));
    answer->label = nn_schema_label(schema, answer->index);
    return ARCH_OK;
}

arch_status nn_model_predict(const nn_model *model, const char *const *cells, double *outputs,
                             nn_answer *answer)
{
    batch b;
    nn_answer unwanted;
    answer = answer ? answer : &unwanted;
    *answer = (nn_answer){0};
    ARCH_TRY(batch_create(model, 1, &b));
    return batch_finish(&b, predict_cells(&b, cells, outputs, answer));
}

static arch_status predict_numbers(batch *b, size_t rows, const double *values, double *outputs,
                                   size_t *classes)
{
    const nn_schema *schema = b->model->info.schema;
    size_t columns = nn_schema_input_columns(schema);
    for (; b->rows_before < rows; batch_clear(b)) {
        for (size_t row = b->rows_before; row < rows && b->rows < b->capacity; row++) {
            nn_schema_encode_numbers(schema, values + row * columns, b->encoded);
            batch_add(b, b->encoded);
        }
        ARCH_TRY(batch_run(b));
        for (size_t i = 0, row = b->rows_before; i < b->rows; i++, row++)
            ARCH_TRY(batch_answer(b, i, outputs ? outputs + row * b->output_count : b->outputs,
                                  classes ? &classes[row] : &b->classes[i]));
    }
    return ARCH_OK;
}

arch_status nn_model_predict_numbers(const nn_model *model, size_t rows, const double *values,
                                     double *outputs, size_t *classes)
{
    batch b;
    ARCH_TRY(batch_create(model, rows, &b));
    return batch_finish(&b, predict_numbers(&b, rows, values, outputs, classes));
}

double nn_model_row_loss(const nn_model *model, double *sums, const double *targets)
{
    const nn_design *design = &model->info.design;
    double sum = nn_loss_class_of(design->loss)
                     ->kernel(model->double_kernels)(&(spread_loss){
                         .unit = nn_design_unit(design, design->layers - 1),
                         .type = ARCH_DOUBLE,
                         .rows = 1,
                         .columns = nn_design_outputs(design),
                         .sums = sums,
                         .targets = targets,
                         .levels = design->quantiles.levels,
                         .level_count = design->quantiles.count,
                     });
    return sum / nn_loss_divisor(design, 1);
}

static void add_targets(const batch *b, size_t row, nn_prediction *prediction)
{
    double *targets = b->targets + row * b->output_count;
    get_sums(b, row, b->spare);
    prediction->loss = nn_model_row_loss(b->model, b->spare, targets);
    nn_schema_decode_targets(b->model->info.schema, targets);
    prediction->targets = targets;
    prediction->actual = b->classes[row];
}

/* The rows of a stream on their way through a batch. */
typedef struct {
    batch *b;
    const nn_row_watch *watch;
    nn_prediction_visitor *visit;
    void *arg;
    bool has_targets;
    const char *const *kept;
    bool empty[MOST_ROWS];
} relay;

static void take_row(relay *r, const nn_row *row)
{
    batch *b = r->b;
    r->has_targets = row->targets != NULL;
    r->kept = row->kept;
    r->empty[b->rows] = row->empty;
    if (r->has_targets) {
        memcpy(b->targets + b->rows * b->output_count, row->targets,
               b->output_count * sizeof *b->targets);
        b->classes[b->rows] = row->label;
    }
    batch_add(b, row->inputs);
}

static arch_status answer_rows(void *arg)
{
    const relay *r = arg;
    batch *b = r->b;
    ARCH_TRY(batch_run(b));
    for (size_t row = 0; row < b->rows; row++) {
        nn_prediction prediction = {.outputs = b->outputs, .kept = r->kept, .empty = r->empty[row]};
        for (size_t i = 0; prediction.empty && i < b->output_count; i++)
            b->outputs[i] = NAN;
        if (!prediction.empty)
            ARCH_TRY(batch_answer(b, row, b->outputs, &prediction.index));
        if (r->has_targets)
            add_targets(b, row, &prediction);
        ARCH_TRY(r->visit(&prediction, r->arg));
    }
    batch_clear(b);
    return ARCH_OK;
}

static arch_status relay_rows(relay *r, nn_stream *stream)
{
    for (;;) {
        const nn_row *row;
        ARCH_TRY(nn_stream_next(stream, &row));
        if (!row)
            return answer_rows(r);
        if (r->watch)
            ARCH_TRY(r->watch->see(row, r->watch->arg));
        take_row(r, row);
        if (r->b->rows == r->b->capacity)
            ARCH_TRY(answer_rows(r));
    }
}

static arch_status predict_stream(relay *r, nn_stream *stream)
{
    stream->catch_up = answer_rows;
    stream->catch_up_arg = r;
    arch_status status = relay_rows(r, stream);
    stream->catch_up = NULL;
    stream->catch_up_arg = NULL;
    return status;
}

arch_status nn_model_predict_watched(const nn_model *model, nn_stream *stream,
                                     const nn_row_watch *watch, nn_prediction_visitor *visit,
                                     void *arg)
{
    const nn_schema *own = model->info.schema, *given = nn_stream_schema(stream);
    if (given != own && nn_encoding_hash(given) != nn_encoding_hash(own))
        return ARCH_FAIL(ARCH_EINVAL, "the stream has other columns, scaling or labels than the "
                                      "model; open it with the model's schema");
    /* Copied text lasts only until the next row is read. */
    batch b;
    ARCH_TRY(batch_create(model, nn_stream_kept(stream) ? 1 : MOST_ROWS, &b));
    b.rows_before = stream->reader->row;
    relay r = {.b = &b, .watch = watch, .visit = visit, .arg = arg};
    return batch_finish(&b, predict_stream(&r, stream));
}

arch_status nn_model_predict_stream(const nn_model *model, nn_stream *stream,
                                    nn_prediction_visitor *visit, void *arg)
{
    return nn_model_predict_watched(model, stream, NULL, visit, arg);
}
