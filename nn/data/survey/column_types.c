/* Decides what each column of a file is, and what the task is. */
#include "nn/data/survey/survey_impl.h"

enum {
    FEW_WORDS = 3,   /* different ones; beside many different numbers they stand for missing */
    FEW_CLASSES = 3, /* need not repeat */
    LEAST_ID_ROWS = 10,
    NOTES_SHOWN = 8
};

static const char *file_of(const nn_survey *survey)
{
    return nn_reader_file(survey->reader, 0);
}

/* For a column with both numbers and words. */
static bool has_stray_words(const nn_survey *survey, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    size_t numbers = nn_survey_numbers(survey, column), different_words = 0;
    if (profile->words == 1 ? numbers > 1 : profile->words * NN_STRAY_SHARE <= numbers)
        return true;
    for (size_t i = 0; i < profile->levels.count; i++)
        different_words += isnan(profile->levels.numbers[i]) != 0;
    nn_sampled_numbers sampled = nn_survey_sampled_numbers(survey, column);
    return (numbers > profile->words && !sampled.whole) ||
           (different_words <= FEW_WORDS && sampled.distinct > NN_MOST_INTEGER_CLASSES);
}

/* Long IDs that repeat name things, such as shops. Those that do not may be times or amounts. */
static bool has_repeating_ids(const nn_survey *survey, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    bool may_be_label = nn_survey_may_have_class_column(survey);
    if (!profile->starts_with_id || (profile->role == NN_ROLE_TARGET && !may_be_label))
        return false;
    nn_sampled_numbers sampled = nn_survey_sampled_numbers(survey, column);
    return 2 * sampled.distinct <= sampled.count;
}

/* Sets *again if the file must be read once more: to count a column's numbers as categories or its
 * words as times, or to drop the rows whose target turns out to be missing. */
static arch_status decide_kind(nn_survey *survey, size_t column, bool *again)
{
    nn_profile *profile = &survey->profiles[column];
    size_t numbers = nn_survey_numbers(survey, column);
    if (profile->role == NN_ROLE_IGNORED || profile->kind != NN_KIND_UNDECIDED)
        return ARCH_OK;
    ARCH_TRY(nn_survey_decide_times(survey, column));
    if (profile->kind == NN_KIND_UNDECIDED && has_repeating_ids(survey, column))
        profile->kind = NN_KIND_CATEGORIES;
    if (profile->kind != NN_KIND_UNDECIDED) {
        *again = true;
        return ARCH_OK;
    }
    if (numbers > 0 && profile->words == 0) {
        profile->kind = NN_KIND_NUMBERS;
        *again |= profile->role == NN_ROLE_TARGET && profile->soft_words > 0;
        return ARCH_OK;
    }
    if (numbers > 0 && has_stray_words(survey, column))
        return NN_FAIL(ARCH_EFORMAT, (nn_remedy){NN_REMEDY_MISSING_OR_COLUMN, column + 1},
                       "%s is not a number, but %zu other values in that column are",
                       profile->first_word, numbers);
    profile->kind = NN_KIND_CATEGORIES;
    *again |= numbers > 0;
    return ARCH_OK;
}

/* Whether a column's words are codes among which NA would not stand out: EU, SA, APAC. */
static bool has_codes_like_na(const nn_levels *levels)
{
    bool has_pair = false;
    for (size_t i = 0; i < levels->count; i++) {
        size_t capitals = strspn(levels->texts[i], "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (levels->texts[i][capitals] != '\0' || capitals > 5 ||
            strcmp(levels->texts[i], "YES") == 0)
            return false;
        has_pair |= capitals == 2;
    }
    return has_pair;
}

/* Missing values are a category of an input anyway, so there NA needs one of its own only beside
 * other marks. For a target the question is whether its rows are learnt or dropped. */
static arch_status decide_na(nn_survey *survey, size_t column, bool *again)
{
    nn_profile *profile = &survey->profiles[column];
    if (profile->kind != NN_KIND_CATEGORIES || profile->nas == 0 || profile->words == 0 ||
        profile->na_is_word || nn_reader_has_mark(survey->reader, "NA"))
        return ARCH_OK;
    bool meant = profile->quoted_na || profile->listed, like = has_codes_like_na(&profile->levels);
    if (profile->role == NN_ROLE_TARGET && like && !meant)
        return NN_FAIL(ARCH_EFORMAT, (nn_remedy){NN_REMEDY_MISSING_OR_CATEGORICAL, column + 1},
                       "%s, line %zu, %s: 'NA' could be a missing value, or a class like '%s'",
                       nn_reader_file(survey->reader, column), profile->first_na_line,
                       nn_survey_title(survey, column).text, profile->levels.texts[0]);
    profile->na_is_word =
        like || (meant && (profile->role == NN_ROLE_TARGET || profile->missing > profile->nas));
    *again |= profile->na_is_word;
    return ARCH_OK;
}

static arch_status decide_kinds(nn_survey *survey)
{
    for (bool again = true; again;) {
        again = false;
        ARCH_TRY(nn_survey_run(survey));
        if (survey->without_target > 0 && survey->rows == 0)
            return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGET),
                           "%s has no rows with a target in %s", file_of(survey),
                           nn_survey_title(survey, survey->targets[0]).text);
        if (survey->rows == 0)
            return ARCH_FAIL(ARCH_EFORMAT, "%s has no rows of data", file_of(survey));
        for (size_t j = 0; j < survey->reader->columns; j++) {
            ARCH_TRY(decide_kind(survey, j, &again));
            ARCH_TRY(decide_na(survey, j, &again));
        }
    }
    return ARCH_OK;
}

static arch_status check_classes(const nn_survey *survey)
{
    size_t column = survey->targets[0];
    const nn_profile *target = &survey->profiles[column];
    if (target->too_many)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGET),
                       "%s: the target, %s, has more classes than the limit of %d", file_of(survey),
                       nn_survey_title(survey, column).text, NN_MAX_CATEGORIES);
    if (target->levels.count < 2)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s: the target, %s, has only one class, so there is nothing to learn",
                         file_of(survey), nn_survey_title(survey, column).text);
    return ARCH_OK;
}

/* For a few different integers. Classes repeat, or else are numbered through from 0 or 1. */
static bool could_be_classes(const nn_survey *survey, const nn_profile *target)
{
    size_t count = target->levels.count;
    bool numbered = (target->least == 0 || target->least == 1) &&
                    target->most - target->least + 1 == (double)count;
    return count <= FEW_CLASSES || 2 * count <= survey->rows || numbered || target->starts_with_id;
}

static nn_task task_by_values(const nn_survey *survey)
{
    if (survey->profiles[survey->targets[0]].kind == NN_KIND_CATEGORIES || survey->one_hot)
        return NN_TASK_CLASSIFY;
    return survey->binary && survey->target_count > 1 ? NN_TASK_MULTILABEL : NN_TASK_REGRESS;
}

static arch_status decide_task(nn_survey *survey)
{
    survey->task = nn_task_asked(survey->options);
    if (survey->task == NN_TASK_AUTO && survey->reader->several_labels && survey->binary &&
        survey->target_count > 1)
        survey->task = NN_TASK_MULTILABEL; /* even if no row here has two */
    if (survey->task == NN_TASK_AUTO &&
        survey->profiles[survey->targets[0]].kind == NN_KIND_NUMBERS &&
        nn_reader_declared(survey->reader, survey->targets[0]) == NN_DECLARED_NUMBERS)
        survey->task = NN_TASK_REGRESS;
    bool takes_labels = nn_survey_may_have_class_column(survey) && survey->task != NN_TASK_REGRESS;
    for (size_t i = 0; !takes_labels && i < survey->target_count; i++)
        if (survey->profiles[survey->targets[i]].kind == NN_KIND_CATEGORIES)
            return NN_FAIL(ARCH_EFORMAT,
                           NN_REMEDY(survey->target_count > 1 ? NN_REMEDY_TARGET : NN_REMEDY_TASK),
                           "%s: the target %s holds categories, but %s numbers", file_of(survey),
                           nn_survey_title(survey, survey->targets[i]).text,
                           survey->target_count > 1          ? "several targets must all be"
                           : survey->task == NN_TASK_REGRESS ? "regression needs"
                                                             : "a label needs");
    nn_profile *target = &survey->profiles[survey->targets[0]];
    if (takes_labels && !target->too_many && target->levels.count > 1 &&
        could_be_classes(survey, target))
        target->kind = NN_KIND_CATEGORIES;
    if (survey->task == NN_TASK_AUTO)
        survey->task = task_by_values(survey);
    return target->kind == NN_KIND_CATEGORIES ? check_classes(survey) : ARCH_OK;
}

_Static_assert(NN_MAX_CATEGORIES == 10000, "a note below names it");

/* Why a column of categories is no use as an input, or NULL. */
static const char *fault_of_categories(const nn_survey *survey, const nn_profile *profile)
{
    size_t values = survey->rows - profile->missing, different = profile->levels.count;
    if (values == 0)
        return "it has no values";
    if (profile->too_many)
        return "it has over 10000 different values, like an ID or free text";
    bool like_id = different == values
                       ? values >= LEAST_ID_ROWS
                       : different > NN_MOST_INTEGER_CLASSES && 2 * different > values;
    return like_id && !profile->listed ? "its values hardly repeat, like an ID or free text" : NULL;
}

/* The same for numbers. In a sorted table, the numbers of the rows would give away the target. */
static const char *fault_of_numbers(const nn_survey *survey, size_t column)
{
    const nn_reader *reader = survey->reader;
    if (nn_survey_numbers(survey, column) == 0) /* they were all in rows that were dropped later */
        return "it has no values";
    if (reader->columns < 3 || survey->profiles[column].kind == NN_KIND_TIMES ||
        !nn_is_headed_as_index(reader, column, 0, reader->columns - reader->targets))
        return NULL;
    nn_sampled_numbers sampled = nn_survey_sampled_numbers(survey, column);
    return sampled.whole && sampled.distinct == survey->sample_count
               ? "it numbers the rows, like an ID (give it a name to use it)"
               : NULL;
}

/* pandas repeats the numbers of rows in frames that were joined, but a name may just be lacking. */
static arch_status refuse_doubtful_index(const nn_survey *survey, size_t column)
{
    const nn_reader *reader = survey->reader;
    if (survey->profiles[column].kind == NN_KIND_CATEGORIES ||
        !nn_is_headed_as_index(reader, column, 0, reader->columns - reader->targets) ||
        reader->columns < 3 || !nn_survey_sampled_numbers(survey, column).whole)
        return ARCH_OK;
    return NN_FAIL(ARCH_EFORMAT, (nn_remedy){NN_REMEDY_IGNORE_COLUMN, column + 1},
                   "%s: column %zu has no name in the header, so it could number the rows or hold "
                   "data; to use it, give it a name",
                   file_of(survey), column + 1);
}

static arch_status leave_out_useless(nn_survey *survey)
{
    size_t inputs = 0, left_out = 0, last = 0; /* an ID stays if it is the only input */
    for (size_t j = 0; j < survey->reader->columns; j++)
        last = survey->profiles[j].role == NN_ROLE_INPUT ? j : last;
    for (size_t j = 0; j < survey->reader->columns; j++) {
        nn_profile *profile = &survey->profiles[j];
        if (profile->role != NN_ROLE_INPUT)
            continue;
        if (profile->listed && profile->too_many)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: %s has more categories than the limit of %d",
                             file_of(survey), nn_survey_title(survey, j).text, NN_MAX_CATEGORIES);
        const char *fault = profile->kind == NN_KIND_CATEGORIES
                                ? fault_of_categories(survey, profile)
                                : fault_of_numbers(survey, j);
        if (!fault)
            ARCH_TRY(refuse_doubtful_index(survey, j));
        bool is_id = !fault && survey->options->detailed && (inputs > 0 || j < last) &&
                     nn_survey_judge_id(survey, j) == NN_SURELY_ID;
        fault = is_id ? "it looks like an ID or the number of the row" : fault;
        inputs += !fault;
        if (!fault)
            continue;
        profile->role = NN_ROLE_IGNORED;
        bool can_be_listed =
            profile->kind == NN_KIND_CATEGORIES && profile->levels.count > 0 && !profile->too_many;
        if (left_out++ < NOTES_SHOWN)
            nn_remarks_add(survey->remarks, NN_NOTE,
                           NN_REMEDY(is_id           ? NN_REMEDY_KEEP
                                     : can_be_listed ? NN_REMEDY_CATEGORICAL
                                                     : NN_REMEDY_NONE),
                           "left out %s: %s", nn_survey_title(survey, j).text, fault);
    }
    if (left_out > NOTES_SHOWN)
        nn_remarks_add(survey->remarks, NN_NOTE, NN_NO_REMEDY, "left out %zu more such columns",
                       left_out - NOTES_SHOWN);
    if (inputs > 0)
        return ARCH_OK;
    nn_remedy_kind remedy = survey->reader->columns == 1 ? NN_REMEDY_SEPARATOR_OR_TARGETS
                            : left_out > 0               ? NN_REMEDY_CATEGORICAL
                                                         : NN_REMEDY_NONE;
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(remedy),
                   "%s has no column for an input besides its target%s", file_of(survey),
                   left_out > 0 ? ": the others are empty or like IDs" : "");
}

arch_status nn_survey_decide_types(nn_survey *survey)
{
    ARCH_TRY(decide_kinds(survey));
    ARCH_TRY(decide_task(survey));
    return leave_out_useless(survey);
}
