/* Predicting all rows of a frame into an array. */
#include "nn/model/model_impl.h"

typedef struct {
    double *next;
    size_t count; /* of a row's outputs */
} sink;

static arch_status store_outputs(const nn_prediction *prediction, void *arg)
{
    sink *to = arg;
    memcpy(to->next, prediction->outputs, to->count * sizeof *to->next);
    to->next += to->count;
    return ARCH_OK;
}

static void find_warning(const nn_stream *stream, nn_remark *warning)
{
    for (size_t i = 0; nn_stream_remark(stream, i); i++)
        if (nn_stream_remark(stream, i)->severity == NN_WARNING)
            *warning = *nn_stream_remark(stream, i);
}

arch_status nn_model_predict_frame(const nn_model *model, const nn_frame *frame, double *outputs,
                                   nn_remark *warning)
{
    if (warning)
        *warning = (nn_remark){0};
    if (!model || !outputs)
        return ARCH_FAIL(ARCH_EINVAL, "predicting needs a model and room for its outputs");
    nn_stream *stream;
    ARCH_TRY(nn_stream_open_frame(model->info.schema, frame, false, &stream));
    sink to = {.count = nn_schema_outputs(model->info.schema)};
    to.next = outputs;
    arch_status status = nn_model_predict_stream(model, stream, store_outputs, &to);
    if (warning)
        find_warning(stream, warning);
    nn_stream_close(stream);
    return status;
}
