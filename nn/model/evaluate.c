/* Scoring a model on known targets. */
#include "nn/model/model.h"

typedef struct {
    nn_evaluation *evaluation;
    size_t outputs;
} tally;

static arch_status count_row(const nn_prediction *prediction, void *arg)
{
    const tally *sums = arg;
    nn_evaluation *evaluation = sums->evaluation;
    if (!prediction->targets)
        return ARCH_FAIL(ARCH_EINVAL, "a model is scored on a stream that was opened with targets");
    evaluation->rows++;
    evaluation->loss += prediction->loss;
    if (evaluation->confusion)
        nn_confusion_add(evaluation->confusion, prediction->actual, prediction->index);
    for (size_t i = 0; evaluation->residuals && i < sums->outputs; i++)
        nn_residuals_add(&evaluation->residuals[i], prediction->targets[i], prediction->outputs[i]);
    return ARCH_OK;
}

arch_status nn_model_evaluate(const nn_model *model, nn_stream *stream, nn_evaluation *evaluation)
{
    *evaluation = (nn_evaluation){0};
    tally sums = {evaluation, nn_schema_outputs(nn_model_schema(model))};
    arch_status status;
    if (nn_schema_task(nn_model_schema(model)) == NN_TASK_CLASSIFY) {
        status = nn_confusion_create(sums.outputs, &evaluation->confusion);
    } else {
        evaluation->residuals = arch_alloc(NULL, sums.outputs, sizeof(nn_residuals));
        status = evaluation->residuals ? ARCH_OK : ARCH_ENOMEM;
    }
    if (status == ARCH_OK)
        status = nn_model_predict_stream(model, stream, count_row, &sums);
    if (status == ARCH_OK)
        evaluation->loss /= (double)evaluation->rows;
    else
        nn_evaluation_release(evaluation);
    return status;
}

void nn_evaluation_release(nn_evaluation *evaluation)
{
    nn_confusion_destroy(evaluation->confusion);
    arch_free(evaluation->residuals);
    *evaluation = (nn_evaluation){0};
}
