/* Scoring predictions against known targets. */
#include "nn/model/model_impl.h"

arch_status nn_scorer_init(nn_scorer *scorer, arch_node *owner, const nn_schema *schema)
{
    *scorer = (nn_scorer){0};
    if (nn_schema_task(schema) == NN_TASK_CLASSIFY)
        return ARCH_OK;
    scorer->numbers = nn_schema_outputs(schema);
    scorer->sums.residuals = arch_alloc(owner, scorer->numbers, sizeof(nn_residuals));
    return scorer->sums.residuals ? ARCH_OK : ARCH_ENOMEM;
}

void nn_scorer_add(nn_scorer *scorer, const nn_prediction *prediction)
{
    nn_evaluation *sums = &scorer->sums;
    sums->rows++;
    sums->loss += prediction->loss;
    scorer->correct += prediction->index == prediction->actual;
    if (sums->confusion)
        nn_confusion_add(sums->confusion, prediction->actual, prediction->index);
    for (size_t i = 0; i < scorer->numbers; i++)
        nn_residuals_add(&sums->residuals[i], prediction->targets[i], prediction->outputs[i]);
}

static arch_status score_row(const nn_prediction *prediction, void *scorer)
{
    if (!prediction->targets)
        return ARCH_FAIL(ARCH_EINVAL, "a model is scored on a stream that was opened with targets");
    nn_scorer_add(scorer, prediction);
    return ARCH_OK;
}

static arch_status score_stream(const nn_model *model, nn_stream *stream, nn_scorer *scorer)
{
    const nn_schema *schema = nn_model_schema(model);
    ARCH_TRY(nn_scorer_init(scorer, NULL, schema));
    if (nn_schema_task(schema) == NN_TASK_CLASSIFY)
        ARCH_TRY(nn_confusion_create(nn_schema_outputs(schema), &scorer->sums.confusion));
    ARCH_TRY(nn_model_predict_stream(model, stream, score_row, scorer));
    scorer->sums.loss /= (double)scorer->sums.rows;
    return ARCH_OK;
}

arch_status nn_model_evaluate(const nn_model *model, nn_stream *stream, nn_evaluation *evaluation)
{
    nn_scorer scorer;
    arch_status status = score_stream(model, stream, &scorer);
    *evaluation = scorer.sums;
    if (status != ARCH_OK)
        nn_evaluation_release(evaluation);
    return status;
}

void nn_evaluation_release(nn_evaluation *evaluation)
{
    nn_confusion_destroy(evaluation->confusion);
    arch_free(evaluation->residuals);
    *evaluation = (nn_evaluation){0};
}
