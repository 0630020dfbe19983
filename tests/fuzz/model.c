/* Models, which predict a row and "@@test"; with "@@resume", checkpoints, which train an epoch. */
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static arch_status predict_row(const nn_model *model, const char *cell)
{
    const nn_schema *schema = nn_model_schema(model);
    size_t columns = nn_schema_input_columns(schema);
    const char **cells = calloc(columns, sizeof *cells);
    double *outputs = calloc(nn_schema_outputs(schema), sizeof *outputs);
    FUZZ_CHECK(cells && outputs);
    for (size_t i = 0; i < columns; i += 2)
        cells[i] = cell;
    nn_answer answer;
    arch_status status = nn_model_predict(model, cells, outputs, &answer);
    FUZZ_CHECK(status != ARCH_OK || answer.index < nn_schema_outputs(schema));
    free(outputs);
    free(cells);
    return status;
}

static arch_status evaluate(const nn_model *model, const char *path)
{
    nn_stream *stream;
    nn_evaluation evaluation = {0};
    arch_status status = nn_stream_open(nn_model_schema(model), path,
                                        &(nn_stream_options){.with_targets = true}, &stream);
    if (status == ARCH_OK)
        status = nn_model_evaluate(model, stream, &evaluation);
    nn_evaluation_release(&evaluation);
    nn_stream_close(stream);
    return status;
}

static arch_status predict(fuzz_input *input)
{
    nn_model_options options = {
        .activation = (nn_activation)fuzz_number(input, "activation", NN_SOFTMAX + 1),
        .output_activation = (nn_activation)fuzz_number(input, "output", NN_SOFTMAX + 1),
        .layer_order = fuzz_text(input, "order")};
    nn_model *model;
    arch_status status = nn_model_load(fuzz_tensor_file(input), &options, &model);
    if (status == ARCH_OK)
        status = predict_row(model, fuzz_text(input, "cell"));
    if (status == ARCH_OK && fuzz_text(input, "test"))
        status = evaluate(model, fuzz_file(input, "test"));
    nn_model_destroy(model);
    return status;
}

static bool stop(const nn_progress *progress, void *arg)
{
    (void)progress;
    (void)arg;
    return false;
}

static arch_status resume(arch_node *node, void *input)
{
    static const float inputs[] = {0, 0, 0, 1, 1, 0, 1, 1, 2, 0, 2, 1, 3, 0, 3, 1};
    static const float classes[] = {0, 1, 1, 0, 0, 1, 1, 0};
    nn_arrays arrays = {.rows = 8,
                        .input_columns = 2,
                        .target_columns = 1,
                        .inputs = inputs,
                        .targets = classes,
                        .type = ARCH_FLOAT};
    bool reads = arch_node_id(node) == 0;
    nn_net_options start = {.init = reads ? fuzz_tensor_file(input) : "",
                            .layout = (nn_layout_kind)fuzz_number(input, "resume", 3)};
    nn_train_options options = {.resume = reads ? fuzz_tensor_file(input) : "",
                                .keep_on_learning = stop};
    nn_dataset *data;
    nn_net *net;
    FUZZ_CHECK(nn_dataset_create(node, &arrays, NULL, &data) == ARCH_OK);
    arch_status status = nn_net_create(data, &start, &net);
    return status == ARCH_OK ? nn_net_train(net, data, &options) : status;
}

arch_status fuzz_model(fuzz_input *input)
{
    return fuzz_verdict(fuzz_text(input, "resume") ? fuzz_run(resume, input) : predict(input));
}
