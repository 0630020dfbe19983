/* Data files: the schema of one reads "@@test", or the same file. With "@@dataset" they are loaded
 * in a run too, which is ten times slower. */
#include "tests/fuzz/fuzz.h"

#include "nn/data/survey/survey_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST = 1000 }; /* a few bytes of LIBSVM can stand for a million columns */

static void check_json(const nn_schema *schema)
{
    char *json, *again;
    nn_schema *loaded, *copy;
    FUZZ_CHECK(nn_schema_to_json(schema, &json) == ARCH_OK);
    FUZZ_CHECK(nn_schema_from_json(json, &loaded) == ARCH_OK);
    FUZZ_CHECK(nn_schema_copy(loaded, &copy) == ARCH_OK);
    FUZZ_CHECK(nn_schema_to_json(copy, &again) == ARCH_OK && strcmp(json, again) == 0);
    nn_schema_destroy(loaded);
    nn_schema_destroy(copy);
    free(json);
    free(again);
}

static void check_finite(spread_matrix *matrix)
{
    spread_block block = spread_matrix_local(matrix);
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            FUZZ_CHECK(isfinite(((const float *)block.data)[i * block.stride + j]));
}

static arch_status read_stream(fuzz_input *input, const nn_schema *schema)
{
    nn_stream_options options = {.reader = fuzz_reader_options(input),
                                 .with_targets = !fuzz_text(input, "keep"),
                                 .targets = fuzz_file(input, "targets"),
                                 .keep = fuzz_text(input, "keep"),
                                 .ignore = fuzz_text(input, "extra")};
    const char *path = fuzz_file(input, fuzz_text(input, "test") ? "test" : "");
    nn_stream *stream;
    arch_status status = nn_stream_open(schema, path, &options, &stream);
    const nn_row *row;
    while (status == ARCH_OK && (status = nn_stream_next(stream, &row)) == ARCH_OK && row) {
        FUZZ_CHECK(!row->targets || row->label < nn_schema_outputs(schema));
        for (size_t i = 0; i < nn_stream_kept(stream); i++)
            FUZZ_CHECK(*nn_stream_kept_name(stream, i) && strlen(row->kept[i]) < NN_MAX_LINE);
    }
    nn_stream_close(stream);
    return status;
}

static nn_dataset_options dataset_options(fuzz_input *input)
{
    return (nn_dataset_options){
        .type = ARCH_FLOAT,
        .reader = fuzz_reader_options(input),
        .targets = fuzz_file(input, "targets"),
        .target = fuzz_text(input, "target"),
        .ignore = fuzz_text(input, "ignore"),
        .categorical = fuzz_text(input, "categorical"),
        .task = (nn_task)fuzz_number(input, "task", NN_TASK_REGRESS + 1),
        .scale = (nn_scale)fuzz_number(input, "scale", NN_SCALE_NONE + 1),
    };
}

static arch_status infer_and_read(fuzz_input *input)
{
    nn_dataset_options options = dataset_options(input);
    nn_reader *reader;
    nn_schema *schema = NULL;
    nn_remarks remarks = {0};
    size_t rows;
    arch_status status =
        nn_reader_open_both(fuzz_file(input, ""), options.targets, &options.reader, NULL, &reader);
    if (status == ARCH_OK && reader->columns > WIDEST)
        status = ARCH_FAIL(ARCH_EUNSUPPORTED, "too wide to be quick");
    if (status == ARCH_OK)
        status = nn_schema_from_data(reader, &options, &remarks, &rows, &schema);
    if (status == ARCH_OK) {
        check_json(schema);
        status = read_stream(input, schema);
    }
    nn_remarks_release(&remarks);
    nn_schema_destroy(schema);
    nn_reader_close(reader);
    return status;
}

static arch_status load(arch_node *node, fuzz_input *input, const char *part,
                        const nn_schema *schema, nn_dataset **dataset)
{
    nn_dataset_options options = dataset_options(input);
    options.schema = schema;
    arch_status status = nn_dataset_load(node, fuzz_file(input, part), &options, dataset);
    if (status == ARCH_OK) {
        check_finite(nn_dataset_inputs(*dataset));
        check_finite(nn_dataset_targets(*dataset));
    }
    return status;
}

static arch_status load_both(arch_node *node, void *input)
{
    nn_dataset *dataset, *test;
    arch_status status = load(node, input, "", NULL, &dataset);
    if (status == ARCH_OK && fuzz_text(input, "test"))
        status = load(node, input, "test", nn_dataset_schema(dataset), &test);
    return status;
}

arch_status fuzz_data(fuzz_input *input)
{
    arch_status status = fuzz_verdict(infer_and_read(input));
    bool loads = status == ARCH_OK && fuzz_text(input, "dataset");
    return loads ? fuzz_verdict(fuzz_run(load_both, input)) : status;
}
