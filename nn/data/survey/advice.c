/* Warnings about data that trains without complaint, but not as its owner hopes. */
#include "nn/data/survey/survey_impl.h"

#include <stdlib.h>

enum {
    LEAST_ROWS = 20,   /* fewer show anything by chance */
    LEAST_REPEATS = 4, /* on average, of a value or a class, before it proves something */
};

typedef struct {
    const nn_survey *survey;
    double answers[NN_MOST_SAMPLED]; /* the class or first target of each sampled row */
    size_t classes;                  /* different ones among those */
} adviser;

typedef struct {
    double value, answer;
} pair;

/* NaN if it is missing. */
static double value_at(const nn_survey *survey, size_t row, size_t column)
{
    nn_sampled cell = nn_survey_sampled(survey, row, column);
    if (survey->profiles[column].kind != NN_KIND_CATEGORIES)
        return cell.number;
    return cell.level == NN_NOWHERE ? NAN : (double)cell.level;
}

static void find_answers(adviser *a)
{
    const nn_survey *survey = a->survey;
    bool one_hot = a->survey->task == NN_TASK_CLASSIFY && survey->target_count > 1;
    for (size_t row = 0; row < survey->sample_count; row++) {
        size_t best = 0, earlier = 0;
        for (size_t i = 1; one_hot && i < survey->target_count; i++)
            if (value_at(survey, row, survey->targets[i]) >
                value_at(survey, row, survey->targets[best]))
                best = i;
        a->answers[row] = one_hot ? (double)best : value_at(survey, row, survey->targets[0]);
        while (earlier < row && a->answers[earlier] != a->answers[row])
            earlier++;
        a->classes += earlier == row;
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const pair *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* Whether each value goes with one answer, and that is no accident: either the values repeat, or
 * thresholds on them divide the classes. */
static bool determines(const adviser *a, pair *pairs, size_t count, bool ordered)
{
    /* Both need few answers, which spares most regressions a sort of every column. */
    size_t missing = a->survey->sample_count - count;
    if (a->classes > missing + count / LEAST_REPEATS)
        return false;
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    size_t values = 1, runs = 1;
    for (size_t i = 1; i < count; i++) {
        bool same_value = pairs[i].value == pairs[i - 1].value;
        bool same_answer = pairs[i].answer == pairs[i - 1].answer;
        if (same_value && !same_answer)
            return false;
        values += !same_value;
        runs += !same_answer;
    }
    bool divides = ordered && a->survey->task == NN_TASK_CLASSIFY && runs == a->classes;
    return runs > 1 && (divides ? runs : values) * LEAST_REPEATS <= count;
}

static bool correlates(const pair *pairs, size_t count)
{
    double mean_x = 0, mean_y = 0, xx = 0, yy = 0, xy = 0;
    bool varies = false;
    for (size_t i = 0; i < count; i++) {
        varies |= pairs[i].value != pairs[0].value;
        mean_x += pairs[i].value / (double)count;
        mean_y += pairs[i].answer / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double x = pairs[i].value - mean_x, y = pairs[i].answer - mean_y;
        xx += x * x;
        yy += y * y;
        xy += x * y;
    }
    return varies && xy * xy > 0.9999 * xx * yy;
}

static bool gives_away_target(const adviser *a, size_t column)
{
    pair pairs[NN_MOST_SAMPLED];
    size_t count = 0;
    for (size_t row = 0; row < a->survey->sample_count; row++) {
        pairs[count] = (pair){value_at(a->survey, row, column), a->answers[row]};
        count += !isnan(pairs[count].value);
    }
    bool numeric = a->survey->profiles[column].kind != NN_KIND_CATEGORIES;
    if (count < LEAST_ROWS || a->classes < 2)
        return false;
    return determines(a, pairs, count, numeric) ||
           (numeric && a->survey->task == NN_TASK_REGRESS && correlates(pairs, count));
}

static void advise_on_input(const adviser *a, size_t column)
{
    nn_remedy ignore = {NN_REMEDY_IGNORE_COLUMN, column + 1};
    if (nn_survey_judge_id(a->survey, column) != NN_NO_ID)
        nn_remarks_add(a->survey->remarks, NN_WARNING, ignore, "%s looks like an ID",
                       nn_survey_title(a->survey, column).text);
    else if (gives_away_target(a, column))
        nn_remarks_add(a->survey->remarks, NN_WARNING, ignore,
                       "%s alone gives away the target, and may be unknown in use",
                       nn_survey_title(a->survey, column).text);
}

typedef struct {
    uint64_t hash;
    const char *text;
} hashed;

static int compare_hashed(const void *left, const void *right)
{
    const hashed *a = left, *b = right;
    return a->hash != b->hash ? (a->hash > b->hash ? 1 : -1) : strcmp(a->text, b->text);
}

/* Counts the marks that change what a value means: those in -1, A-, 1.5, C# and A*. */
static size_t telling_marks(const char *text)
{
    size_t count = 0;
    for (char last = ' '; *text; last = *text++) {
        bool inside = !strchr(" '\"([", last) && !strchr(" '\")]", text[1]);
        count += *text == '#' || *text == '*' || (*text == '-' && !inside) ||
                 (strchr("-.,:", *text) && nn_is_digit(last) && nn_is_digit(text[1]));
    }
    return count;
}

static bool are_twins(const char *a, const char *b)
{
    return nn_names_alike(a, b) && telling_marks(a) == telling_marks(b);
}

/* Single letters, such as 'a' and 'A', differ on purpose. */
static arch_status advise_on_twins(const adviser *a, size_t column)
{
    const nn_levels *levels = &a->survey->profiles[column].levels;
    hashed *list = calloc(levels->count + 1, sizeof *list);
    if (!list)
        return NN_OUT_OF_MEMORY();
    size_t count = 0;
    for (size_t i = 0; i < levels->count; i++)
        if (isnan(levels->numbers[i]) && strlen(levels->texts[i]) > 1)
            list[count++] = (hashed){
                nn_name_hash(levels->texts[i]) + telling_marks(levels->texts[i]), levels->texts[i]};
    qsort(list, count, sizeof *list, compare_hashed);
    size_t i = 1;
    while (i < count && !are_twins(list[i - 1].text, list[i].text))
        i++;
    if (i < count)
        nn_remarks_add(a->survey->remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s has both '%s' and '%s', which differ only in case or punctuation "
                       "but count as two categories",
                       nn_survey_title(a->survey, column).text,
                       nn_excerpt_of(list[i - 1].text).text, nn_excerpt_of(list[i].text).text);
    free(list);
    return ARCH_OK;
}

static void advise_on_equal_numbers(const adviser *a, size_t column)
{
    const nn_levels *levels = &a->survey->profiles[column].levels;
    for (size_t i = 0; i < levels->count; i++) {
        size_t twin =
            isnan(levels->numbers[i]) ? i : nn_levels_find(levels, levels->numbers[i], NULL);
        if (twin == i)
            continue;
        nn_remarks_add(a->survey->remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s has both '%s' and '%s', which are equal as numbers but count as "
                       "two categories",
                       nn_survey_title(a->survey, column).text,
                       nn_excerpt_of(levels->texts[twin]).text,
                       nn_excerpt_of(levels->texts[i]).text);
        return;
    }
}

static const char *unit_of(const char *text)
{
    return text + strspn(text, "+-.,0123456789 ");
}

/* Numbers with units and the like, whose order a network would never see. A few values are ordinary
 * labels, as <=50K and 18-25 are, unless they are numbers with one and the same unit. */
static void advise_on_near_numbers(const adviser *a, size_t column)
{
    const nn_profile *profile = &a->survey->profiles[column];
    const char *example = NULL;
    bool few = profile->levels.count <= NN_MOST_INTEGER_CLASSES;
    for (size_t i = 0; i < profile->levels.count; i++) {
        const char *text = profile->levels.texts[i];
        if (!nn_is_digit(text[strspn(text, few ? "+-. " : "<>=~+-. ")]))
            return;
        if (!isnan(profile->levels.numbers[i]) || !text[strspn(text, "0123456789")])
            continue;
        example = example ? example : text;
        if (few && (!*unit_of(text) || strcmp(unit_of(text), unit_of(example)) != 0))
            return;
    }
    if (example && profile->levels.count > 1 && !profile->listed &&
        (profile->role != NN_ROLE_TARGET || !few))
        nn_remarks_add(a->survey->remarks, NN_WARNING, NN_NO_REMEDY,
                       "%s counts as text, since values like '%s' are not plain numbers",
                       nn_survey_title(a->survey, column).text, nn_excerpt_of(example).text);
}

static void advise_on_target(const adviser *a)
{
    size_t column = a->survey->targets[0], rows = a->survey->rows;
    const nn_profile *profile = &a->survey->profiles[column];
    if (profile->kind == NN_KIND_CATEGORIES && rows >= LEAST_ROWS &&
        2 * profile->levels.count > rows)
        nn_remarks_add(a->survey->remarks, NN_WARNING, NN_REMEDY(NN_REMEDY_TARGET_OR_TASK),
                       "the target, %s, has %zu classes in %zu rows",
                       nn_survey_title(a->survey, column).text, profile->levels.count, rows);
    if (profile->kind == NN_KIND_NUMBERS && nn_survey_moments(a->survey, column).squares == 0)
        nn_remarks_add(a->survey->remarks, NN_WARNING, NN_NO_REMEDY,
                       "the target, %s, is the same in every row",
                       nn_survey_title(a->survey, column).text);
}

arch_status nn_survey_advise(const nn_survey *survey)
{
    adviser a = {.survey = survey};
    find_answers(&a);
    advise_on_target(&a);
    size_t warnings = 0;
    for (size_t j = 0; j < survey->reader->columns && warnings < NN_MOST_WARNINGS; j++) {
        const nn_profile *profile = &survey->profiles[j];
        size_t before = survey->remarks->count;
        bool is_text = profile->kind == NN_KIND_CATEGORIES;
        if (is_text)
            advise_on_near_numbers(&a, j);
        if (is_text && profile->role != NN_ROLE_IGNORED) {
            advise_on_equal_numbers(&a, j);
            ARCH_TRY(advise_on_twins(&a, j));
        }
        if (profile->role == NN_ROLE_INPUT && !survey->reader->is_image)
            advise_on_input(&a, j);
        warnings += survey->remarks->count > before;
    }
    return ARCH_OK;
}
