#include "nn/report/report_impl.h"

#include "nn/base/base_impl.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

struct nn_confusion {
    size_t classes;
    size_t counts[]; /* a row for each actual class */
};

static double ratio(double part, size_t whole)
{
    return whole ? part / (double)whole : NAN;
}

arch_status nn_confusion_create(size_t classes, nn_confusion **out)
{
    const size_t most_cells = (SIZE_MAX - sizeof(nn_confusion)) / sizeof(size_t);
    *out = NULL;
    if (classes == 0 || classes <= most_cells / classes)
        *out = calloc(1, sizeof(nn_confusion) + classes * classes * sizeof(size_t));
    if (!*out)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for a confusion matrix of %zu classes", classes);
    (*out)->classes = classes;
    return ARCH_OK;
}

void nn_confusion_destroy(nn_confusion *confusion)
{
    free(confusion);
}

static size_t cell(const nn_confusion *confusion, size_t actual, size_t predicted)
{
    assert(actual < confusion->classes && predicted < confusion->classes);
    return actual * confusion->classes + predicted;
}

void nn_confusion_add(nn_confusion *confusion, size_t actual, size_t predicted)
{
    confusion->counts[cell(confusion, actual, predicted)]++;
}

size_t nn_confusion_count(const nn_confusion *confusion, size_t actual, size_t predicted)
{
    return confusion->counts[cell(confusion, actual, predicted)];
}

double nn_confusion_accuracy(const nn_confusion *confusion)
{
    size_t right = 0;
    size_t all = 0;
    for (size_t i = 0; i < confusion->classes; i++) {
        right += nn_confusion_count(confusion, i, i);
        for (size_t j = 0; j < confusion->classes; j++)
            all += nn_confusion_count(confusion, i, j);
    }
    return ratio((double)right, all);
}

static nn_class_score score_class(size_t rows, size_t predictions, size_t right)
{
    return (nn_class_score){
        .rows = rows,
        .precision = ratio((double)right, predictions),
        .recall = ratio((double)right, rows),
        .f1 = ratio(2 * (double)right, rows + predictions),
    };
}

nn_class_score nn_confusion_score(const nn_confusion *confusion, size_t actual)
{
    size_t rows = 0;
    size_t predictions = 0;
    for (size_t other = 0; other < confusion->classes; other++) {
        rows += nn_confusion_count(confusion, actual, other);
        predictions += nn_confusion_count(confusion, other, actual);
    }
    return score_class(rows, predictions, nn_confusion_count(confusion, actual, actual));
}

void nn_residuals_add(nn_residuals *residuals, double actual, double predicted)
{
    double error = predicted - actual;
    residuals->rows++;
    residuals->squared += error * error;
    residuals->absolute += fabs(error);

    /* Welford's update, which keeps a small spread about a large mean. */
    double offset = actual - residuals->mean;
    residuals->mean += offset / (double)residuals->rows;
    residuals->variation += offset * (actual - residuals->mean);
}

nn_numeric_score nn_residuals_score(const nn_residuals *residuals, size_t count)
{
    size_t values = 0;
    size_t varying = 0;
    nn_numeric_score sum = {0};
    for (const nn_residuals *target = residuals; target < residuals + count; target++) {
        values += target->rows;
        sum.rmse += target->squared;
        sum.mae += target->absolute;
        if (target->variation > 0) {
            varying++;
            sum.r2 += 1 - target->squared / target->variation;
        }
    }
    return (nn_numeric_score){
        .rmse = sqrt(ratio(sum.rmse, values)),
        .mae = ratio(sum.mae, values),
        .r2 = ratio(sum.r2, varying),
    };
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double nn_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

arch_status nn_label_tally_rank(nn_label_tally *tally, bool actual, double score)
{
    nn_score_list *list = &tally->scores[actual];
    if (list->count == list->capacity) {
        size_t capacity = list->capacity + list->capacity / 2 + 16;
        double *values = realloc(list->values, capacity * sizeof *values);
        if (!values)
            return ARCH_FAIL(ARCH_ENOMEM, "no memory to rank %zu rows for the AUC", capacity);
        *list = (nn_score_list){list->count, capacity, values};
    }
    list->values[list->count++] = score;
    return ARCH_OK;
}

void nn_label_tally_release(nn_label_tally *tally)
{
    free(tally->scores[false].values);
    free(tally->scores[true].values);
    memset(tally->scores, 0, sizeof tally->scores);
}

/* Mann and Whitney's count of the pairs that are in order, by a walk along both sorted lists. */
static double area_under_curve(nn_score_list *without, nn_score_list *with)
{
    if (without->count == 0 || with->count == 0)
        return NAN;
    qsort(without->values, without->count, sizeof(double), ascending);
    qsort(with->values, with->count, sizeof(double), ascending);
    uint64_t half_pairs = 0;
    for (size_t i = 0, below = 0, not_above = 0; i < with->count; i++) {
        while (below < without->count && without->values[below] < with->values[i])
            below++;
        while (not_above < without->count && without->values[not_above] <= with->values[i])
            not_above++;
        half_pairs += below + not_above;
    }
    return (double)half_pairs / (2 * (double)without->count * (double)with->count);
}

nn_label_score nn_label_tally_score(nn_label_tally *tally)
{
    const size_t *without = tally->counts[false], *with = tally->counts[true];
    size_t rows = with[false] + with[true], others = without[false] + without[true];
    return (nn_label_score){
        .found = score_class(rows, with[true] + without[true], with[true]),
        .accuracy = ratio((double)(with[true] + without[false]), rows + others),
        .auc = area_under_curve(&tally->scores[false], &tally->scores[true]),
    };
}
