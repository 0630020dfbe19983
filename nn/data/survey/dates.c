/* Finds the columns that hold times, their order of day and month, and the cycles that they span.
 */
#include "nn/data/survey/survey_impl.h"

static void quote(const nn_survey *survey, size_t column, const char *word, nn_incident *incident)
{
    if (incident->count++ == 0)
        *incident = (nn_incident){1, nn_reader_place(survey->reader, column), nn_excerpt_of(word)};
}

arch_status nn_survey_watch_dates(nn_survey *survey, size_t column, const char *word)
{
    nn_profile *profile = &survey->profiles[column];
    nn_date_watch *watch = profile->dates;
    size_t times = watch ? watch->dates + watch->clocks : 0;
    nn_date date;
    if (profile->words > 2 * times + NN_DATE_PATIENCE)
        return ARCH_OK;
    if (!nn_date_read(word, &date)) {
        if (watch)
            quote(survey, column, word, &watch->stray);
        return ARCH_OK;
    }
    if (!watch && !(watch = profile->dates = calloc(1, sizeof *watch)))
        return NN_OUT_OF_MEMORY();
    watch->starts_with_stray |= times == 0 && profile->words > 1;
    watch->clocks += date.is_clock;
    watch->dates += !date.is_clock;
    nn_order_clues_add(&watch->clues, &date);
    nn_date_order given = survey->reader->date_order;
    if (given ? isnan(date.seconds[given]) : nn_order_clues_conflict(&watch->clues))
        quote(survey, column, word, &watch->misfit);
    if (isnan(nn_date_seconds(&date, NN_DATES_AUTO)))
        quote(survey, column, word, &watch->doubt);
    return ARCH_OK;
}

static arch_status fail_stray(const nn_survey *survey, size_t column, size_t times)
{
    const nn_profile *profile = &survey->profiles[column];
    const nn_date_watch *watch = profile->dates;
    nn_remedy remedy = {NN_REMEDY_MISSING_OR_COLUMN, column + 1};
    if (watch->starts_with_stray)
        return NN_FAIL(ARCH_EFORMAT, remedy,
                       "%s is not a date or a time, but %zu other values in that column are",
                       profile->first_word, times);
    const nn_incident *stray = &watch->stray;
    if (stray->count == 0)
        return NN_FAIL(ARCH_EFORMAT, remedy,
                       "%s, line %zu, %s holds a number, but %zu other values in that column are "
                       "dates or times",
                       nn_reader_file(survey->reader, column), profile->first_number_line,
                       nn_survey_title(survey, column).text, times);
    return NN_FAIL(ARCH_EFORMAT, remedy,
                   "%s: '%s' is not a date or a time, but %zu other values in that column are",
                   stray->place.text, stray->value.text, times);
}

arch_status nn_survey_decide_times(nn_survey *survey, size_t column)
{
    nn_profile *profile = &survey->profiles[column];
    const nn_date_watch *watch = profile->dates;
    if (!watch || (watch->dates > 0 && watch->clocks > 0))
        return ARCH_OK;
    size_t times = watch->dates + watch->clocks;
    size_t others = profile->words - times + nn_survey_numbers(survey, column);
    /* Scores and lap times, such as 25:10, now and then look like a time of day. */
    if (others * (watch->dates ? 1 : NN_STRAY_SHARE) >= times)
        return ARCH_OK;
    if (others > 0)
        return fail_stray(survey, column, times);

    nn_date_order given = survey->reader->date_order;
    if (watch->misfit.count > 0)
        return nn_fail_date_order(watch->misfit.place, watch->misfit.value, given, !given);
    profile->date_order = given ? given : nn_order_clues_verdict(&watch->clues);
    if (!profile->date_order && watch->doubt.count > 0)
        return nn_fail_date_order(watch->doubt.place, watch->doubt.value, NN_DATES_AUTO, false);
    /* 01/01/2024 and its like say nothing about the dates of a later file. */
    if (!given && !watch->clues.day_and_month_differ && watch->doubt.count == 0)
        profile->date_order = NN_DATES_AUTO;
    profile->kind = NN_KIND_TIMES;
    profile->is_clock = watch->clocks > 0;
    return ARCH_OK;
}

/* A cycle counts if the column goes round it once, in steps that are shorter than it. */
unsigned nn_survey_time_parts(const nn_survey *survey, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    if (profile->is_clock)
        return NN_TIME_CLOCK | NN_TIME_HOUR;
    double times[NN_MOST_SAMPLED], step = INFINITY;
    size_t count = nn_survey_sorted_sample(survey, column, times);
    bool hours_vary = false, weekdays_vary = false;
    for (size_t i = 1; i < count; i++) {
        double days = floor(times[i] / NN_DAY) - floor(times[i - 1] / NN_DAY);
        step = days > 0 ? fmin(step, days) : step;
        hours_vary |= fmod(times[i] - times[i - 1], NN_DAY) != 0;
        weekdays_vary |= fmod(days, 7) != 0;
    }
    double span = (profile->most - profile->least) / NN_DAY;
    return NN_TIME_DATE | (hours_vary && span >= 0.95 ? NN_TIME_HOUR : 0) |
           (weekdays_vary && step < 28 && span >= 6 ? NN_TIME_WEEKDAY : 0) |
           (step < 360 && span >= 330 ? NN_TIME_YEAR : 0);
}
