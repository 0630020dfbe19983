/* Fills a dataset from a file or from arrays. Node 0 reads twice: first for the schema and the
 * number of rows, and then to send the encoded rows to their owners, a chunk at a time. The first
 * reading starts over if a column that was taken for numbers proves to hold categories. */
#include "nn/data/survey_impl.h"

#include "nn/design/design_impl.h"

enum { CHUNK_BYTES = 1 << 18 };

typedef struct {
    nn_dataset_options options;
    bool from_file;
    const char *path;
    const nn_arrays *arrays;
} request;

/* ---- The first reading ---- */

static arch_status open_arrays(const nn_arrays *arrays, nn_reader **reader)
{
    if (!arrays || !arrays->inputs || !arrays->targets || arrays->rows == 0 ||
        arrays->input_columns == 0 || arrays->target_columns == 0)
        return ARCH_FAIL(ARCH_EINVAL, "a dataset needs a row of inputs and targets, at least");
    nn_reader *inputs, *targets;
    ARCH_TRY(nn_dataset_check_type(arrays->type));
    ARCH_TRY(nn_reader_open_array("the array of inputs", arrays->inputs, arrays->type, arrays->rows,
                                  arrays->input_columns, &inputs));
    arch_status status = nn_reader_open_array("the array of targets", arrays->targets, arrays->type,
                                              arrays->rows, arrays->target_columns, &targets);
    if (status == ARCH_OK)
        return nn_reader_pair(inputs, targets, reader);
    nn_reader_close(inputs);
    return status;
}

static arch_status open_reader(const request *wanted, nn_reader **reader)
{
    const nn_dataset_options *options = &wanted->options;
    if (!wanted->from_file)
        return open_arrays(wanted->arrays, reader);
    if (options->schema)
        return nn_reader_open_for(options->schema, wanted->path, options->targets, &options->reader,
                                  reader);
    return nn_reader_open_both(wanted->path, options->targets, &options->reader, NULL, reader);
}

/* The fewest values that a row is likely to come to. */
static size_t least_values(const nn_reader *reader, const nn_dataset_options *options)
{
    if (options->schema)
        return options->schema->inputs + options->schema->outputs;
    return options->ignore ? 2 : reader->columns;
}

/* Refuses a file that cannot fit before it is read, or has the reader stop once it cannot. A small
 * LIBSVM file can stand for a vast matrix, and a pipe need never end. */
static arch_status check_memory(nn_reader *reader, const nn_dataset_options *options)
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

static arch_status follow_schema(nn_draft *draft, const nn_dataset_options *options)
{
    nn_stream *stream = &draft->stream;
    draft->schema = options->schema;
    ARCH_TRY(nn_stream_bind(stream, draft->schema, true));
    ARCH_TRY(nn_columns_match(draft->schema, stream->reader, true, NULL, stream->sources));
    ARCH_TRY(nn_columns_check_options(draft->schema, stream->reader, stream->sources, options));
    ARCH_TRY(nn_stream_look_at_dates(stream));
    for (const nn_row *row; !stream->ended;)
        ARCH_TRY(nn_stream_next(stream, &row));
    draft->rows = stream->rows;
    return ARCH_OK;
}

static arch_status plan(nn_draft *draft, const void *arg)
{
    const request *wanted = arg;
    const nn_dataset_options *options = &wanted->options;
    if ((unsigned)options->task > NN_TASK_REGRESS || (unsigned)options->scale > NN_SCALE_NONE)
        return ARCH_FAIL(ARCH_EINVAL, "a dataset has no task %d or no scale %d", (int)options->task,
                         (int)options->scale);
    ARCH_TRY(open_reader(wanted, &draft->stream.reader));
    nn_reader *reader = draft->stream.reader;
    ARCH_TRY(check_memory(reader, options));
    draft->targets_apart = reader->targets > 0;
    if (options->schema)
        return follow_schema(draft, options);
    ARCH_TRY(
        nn_schema_from_data(reader, options, &draft->remarks, &draft->rows, &draft->own_schema));
    draft->schema = draft->own_schema;
    return nn_stream_bind(&draft->stream, draft->schema, true);
}

/* ---- The second reading ---- */

/* Returns whether every value is within the range of the type. */
static bool store(const double *values, size_t count, arch_type type, void *array, size_t row)
{
    double largest = nn_precision_of(type)->largest;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i]) > largest)
            return false;
        spread_store(type, array, row * count + i, values[i]);
    }
    return true;
}

/* Reads the next row, or the end, and insists that the first reading saw the same. */
static arch_status read_again(nn_stream *stream, bool expects_row)
{
    const nn_row *row;
    ARCH_TRY(nn_stream_next(stream, &row));
    if (expects_row != (row != NULL))
        return ARCH_FAIL(ARCH_EIO, "%s changed while it was read",
                         nn_reader_file(stream->reader, 0));
    return ARCH_OK;
}

static arch_status send_chunk(nn_dataset *dataset, nn_draft *draft, size_t first, size_t rows)
{
    nn_stream *stream = &draft->stream;
    arch_type type = spread_matrix_type(dataset->inputs);
    size_t inputs = dataset->schema->inputs, outputs = dataset->schema->outputs;
    void *targets = draft->chunk + rows * inputs * arch_type_size(type);
    for (size_t i = 0; i < rows; i++) {
        ARCH_TRY(read_again(stream, true));
        if (!store(stream->row.inputs, inputs, type, draft->chunk, i) ||
            !store(stream->row.targets, outputs, type, targets, i))
            return ARCH_FAIL(ARCH_EFORMAT, "%s, row %zu has a value too large for %s precision",
                             nn_reader_file(stream->reader, 0), stream->reader->row,
                             arch_type_name(type));
    }
    spread_matrix_put_patch(dataset->inputs, first, 0, rows, inputs, draft->chunk, inputs);
    spread_matrix_put_patch(dataset->targets, first, 0, rows, outputs, targets, outputs);
    arch_fence(dataset->node); /* or the transport could pile up the whole data here */
    return ARCH_OK;
}

static arch_status fill(nn_dataset *dataset, nn_draft *draft, const void *arg)
{
    if (!draft)
        return ARCH_OK;
    const request *wanted = arg;
    nn_stream *stream = &draft->stream;
    size_t row_size =
        (dataset->schema->inputs + dataset->schema->outputs) * arch_type_size(wanted->options.type);
    size_t step = CHUNK_BYTES / row_size + 1;
    draft->chunk = malloc(step * row_size);
    if (!draft->chunk)
        return NN_OUT_OF_MEMORY();
    ARCH_TRY(nn_stream_restart(stream));
    for (size_t first = 0; first < dataset->rows; first += step) {
        size_t left = dataset->rows - first;
        ARCH_TRY(send_chunk(dataset, draft, first, left < step ? left : step));
    }
    ARCH_TRY(read_again(stream, false));
    nn_reader_describe(stream->reader, &draft->origin);

    /* The remarks on reading go before the survey's. */
    nn_remarks_append(&stream->remarks, &draft->remarks);
    nn_remarks_release(&draft->remarks);
    nn_remarks_append(&draft->remarks, &stream->remarks);
    return ARCH_OK;
}

static arch_status load(arch_node *node, request wanted, const nn_dataset_options *options,
                        nn_dataset **dataset)
{
    static const nn_dataset_source source = {plan, fill};
    if (options)
        wanted.options = *options;
    return nn_dataset_make(node, wanted.options.type, &source, &wanted, dataset);
}

arch_status(nn_dataset_load)(arch_node *node, const char *path, const nn_dataset_options *options,
                             nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    return load(node, (request){.from_file = true, .path = path}, options, dataset);
}

arch_status(nn_dataset_create)(arch_node *node, const nn_arrays *arrays,
                               const nn_dataset_options *options, nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    return load(node, (request){.arrays = arrays}, options, dataset);
}
