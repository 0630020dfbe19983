/* Whether a column of numbers only names its rows. In a sorted table it gives away the target, and
 * in any other it is noise. */
#include "nn/data/survey/survey_impl.h"

enum { LEAST_ROWS = 20 };

static bool is_among(const char *name, const char *const *names)
{
    while (*names && !nn_names_alike(name, *names))
        names++;
    return *names != NULL;
}

static bool is_named_like_id(const char *name)
{
    if (is_among(name, (const char *const[]){"id", "index", "no", "number", "row", "key",
                                             "unnamed 0", NULL}))
        return true;
    size_t size = strlen(name);
    if (size < 3)
        return false;
    const char *end = name + size - 2; /* user_id and PassengerId, but not acid */
    return nn_equal_ignoring_case(end, "id") && (*end == 'I' || strchr("_- .", end[-1]));
}

/* A series is often listed along such a quantity, one step to a row. */
static bool is_named_like_axis(const char *name)
{
    return is_among(name, (const char *const[]){"x", "x0", "x1", "t", "time", "step", "second",
                                                "minute", "hour", "day", "week", "month", "year",
                                                "period", "age", NULL});
}

/* For rising numbers: whether they count from about 0, perhaps past a few rows that are gone. */
static bool counts_rows(const nn_survey *survey, size_t column)
{
    for (size_t i = 0; i < survey->sample_count; i++) {
        double ahead = nn_survey_sampled(survey, i, column).number - (double)survey->sample_rows[i];
        if (!(ahead >= 0 && ahead <= 1 + (double)survey->rows / 10))
            return false;
    }
    return true;
}

nn_id_verdict nn_survey_judge_id(const nn_survey *survey, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    double first = nn_survey_sampled(survey, 0, column).number;
    if (profile->kind != NN_KIND_NUMBERS || profile->kept || survey->reader->is_image ||
        first > floor(first))
        return NN_NO_ID;
    nn_sampled_numbers sampled = nn_survey_sampled_numbers(survey, column);
    if (!sampled.whole || sampled.count < LEAST_ROWS || 10 * sampled.distinct < 9 * sampled.count)
        return NN_NO_ID;
    const char *name = nn_reader_name(survey->reader, column);
    if (name && is_named_like_id(name))
        return NN_SURELY_ID;
    if (sampled.rising && counts_rows(survey, column) &&
        (name ? !is_named_like_axis(name) : column == 0 && survey->reader->lines.source))
        return NN_SURELY_ID;
    return sampled.rising || (!name && column == 0) ? NN_MAYBE_ID : NN_NO_ID;
}
