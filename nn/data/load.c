/* Fills a dataset from a file or from arrays. Node 0 reads first for the schema and the number of
 * rows, and last to send the encoded rows to their owners, a chunk at a time. The first reading
 * starts over if a column that was taken for numbers proves to hold categories. Compact rows and a
 * detailed schema need a census between the two. */
#include "nn/data/dataset_impl.h"

#include "nn/data/survey/survey_impl.h"
#include "nn/design/design_impl.h"

enum { CHUNK_BYTES = 1 << 18, LEAST_COMPACT_VALUES = 5 };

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

static arch_status open_reader(const nn_load_request *wanted, nn_reader **reader)
{
    const nn_dataset_options *options = &wanted->options;
    if (wanted->frame) {
        ARCH_TRY(nn_reader_open_frame(wanted->frame, reader));
        (*reader)->date_order = options->reader.dates;
        return nn_notation_add_marks(&(*reader)->notation, options->reader.missing);
    }
    if (!wanted->from_file)
        return open_arrays(wanted->arrays, reader);
    if (options->schema)
        return nn_reader_open_for(options->schema, wanted->path, options->targets, &options->reader,
                                  reader);
    return nn_reader_open_both(wanted->path, options->targets, &options->reader, NULL, reader);
}

/* The fewest values that a row is likely to come to. */
static size_t least_values(const nn_reader *reader, const nn_load_request *wanted)
{
    const nn_dataset_options *options = &wanted->options;
    if (wanted->compact && reader->is_sparse)
        return LEAST_COMPACT_VALUES;
    if (options->schema && !wanted->compact)
        return options->schema->inputs + options->schema->outputs;
    return options->ignore ? 2 : reader->columns;
}

/* Refuses a file that cannot fit before it is read, or has the reader stop once it cannot. A small
 * LIBSVM file can stand for a vast matrix, and a pipe need never end. */
static arch_status check_memory(nn_reader *reader, const nn_load_request *wanted)
{
    size_t values = least_values(reader, wanted);
    double row_bytes = (double)(values * arch_type_size(wanted->options.type));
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
    return nn_stream_look_at_dates(stream);
}

static arch_status make_schema(nn_draft *draft, const nn_dataset_options *options)
{
    ARCH_TRY(nn_schema_from_data(draft->stream.reader, options, &draft->remarks, &draft->shape.rows,
                                 &draft->own_schema));
    draft->schema = draft->own_schema;
    return nn_stream_bind(&draft->stream, draft->schema, true);
}

/* Counts the rows and their compact values, and describes a new schema's columns in detail. */
static arch_status take_census(nn_draft *draft, const nn_load_request *wanted)
{
    const nn_dataset_options *options = &wanted->options;
    nn_stream *stream = &draft->stream;
    size_t values = 0;
    ARCH_TRY(nn_stream_give_cells(stream, true));
    ARCH_TRY(nn_census_take(stream, draft->shape.rows, options->detailed ? draft->own_schema : NULL,
                            options->scale == NN_SCALE_DEFAULT, wanted->compact ? &values : NULL));
    draft->shape.rows = stream->rows;
    draft->shape.compact_values = values;
    return nn_stream_give_cells(stream, wanted->compact);
}

static arch_status plan(nn_draft *draft, const void *arg)
{
    const nn_load_request *wanted = arg;
    const nn_dataset_options *options = &wanted->options;
    if ((unsigned)options->task > NN_TASK_MULTILABEL || (unsigned)options->scale > NN_SCALE_NONE)
        return ARCH_FAIL(ARCH_EINVAL, "a dataset has no task %d or no scale %d", (int)options->task,
                         (int)options->scale);
    ARCH_TRY(nn_target_options_check(options));
    ARCH_TRY(open_reader(wanted, &draft->stream.reader));
    nn_reader *reader = draft->stream.reader;
    ARCH_TRY(check_memory(reader, wanted));
    ARCH_TRY(nn_side_columns_find(reader, options, &draft->side));
    draft->targets_apart = reader->targets > 0;
    draft->shape = (struct nn_dataset_shape){.grouped = options->group != NULL,
                                             .timed = options->split_by != NULL,
                                             .weighted = options->row_weights != NULL};
    ARCH_TRY(options->schema ? follow_schema(draft, options) : make_schema(draft, options));
    bool known = !options->schema && !options->detailed && !wanted->compact;
    return known ? ARCH_OK : take_census(draft, wanted);
}

/* ---- The last reading ---- */

/* Returns whether every value is within the range of the type. Nearly always the sum of their
 * squares shows that at once. */
static bool store(const nn_draft *draft, const double *values, size_t count, arch_type type,
                  void *array, size_t row)
{
    const nn_precision *precision = nn_precision_of(type);
    bool is_small = draft->kernels->dot(count, values, values) <= precision->largest;
    for (size_t i = 0; !is_small && i < count; i++)
        if (fabs(values[i]) > precision->largest)
            return false;
    precision->from_doubles(count, values, (char *)array + row * count * arch_type_size(type));
    return true;
}

static arch_status fail_changed(const nn_stream *stream)
{
    return ARCH_FAIL(ARCH_EIO, "%s changed while it was read", nn_reader_file(stream->reader, 0));
}

/* Reads the next row, or the end, and insists that the first reading saw the same. */
static arch_status read_again(nn_stream *stream, bool expects_row)
{
    const nn_row *row;
    ARCH_TRY(nn_stream_next(stream, &row));
    return expects_row == (row != NULL) ? ARCH_OK : fail_changed(stream);
}

/* Where the matrices' parts of some rows are gathered. A compact dataset has no inputs there. */
typedef struct {
    size_t first, rows;
    char *inputs, *targets, *weights;
} chunk;

static arch_status take_row(nn_dataset *dataset, nn_draft *draft, const chunk *to, size_t i)
{
    nn_stream *stream = &draft->stream;
    const nn_schema *schema = dataset->schema;
    arch_type type = spread_matrix_type(dataset->targets);
    size_t row = to->first + i;
    double weight;
    ARCH_TRY(read_again(stream, true));
    ARCH_TRY(nn_side_columns_read(&draft->side, stream, dataset->keys ? &dataset->keys[row] : NULL,
                                  &weight));
    if (!dataset->inputs &&
        dataset->compact.starts[row] + nn_compact_length(schema, stream->cells) >
            draft->shape.compact_values)
        return fail_changed(stream);
    draft->total_weight += weight;
    spread_store(type, to->weights, i, weight);
    if (store(draft, stream->row.targets, schema->outputs, type, to->targets, i) &&
        (dataset->inputs
             ? store(draft, stream->row.inputs, schema->inputs, type, to->inputs, i)
             : nn_compact_add(&dataset->compact, row, stream->cells, stream->row.targets, weight)))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT, "%s, row %zu has a value too large for %s precision",
                     nn_reader_file(stream->reader, 0), stream->reader->row, arch_type_name(type));
}

static void send_part(spread_matrix *matrix, const chunk *from, const void *values)
{
    size_t columns = matrix ? spread_matrix_columns(matrix) : 0;
    if (matrix)
        spread_matrix_put_patch(matrix, from->first, 0, from->rows, columns, values, columns);
}

static arch_status send_rows(nn_dataset *dataset, nn_draft *draft)
{
    size_t size = arch_type_size(spread_matrix_type(dataset->targets));
    size_t inputs = dataset->inputs ? dataset->schema->inputs : 0,
           outputs = dataset->schema->outputs;
    size_t row_size = (inputs + outputs + 1) * size, step = CHUNK_BYTES / row_size + 1;
    if (!(draft->chunk = malloc(step * row_size)))
        return NN_OUT_OF_MEMORY();
    chunk part = {.inputs = draft->chunk, .targets = draft->chunk + step * inputs * size};
    part.weights = part.targets + step * outputs * size;
    for (; part.first < dataset->rows; part.first += step) {
        part.rows = nn_least(step, dataset->rows - part.first);
        for (size_t i = 0; i < part.rows; i++)
            ARCH_TRY(take_row(dataset, draft, &part, i));
        send_part(dataset->inputs, &part, part.inputs);
        send_part(dataset->targets, &part, part.targets);
        send_part(dataset->weights, &part, part.weights);
        arch_fence(dataset->node); /* or the transport could pile up the whole data here */
    }
    return ARCH_OK;
}

static arch_status fill(nn_dataset *dataset, nn_draft *draft, const void *arg)
{
    (void)arg;
    if (!draft)
        return ARCH_OK;
    nn_stream *stream = &draft->stream;
    ARCH_TRY(spread_kernels_for(NULL, ARCH_DOUBLE, &draft->kernels));
    ARCH_TRY(nn_stream_restart(stream));
    ARCH_TRY(send_rows(dataset, draft));
    ARCH_TRY(read_again(stream, false));
    nn_reader_describe(stream->reader, &draft->origin);

    /* The remarks on reading go before the survey's. */
    nn_remarks_append(&stream->remarks, &draft->remarks);
    nn_remarks_release(&draft->remarks);
    nn_remarks_append(&draft->remarks, &stream->remarks);
    return ARCH_OK;
}

arch_status nn_dataset_read(const nn_load_request *wanted, nn_dataset **dataset)
{
    static const nn_dataset_source source = {plan, fill};
    return nn_dataset_make(arch_self(), wanted->options.type, &source, wanted, dataset);
}

static arch_status load(nn_load_request wanted, const nn_dataset_options *options,
                        nn_dataset **dataset)
{
    if (options)
        wanted.options = *options;
    return nn_dataset_read(&wanted, dataset);
}

arch_status(nn_dataset_load)(arch_node *node, const char *path, const nn_dataset_options *options,
                             nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    return load((nn_load_request){.from_file = true, .path = path}, options, dataset);
}

arch_status(nn_dataset_create)(arch_node *node, const nn_arrays *arrays,
                               const nn_dataset_options *options, nn_dataset **dataset)
{
    ARCH_REQUIRE(node);
    return load((nn_load_request){.arrays = arrays}, options, dataset);
}
