/* Decides what each column of a file is, and what the task is. */
#include "nn/data/survey_impl.h"

enum {
    STRAY_SHARE = 20, /* words rarer than one to so many numbers are mistakes */
    FEW_WORDS = 3,    /* different ones; beside many different numbers they stand for missing */
    LEAST_ID_ROWS = 10,
    NOTES_SHOWN = 8
};

typedef struct {
    nn_survey survey;
    const nn_dataset_options *options;
    const char *file;
    nn_task task;
    nn_remarks *remarks;
    size_t left_out;
} inference;

/* For a column with both numbers and words. */
static bool has_stray_words(const nn_survey *survey, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    size_t numbers = nn_survey_numbers(survey, column), different_words = 0;
    if (profile->words == 1 ? numbers > 1 : profile->words * STRAY_SHARE <= numbers)
        return true;
    for (size_t i = 0; i < profile->levels.count; i++)
        different_words += isnan(profile->levels.numbers[i]) != 0;
    nn_sampled_numbers sampled = nn_survey_sampled_numbers(survey, column);
    return (numbers > profile->words && !sampled.whole) ||
           (different_words <= FEW_WORDS && sampled.distinct > NN_MOST_INTEGER_CLASSES);
}

/* Sets *again if the survey took the column for something else. */
static arch_status decide_kind(nn_survey *survey, size_t column, bool *again)
{
    nn_profile *profile = &survey->profiles[column];
    size_t numbers = nn_survey_numbers(survey, column);
    if (profile->role == NN_ROLE_IGNORED || profile->kind != NN_KIND_UNDECIDED)
        return ARCH_OK;
    if (numbers > 0 && profile->words == 0) {
        profile->kind = NN_KIND_NUMBERS;
        *again |= profile->role == NN_ROLE_TARGET && profile->soft_words > 0;
        return ARCH_OK;
    }
    if (numbers > 0 && has_stray_words(survey, column))
        return NN_FAIL(ARCH_EFORMAT, (nn_remedy){NN_REMEDY_MISSING_OR_COLUMN, column + 1},
                       "%s is not a number, as %zu other values there are", profile->first_word,
                       numbers);
    profile->kind = NN_KIND_CATEGORIES;
    *again |= numbers > 0;
    return ARCH_OK;
}

static arch_status decide_kinds(inference *in)
{
    nn_survey *survey = &in->survey;
    for (bool again = true; again;) {
        again = false;
        arch_status status = nn_survey_run(survey);
        if (status == ARCH_OK && survey->without_target > 0 && survey->rows == 0)
            return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGET),
                           "%s has no rows with a target in %s", in->file,
                           nn_survey_title(&in->survey, survey->targets[0]).text);
        if (status == ARCH_OK && survey->rows == 0)
            return ARCH_FAIL(ARCH_EFORMAT, "%s has no rows of data", in->file);
        for (size_t j = 0; status == ARCH_OK && j < survey->reader->columns; j++)
            status = decide_kind(survey, j, &again);
        if (status != ARCH_OK)
            return status;
    }
    return ARCH_OK;
}

static arch_status check_classes(const inference *in)
{
    size_t column = in->survey.targets[0];
    const nn_profile *target = &in->survey.profiles[column];
    if (target->too_many)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGET),
                       "%s: the target, %s, has more classes than the limit of %d", in->file,
                       nn_survey_title(&in->survey, column).text, NN_MAX_CATEGORIES);
    if (target->levels.count < 2)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s: the target, %s, has only one class, so there is nothing to learn",
                         in->file, nn_survey_title(&in->survey, column).text);
    return ARCH_OK;
}

static arch_status decide_task(inference *in)
{
    nn_survey *survey = &in->survey;
    in->task = in->options->task;
    bool takes_labels = survey->target_count == 1 && in->task != NN_TASK_REGRESS;
    for (size_t i = 0; !takes_labels && i < survey->target_count; i++)
        if (survey->profiles[survey->targets[i]].kind == NN_KIND_CATEGORIES)
            return NN_FAIL(ARCH_EFORMAT,
                           NN_REMEDY(survey->target_count > 1 ? NN_REMEDY_TARGET : NN_REMEDY_TASK),
                           "%s: the target %s holds categories, but %s numbers", in->file,
                           nn_survey_title(&in->survey, survey->targets[i]).text,
                           survey->target_count > 1 ? "several targets must all be"
                                                    : "regression needs");
    nn_profile *target = &survey->profiles[survey->targets[0]];
    if (takes_labels && !target->too_many && target->levels.count > 1)
        target->kind = NN_KIND_CATEGORIES;
    if (in->task == NN_TASK_AUTO)
        in->task = target->kind == NN_KIND_CATEGORIES || survey->one_hot ? NN_TASK_CLASSIFY
                                                                         : NN_TASK_REGRESS;
    return target->kind == NN_KIND_CATEGORIES ? check_classes(in) : ARCH_OK;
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
    if (reader->columns < 3 ||
        !nn_is_headed_as_index(reader, column, 0, reader->columns - reader->targets))
        return NULL;
    nn_sampled_numbers sampled = nn_survey_sampled_numbers(survey, column);
    return sampled.whole && sampled.distinct == survey->sample_count
               ? "it numbers the rows, like an ID (give it a name to use it)"
               : NULL;
}

static arch_status leave_out_useless(inference *in)
{
    size_t inputs = 0;
    nn_survey *survey = &in->survey;
    for (size_t j = 0; j < survey->reader->columns; j++) {
        nn_profile *profile = &survey->profiles[j];
        if (profile->role != NN_ROLE_INPUT)
            continue;
        if (profile->listed && profile->too_many)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: %s has more categories than the limit of %d",
                             in->file, nn_survey_title(survey, j).text, NN_MAX_CATEGORIES);
        const char *fault = profile->kind == NN_KIND_CATEGORIES
                                ? fault_of_categories(survey, profile)
                                : fault_of_numbers(survey, j);
        inputs += !fault;
        if (!fault)
            continue;
        profile->role = NN_ROLE_IGNORED;
        bool can_be_listed =
            profile->kind == NN_KIND_CATEGORIES && profile->levels.count > 0 && !profile->too_many;
        if (in->left_out++ < NOTES_SHOWN)
            nn_remarks_add(in->remarks, NN_NOTE,
                           NN_REMEDY(can_be_listed ? NN_REMEDY_CATEGORICAL : NN_REMEDY_NONE),
                           "left out %s: %s", nn_survey_title(survey, j).text, fault);
    }
    if (in->left_out > NOTES_SHOWN)
        nn_remarks_add(in->remarks, NN_NOTE, NN_NO_REMEDY, "left out %zu more such columns",
                       in->left_out - NOTES_SHOWN);
    if (inputs > 0)
        return ARCH_OK;
    nn_remedy_kind remedy = survey->reader->columns == 1 ? NN_REMEDY_SEPARATOR_OR_TARGETS
                            : in->left_out > 0           ? NN_REMEDY_CATEGORICAL
                                                         : NN_REMEDY_NONE;
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(remedy),
                   "%s has no column for an input besides its target%s", in->file,
                   in->left_out > 0 ? ": the others are empty or like IDs" : "");
}

arch_status nn_schema_infer(nn_reader *reader, const nn_dataset_options *options,
                            nn_remarks *remarks, size_t *rows, nn_schema **schema)
{
    *schema = NULL;
    inference in = {.options = options, .file = nn_reader_file(reader, 0), .remarks = remarks};
    arch_status status = nn_survey_init(&in.survey, reader);
    if (status == ARCH_OK)
        status = nn_survey_assign_roles(&in.survey, options);
    if (status == ARCH_OK)
        status = decide_kinds(&in);
    if (status == ARCH_OK)
        status = decide_task(&in);
    if (status == ARCH_OK)
        status = leave_out_useless(&in);
    if (status == ARCH_OK)
        status = nn_survey_advise(&in.survey, in.task, remarks);
    if (status == ARCH_OK)
        status = nn_survey_to_schema(&in.survey, in.task, options->scale, schema);
    *rows = in.survey.rows;
    nn_survey_release(&in.survey);
    if (status != ARCH_OK) {
        nn_schema_destroy(*schema);
        *schema = NULL;
    }
    return status;
}
