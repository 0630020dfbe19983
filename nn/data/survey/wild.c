/* Finds wild values: a few that lie so far from the rest of their column that its deviation is all
 * theirs, and the rest would be scaled to one point. A long tail has no gap, and is left alone.
 *
 * The sample names the suspect columns at no cost to the others. One more pass over the file counts
 * their values by distance, and if that shows a gap, another gathers their moments without those
 * beyond it. */
#include "nn/data/survey/survey_impl.h"

enum {
    LEAST_VALUES = 5, /* in the sample, apart from the median */
    FLATTENING = 8,   /* the ratio of the deviation to the reach that makes a suspect */
    GAP = 4           /* empty bins, each twice as wide as the last */
};

/* The cheap test first: in a flattened column, most values are close to their neighbours. */
static bool looks_flat(const nn_survey *survey, size_t column, double deviation)
{
    size_t near = 0, far = 0;
    for (size_t i = 1; i < survey->sample_count; i++) {
        double step = fabs(nn_survey_sampled(survey, i, column).number -
                           nn_survey_sampled(survey, i - 1, column).number);
        near += step <= deviation / 2;
        far += step > deviation / 2;
    }
    return near > far;
}

static arch_status suspect(nn_survey *survey, size_t column)
{
    nn_moments moments = nn_survey_moments(survey, column);
    double count = (double)nn_survey_numbers(survey, column), offset = moments.sum / count;
    double deviation =
        isfinite(moments.squares) ? sqrt(moments.squares / count - offset * offset) : INFINITY;
    if (!(deviation > 0) || !looks_flat(survey, column, deviation))
        return ARCH_OK;
    double values[NN_MOST_SAMPLED];
    size_t sampled = nn_survey_sorted_sample(survey, column, values);
    double median = values[sampled / 2];
    size_t low = 0, high = sampled, apart = 0;
    for (size_t i = 0; i < sampled; i++)
        apart += values[i] != median;
    if (apart < LEAST_VALUES)
        return ARCH_OK;
    /* The reach is the distance of the farthest value, once the farthest tenth is gone. */
    for (size_t gone = 0; gone <= apart / 10; gone++) {
        if (median - values[low] > values[high - 1] - median)
            low++;
        else
            high--;
    }
    double reach = fmax(median - values[low], values[high - 1] - median);
    if (deviation <= FLATTENING * reach)
        return ARCH_OK;
    nn_tail *tail = survey->profiles[column].tail = calloc(1, sizeof *tail);
    if (!tail)
        return NN_OUT_OF_MEMORY();
    *tail = (nn_tail){.median = median, .reach = reach, .fence = INFINITY};
    return ARCH_OK;
}

bool nn_survey_is_wild(nn_survey *survey, size_t column, nn_cell cell)
{
    nn_tail *tail = survey->profiles[column].tail;
    double distance = fabs(cell.number - tail->median) / tail->reach;
    int bin = distance < 1 ? 0 : ilogb(fmin(distance, 0x1p62)) + 1;
    tail->bins[bin]++;
    if (distance <= tail->fence)
        return false;
    if (tail->wild.count++ == 0)
        tail->wild = (nn_incident){
            1, nn_reader_place(survey->reader, column),
            nn_excerpt_of(cell.text ? cell.text : nn_text_number(cell.number, -8).text)};
    return true;
}

/* Puts the fence in the first gap that has only a few values beyond it. */
static bool find_gap(nn_tail *tail, size_t count)
{
    size_t beyond = count, empty = 0;
    for (int bin = 0; bin < NN_TAIL_BINS && beyond > 0; bin++) {
        beyond -= tail->bins[bin];
        empty = tail->bins[bin] == 0 && bin > 0 ? empty + 1 : 0;
        if (empty >= GAP && (beyond == 1 || beyond * NN_STRAY_SHARE <= count)) {
            tail->fence = ldexp(1, bin - 1);
            return true;
        }
    }
    return false;
}

/* No value of a target can stand in for another, so there the user must say what it is. */
static arch_status report(const nn_survey *survey, size_t column, size_t *warnings)
{
    const nn_profile *profile = &survey->profiles[column];
    const nn_incident *wild = &profile->tail->wild;
    if (profile->role == NN_ROLE_TARGET)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_MISSING_OR_SCALE),
                       "%s: '%s' is so far from the other targets that they could not be learnt "
                       "beside it (%zu such value%s in all)",
                       wild->place.text, wild->value.text, wild->count, nn_plural(wild->count));
    if ((*warnings)++ < NN_MOST_WARNINGS)
        nn_remarks_add(survey->remarks, NN_WARNING, NN_REMEDY(NN_REMEDY_MISSING_OR_SCALE),
                       "%s: '%s' is far from the rest of its column, so it counts as just beyond "
                       "their range (%zu such value%s in all)",
                       wild->place.text, wild->value.text, wild->count, nn_plural(wild->count));
    return ARCH_OK;
}

arch_status nn_survey_fence_wild(nn_survey *survey)
{
    if (survey->options->scale != NN_SCALE_DEFAULT || survey->reader->is_image)
        return ARCH_OK;
    size_t columns = survey->reader->columns, suspects = 0, fenced = 0, warnings = 0;
    for (size_t j = 0; j < columns; j++) {
        const nn_profile *profile = &survey->profiles[j];
        bool scaled = profile->role == NN_ROLE_INPUT ||
                      (profile->role == NN_ROLE_TARGET && survey->task == NN_TASK_REGRESS);
        if (scaled && profile->kind != NN_KIND_CATEGORIES)
            ARCH_TRY(suspect(survey, j));
        suspects += profile->tail != NULL;
    }
    if (suspects == 0)
        return ARCH_OK;
    ARCH_TRY(nn_survey_run(survey));
    for (size_t j = 0; j < columns; j++)
        fenced += survey->profiles[j].tail &&
                  find_gap(survey->profiles[j].tail, nn_survey_numbers(survey, j));
    if (fenced > 0)
        ARCH_TRY(nn_survey_run(survey));
    for (size_t j = 0; j < columns; j++)
        if (nn_survey_wild(survey, j) > 0)
            ARCH_TRY(report(survey, j, &warnings));
    return ARCH_OK;
}
