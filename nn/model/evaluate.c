/* Scoring predictions against known targets. */
#include "nn/model/model_impl.h"

#include <float.h>

/* ---- The scorer ---- */

arch_status nn_scorer_init(nn_scorer *scorer, arch_node *owner, const nn_schema *schema)
{
    *scorer = (nn_scorer){.schema = schema};
    if (nn_schema_task(schema) != NN_TASK_REGRESS)
        return ARCH_OK;
    nn_evaluation *sums = &scorer->sums;
    scorer->numbers = nn_schema_target_columns(schema);
    sums->residuals = arch_alloc(owner, scorer->numbers, sizeof *sums->residuals);
    if (!sums->residuals)
        return ARCH_ENOMEM;
    if (nn_schema_quantiles(schema)->count == 0)
        return ARCH_OK;
    sums->quantiles = arch_alloc(owner, nn_schema_outputs(schema), sizeof *sums->quantiles);
    return sums->quantiles ? ARCH_OK : ARCH_ENOMEM;
}

/* The floor keeps one confident mistake from making the mean infinite. */
static double surprise(double probability)
{
    return -log(fmax(probability, DBL_EPSILON));
}

static void add_class(nn_scorer *scorer, const nn_prediction *row)
{
    double total = 0; /* logistic outputs need not add up to 1 */
    for (size_t i = 0, count = nn_schema_outputs(scorer->schema); i < count; i++) {
        total += row->outputs[i];
        if (scorer->tallies)
            scorer->tallies[i].counts[i == row->actual][i == row->index]++;
    }
    scorer->correct += row->index == row->actual;
    scorer->sums.log_loss += surprise(row->outputs[row->actual] / total);
    if (scorer->sums.confusion)
        nn_confusion_add(scorer->sums.confusion, row->actual, row->index);
}

static void add_labels(nn_scorer *scorer, const nn_prediction *row)
{
    size_t count = nn_schema_outputs(scorer->schema), right = 0;
    for (size_t i = 0; i < count; i++) {
        double output = row->outputs[i];
        bool actual = row->targets[i] > NN_LABEL_THRESHOLD, given = output > NN_LABEL_THRESHOLD;
        right += actual == given;
        scorer->sums.log_loss += surprise(actual ? output : 1 - output) / (double)count;
        if (scorer->tallies)
            scorer->tallies[i].counts[actual][given]++;
    }
    scorer->correct += right == count;
}

/* The level nearest 0.5, and the lower of two that differ only by rounding; 0 if there is none. */
static size_t middle_level(const nn_quantiles *quantiles)
{
    size_t k = 0;
    while (k + 1 < quantiles->count && quantiles->levels[k] + quantiles->levels[k + 1] < 1 - 1e-12)
        k++;
    return k;
}

static void add_numbers(nn_scorer *scorer, const nn_prediction *row)
{
    const nn_quantiles *quantiles = nn_schema_quantiles(scorer->schema);
    size_t middle = middle_level(quantiles);
    for (size_t i = 0; i < scorer->numbers; i++) {
        size_t unit = nn_schema_target_column(scorer->schema, i)->unit;
        double target = row->targets[unit];
        nn_residuals_add(&scorer->sums.residuals[i], target, row->outputs[unit + middle]);
        for (size_t k = 0; k < quantiles->count; k++) {
            nn_quantile_score *sums = &scorer->sums.quantiles[unit + k];
            double excess = row->outputs[unit + k] - target;
            sums->pinball += ((excess > 0) - quantiles->levels[k]) * excess;
            sums->coverage += excess >= 0;
        }
    }
}

void nn_scorer_add(nn_scorer *scorer, const nn_prediction *prediction)
{
    static void (*const add[])(nn_scorer *, const nn_prediction *) = {
        [NN_TASK_CLASSIFY] = add_class,
        [NN_TASK_REGRESS] = add_numbers,
        [NN_TASK_MULTILABEL] = add_labels,
    };
    scorer->sums.rows++;
    scorer->sums.loss += prediction->loss;
    add[nn_schema_task(scorer->schema)](scorer, prediction);
}

/* ---- A model on a stream ---- */

static void forget_ranks(nn_scorer *scorer)
{
    for (size_t i = 0; scorer->tallies && i < nn_schema_outputs(scorer->schema); i++)
        nn_label_tally_release(&scorer->tallies[i]);
}

static arch_status rank_row(nn_scorer *scorer, const nn_prediction *row)
{
    size_t count = nn_schema_outputs(scorer->schema), most_rows = NN_MAX_RANKED / count;
    if (scorer->sums.rows == most_rows + 1)
        forget_ranks(scorer);
    for (size_t i = 0; scorer->sums.rows <= most_rows && i < count; i++)
        ARCH_TRY(nn_label_tally_rank(&scorer->tallies[i], row->targets[i] > NN_LABEL_THRESHOLD,
                                     row->outputs[i]));
    return ARCH_OK;
}

static arch_status score_row(const nn_prediction *prediction, void *arg)
{
    nn_scorer *scorer = arg;
    if (!prediction->targets)
        return ARCH_FAIL(ARCH_EINVAL, "a model is scored on a stream that was opened with targets");
    nn_scorer_add(scorer, prediction);
    return scorer->tallies ? rank_row(scorer, prediction) : ARCH_OK;
}

static arch_status prepare(nn_scorer *scorer, const nn_schema *schema)
{
    size_t outputs = nn_schema_outputs(schema);
    ARCH_TRY(nn_scorer_init(scorer, NULL, schema));
    if (scorer->numbers)
        return ARCH_OK;
    if (nn_schema_task(schema) == NN_TASK_CLASSIFY)
        ARCH_TRY(nn_confusion_create(outputs, &scorer->sums.confusion));
    scorer->tallies = arch_alloc(NULL, outputs, sizeof *scorer->tallies);
    scorer->sums.labels = arch_alloc(NULL, outputs, sizeof *scorer->sums.labels);
    return scorer->tallies && scorer->sums.labels ? ARCH_OK : ARCH_ENOMEM;
}

/* Returns the mean AUC. */
static double score_labels(nn_scorer *scorer)
{
    double sum = 0, count = 0;
    for (size_t i = 0; scorer->sums.labels && i < nn_schema_outputs(scorer->schema); i++) {
        nn_label_score score = scorer->sums.labels[i] = nn_label_tally_score(&scorer->tallies[i]);
        if (!isnan(score.auc)) {
            sum += score.auc;
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

static void take_means(nn_scorer *scorer, nn_activation output)
{
    nn_evaluation *sums = &scorer->sums;
    double rows = (double)sums->rows;
    bool probabilities = sums->labels && nn_loss_allows(NN_CROSS_ENTROPY, output);
    sums->loss /= rows;
    sums->accuracy = sums->labels ? (double)scorer->correct / rows : NAN;
    sums->log_loss = probabilities ? sums->log_loss / rows : NAN;
    sums->auc = score_labels(scorer);
    for (size_t i = 0; sums->quantiles && i < nn_schema_outputs(scorer->schema); i++) {
        sums->quantiles[i].pinball /= rows;
        sums->quantiles[i].coverage /= rows;
    }
}

static arch_status score_stream(const nn_model *model, nn_stream *stream, const nn_row_watch *watch,
                                nn_scorer *scorer)
{
    ARCH_TRY(prepare(scorer, nn_model_schema(model)));
    ARCH_TRY(nn_model_predict_watched(model, stream, watch, score_row, scorer));
    take_means(scorer, nn_model_design(model)->output_activation);
    return ARCH_OK;
}

arch_status nn_model_evaluate_watched(const nn_model *model, nn_stream *stream,
                                      const nn_row_watch *watch, nn_evaluation *evaluation)
{
    nn_scorer scorer;
    arch_status status = score_stream(model, stream, watch, &scorer);
    forget_ranks(&scorer);
    arch_free(scorer.tallies);
    *evaluation = scorer.sums;
    if (status != ARCH_OK)
        nn_evaluation_release(evaluation);
    return status;
}

arch_status nn_model_evaluate(const nn_model *model, nn_stream *stream, nn_evaluation *evaluation)
{
    return nn_model_evaluate_watched(model, stream, NULL, evaluation);
}

void nn_evaluation_release(nn_evaluation *evaluation)
{
    nn_confusion_destroy(evaluation->confusion);
    arch_free(evaluation->residuals);
    arch_free(evaluation->quantiles);
    arch_free(evaluation->labels);
    *evaluation = (nn_evaluation){0};
}
