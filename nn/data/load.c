/* Fills a dataset from a file or from arrays. Node 0 reads twice: first for the schema and the
 * number of rows, and then to send the encoded rows to their owners, a chunk at a time. */
#include "nn/data/data_impl.h"
#include "nn/data/survey_impl.h"

#include <float.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 18 };

/* Comes from arch_alloc, so that the end of a run closes the file. */
typedef struct {
    nn_draft draft;
    nn_reader *reader;
    nn_stream *stream;
    nn_schema *inferred;
    nn_remarks advice;
    unsigned char *chunk;
} loader;

static void release(void *memory)
{
    loader *self = memory;
    nn_stream_close(self->stream);
    nn_reader_close(self->reader);
    nn_schema_destroy(self->inferred);
    nn_buffer_release(&self->draft.origin);
    nn_remarks_release(&self->draft.remarks);
    nn_remarks_release(&self->advice);
    free(self->chunk);
}

static arch_status open_file(const char *path, const nn_dataset_options *options,
                             nn_reader **reader)
{
    if (options->schema)
        return nn_stream_open_reader(options->schema, path, options->targets, &options->reader,
                                     reader);
    return nn_reader_open_both(path, options->targets, &options->reader, NULL, reader);
}

static arch_status open_arrays(const nn_arrays *arrays, nn_reader **reader)
{
    if (!arrays || !arrays->inputs || !arrays->targets || arrays->rows == 0 ||
        arrays->input_columns == 0 || arrays->target_columns == 0)
        return ARCH_FAIL(ARCH_EINVAL, "a dataset needs a row of inputs and targets, at least");
    nn_reader *inputs = NULL, *targets;
    arch_status status = nn_dataset_check_type(arrays->type);
    if (status == ARCH_OK)
        status = nn_reader_open_array("the array of inputs", arrays->inputs, arrays->type,
                                      arrays->rows, arrays->input_columns, &inputs);
    if (status == ARCH_OK)
        status = nn_reader_open_array("the array of targets", arrays->targets, arrays->type,
                                      arrays->rows, arrays->target_columns, &targets);
    if (status == ARCH_OK)
        return nn_reader_pair(inputs, targets, reader);
    nn_reader_close(inputs);
    return status;
}

static arch_status count_rows(nn_stream *stream, size_t *rows)
{
    for (const nn_row *row;; ++*rows) {
        arch_status status = nn_stream_next(stream, &row);
        if (!row)
            return status == ARCH_OK ? nn_stream_restart(stream) : status;
    }
}

/* The fewest values that a row is likely to come to. */
static size_t least_values(const nn_reader *reader, const nn_dataset_options *options)
{
    if (options->schema)
        return options->schema->inputs + options->schema->outputs;
    return options->ignore ? 2 : reader->columns;
}

/* Spares the reading of a file that cannot fit: a small LIBSVM file can stand for a vast matrix,
 * and a pipe need never end. */
static arch_status check_room(nn_reader *reader, const nn_dataset_options *options)
{
    size_t values = least_values(reader, options);
    double row_bytes = (double)(values * arch_type_size(options->type));
    double limit = (double)arch_memory_share() * arch_rank_count();
    reader->most_rows = (size_t)(limit / row_bytes) + 1;
    if (reader->known_rows < reader->most_rows)
        return ARCH_OK;
    return ARCH_FAIL(
        ARCH_ENOMEM,
        "%s has %zu rows of %zu values, which need %.0f MB of memory; the limit is %.0f MB",
        nn_reader_file(reader, 0), reader->known_rows, values,
        (double)reader->known_rows * row_bytes / 1e6, limit / 1e6);
}

static arch_status read_first(loader *self, const nn_dataset_options *options)
{
    nn_draft *draft = &self->draft;
    draft->targets_apart = self->reader->targets > 0;
    if (options->schema) {
        draft->schema = options->schema;
        arch_status status = nn_stream_borrow(draft->schema, self->reader, options, &self->stream);
        return status == ARCH_OK ? count_rows(self->stream, &draft->rows) : status;
    }
    arch_status status =
        nn_schema_infer(self->reader, options, &self->advice, &draft->rows, &self->inferred);
    draft->schema = self->inferred;
    return status == ARCH_OK ? nn_stream_borrow(draft->schema, self->reader, NULL, &self->stream)
                             : status;
}

/* Returns whether every value is within the range of the type. */
static bool store(const double *values, size_t count, arch_type type, void *array, size_t row)
{
    double largest = type == ARCH_FLOAT ? FLT_MAX : DBL_MAX;
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i]) > largest)
            return false;
        if (type == ARCH_FLOAT)
            ((float *)array)[row * count + i] = (float)values[i];
        else
            ((double *)array)[row * count + i] = values[i];
    }
    return true;
}

/* Reads the next row, or the end, and insists that the first reading saw the same. */
static arch_status read_again(loader *self, bool expected, const nn_row **row)
{
    arch_status status = nn_stream_next(self->stream, row);
    if (status == ARCH_OK && expected != (*row != NULL))
        return ARCH_FAIL(ARCH_EIO, "%s changed while it was read", nn_reader_file(self->reader, 0));
    return status;
}

static arch_status send_chunk(loader *self, nn_dataset *dataset, size_t first, size_t rows)
{
    arch_type type = spread_matrix_type(dataset->inputs);
    size_t inputs = dataset->schema->inputs, outputs = dataset->schema->outputs;
    void *targets = self->chunk + rows * inputs * arch_type_size(type);
    for (size_t i = 0; i < rows; i++) {
        const nn_row *row;
        arch_status status = read_again(self, true, &row);
        if (status != ARCH_OK)
            return status;
        if (!store(row->inputs, inputs, type, self->chunk, i) ||
            !store(row->targets, outputs, type, targets, i))
            return ARCH_FAIL(ARCH_EFORMAT, "%s, row %zu has a value too large for %s precision",
                             nn_reader_file(self->reader, 0), self->reader->row,
                             arch_type_name(type));
    }
    spread_matrix_put_patch(dataset->inputs, first, 0, rows, inputs, self->chunk, inputs);
    spread_matrix_put_patch(dataset->targets, first, 0, rows, outputs, targets, outputs);
    arch_fence(dataset->node); /* or the transport could pile up the whole data here */
    return ARCH_OK;
}

static arch_status send_rows(loader *self, nn_dataset *dataset)
{
    size_t row_size = (dataset->schema->inputs + dataset->schema->outputs) *
                      arch_type_size(spread_matrix_type(dataset->inputs));
    size_t step = CHUNK_BYTES / row_size + 1;
    self->chunk = malloc(step * row_size);
    arch_status status = self->chunk ? ARCH_OK : NN_OUT_OF_MEMORY();
    for (size_t first = 0; status == ARCH_OK && first < dataset->rows; first += step) {
        size_t left = dataset->rows - first;
        status = send_chunk(self, dataset, first, left < step ? left : step);
    }
    const nn_row *none;
    if (status == ARCH_OK)
        status = read_again(self, false, &none);
    nn_reader_describe(self->reader, &self->draft.origin);
    const nn_remark *remark;
    for (size_t i = 0; (remark = nn_stream_remark(self->stream, i)); i++)
        nn_remarks_add(&self->draft.remarks, remark->severity, remark->remedy, "%s", remark->cause);
    nn_remarks_append(&self->draft.remarks, &self->advice);
    return status;
}

static arch_status check_options(const nn_dataset_options *options)
{
    if ((unsigned)options->task > NN_TASK_REGRESS || (unsigned)options->scale > NN_SCALE_NONE)
        return ARCH_FAIL(ARCH_EINVAL, "a dataset has no task %d or no scale %d", (int)options->task,
                         (int)options->scale);
    return nn_dataset_check_type(options->type);
}

static arch_status load(arch_node *node, bool from_file, const char *path, const nn_arrays *arrays,
                        const nn_dataset_options *options, nn_dataset **dataset)
{
    static const nn_dataset_options defaults;
    options = options ? options : &defaults;
    *dataset = NULL;

    loader *self = NULL;
    arch_status status = check_options(options);
    if (status == ARCH_OK && arch_node_id(node) == 0) {
        self = arch_alloc(node, 1, sizeof *self);
        status = self ? ARCH_OK : ARCH_ENOMEM;
    }
    if (self) {
        arch_on_free(self, release);
        status = from_file ? open_file(path, options, &self->reader)
                           : open_arrays(arrays, &self->reader);
        if (status == ARCH_OK)
            status = check_room(self->reader, options);
        if (status == ARCH_OK)
            status = read_first(self, options);
    }
    const nn_draft *draft = self ? &self->draft : NULL;
    status = nn_dataset_begin(status, options->type, draft, dataset);
    if (status == ARCH_OK)
        status = nn_dataset_finish(self ? send_rows(self, *dataset) : ARCH_OK, draft, dataset);
    arch_free(self);
    return status;
}

arch_status nn_dataset_preview(const char *path, const nn_arrays *arrays,
                               const nn_dataset_options *options, nn_dataset_shape *shape)
{
    loader self = {0};
    arch_status status = check_options(options);
    if (status == ARCH_OK)
        status = path ? open_file(path, options, &self.reader) : open_arrays(arrays, &self.reader);
    if (status == ARCH_OK)
        status = check_room(self.reader, options);
    if (status == ARCH_OK)
        status = read_first(&self, options);
    if (status == ARCH_OK)
        *shape = (nn_dataset_shape){self.draft.rows, self.draft.schema->inputs,
                                    self.draft.schema->outputs};
    release(&self);
    return status;
}

arch_status(nn_dataset_load)(arch_node *node, const char *path, const nn_dataset_options *options,
                             nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    return load(node, true, path, NULL, options, dataset);
}

arch_status(nn_dataset_create)(arch_node *node, const nn_arrays *arrays,
                               const nn_dataset_options *options, nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    return load(node, false, NULL, arrays, options, dataset);
}
