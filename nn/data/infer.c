/* Decides what each column of a file is, and what the task is. */
#include "nn/data/columns_impl.h"
#include "nn/data/survey_impl.h"
#include "nn/read/unicode_impl.h"

#include <float.h>
#include <stdlib.h>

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
    nn_log *remarks;
    size_t left_out;
} inference;

static nn_place title_of(const inference *in, size_t column)
{
    return nn_column_title(column, nn_reader_name(in->survey.reader, column));
}

/* Whether a column is headed as pandas and R head the labels of rows: with nothing, at the start of
 * a file of the columns from first to end, or with what pandas calls that on reading it back. */
static bool is_headed_as_index(const nn_reader *reader, size_t column, size_t first, size_t end)
{
    const char *name = nn_reader_name(reader, column);
    if (column + 1 >= end)
        return false;
    return name ? nn_names_alike(name, "unnamed 0")
                : column == first && nn_reader_name(reader, column + 1);
}

static arch_status choose_targets(inference *in)
{
    nn_survey *survey = &in->survey;
    const nn_reader *reader = survey->reader;
    size_t own = reader->columns - reader->targets;
    nn_selection listed;
    arch_status status = nn_selection_parse(reader, in->options->targets ? own : 0, "--target",
                                            in->options->target, &listed);
    for (size_t i = 0; status == ARCH_OK && i < listed.count; i++) {
        if (survey->profiles[listed.columns[i]].role == NN_ROLE_IGNORED)
            status = ARCH_FAIL(ARCH_EINVAL, "%s is in both --target and --ignore",
                               title_of(in, listed.columns[i]).text);
        survey->targets[survey->target_count++] = listed.columns[i];
    }
    free(listed.columns);
    if (status != ARCH_OK)
        return status;
    if (listed.count == 0 && reader->targets == 0 && reader->is_image)
        return ARCH_FAIL(ARCH_EFORMAT, "%s holds no targets; name a file of them with --targets",
                         in->file);

    for (size_t j = own; j < reader->columns; j++) {
        if (listed.count == 0 && survey->profiles[j].role != NN_ROLE_IGNORED &&
            !is_headed_as_index(reader, j, own, reader->columns))
            survey->targets[survey->target_count++] = j;
        survey->profiles[j].role = NN_ROLE_IGNORED;
    }
    for (size_t j = own; reader->targets == 0 && survey->target_count == 0 && j-- > 0;)
        if (survey->profiles[j].role != NN_ROLE_IGNORED)
            survey->targets[survey->target_count++] = j;
    if (survey->target_count == 0)
        return ARCH_FAIL(ARCH_EINVAL, "--ignore leaves %s without a target", in->file);
    for (size_t i = 0; i < survey->target_count; i++)
        survey->profiles[survey->targets[i]].role = NN_ROLE_TARGET;
    /* pandas writes one-hot rows as True and False. */
    return survey->target_count > 1
               ? nn_reader_count_truths(survey->reader, survey->targets, survey->target_count)
               : ARCH_OK;
}

static arch_status assign_roles(inference *in)
{
    nn_survey *survey = &in->survey;
    nn_selection ignored, categorical = {0};
    arch_status status =
        nn_selection_parse(survey->reader, 0, "--ignore", in->options->ignore, &ignored);
    if (status == ARCH_OK)
        status = nn_selection_parse(survey->reader, 0, "--categorical", in->options->categorical,
                                    &categorical);
    for (size_t i = 0; i < ignored.count; i++)
        survey->profiles[ignored.columns[i]].role = NN_ROLE_IGNORED;
    for (size_t i = 0; i < categorical.count; i++) {
        survey->profiles[categorical.columns[i]].kind = NN_KIND_CATEGORIES;
        survey->profiles[categorical.columns[i]].listed = true;
    }
    free(ignored.columns);
    free(categorical.columns);
    if (status == ARCH_OK)
        status = choose_targets(in);
    if (status == ARCH_OK && survey->target_count == 1 && in->options->task == NN_TASK_CLASSIFY)
        survey->profiles[survey->targets[0]].kind = NN_KIND_CATEGORIES;
    return status;
}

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
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s is not a number, as %zu other values there are; correct it, or use "
                         "--missing if it marks a missing value, --categorical or --ignore",
                         profile->first_word, numbers);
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
            return ARCH_FAIL(ARCH_EFORMAT, "%s has no rows with a target in %s; see --target",
                             in->file, title_of(in, survey->targets[0]).text);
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
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s: the target, %s, has more classes than the limit of %d; see --target",
                         in->file, title_of(in, column).text, NN_MAX_CATEGORIES);
    if (target->levels.count < 2)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s: the target, %s, has only one class, so there is nothing to learn",
                         in->file, title_of(in, column).text);
    return ARCH_OK;
}

static arch_status decide_task(inference *in)
{
    nn_survey *survey = &in->survey;
    in->task = in->options->task;
    bool takes_labels = survey->target_count == 1 && in->task != NN_TASK_REGRESS;
    for (size_t i = 0; !takes_labels && i < survey->target_count; i++)
        if (survey->profiles[survey->targets[i]].kind == NN_KIND_CATEGORIES)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: the target %s holds categories, but %s numbers",
                             in->file, title_of(in, survey->targets[i]).text,
                             survey->target_count > 1 ? "several targets must all be"
                                                      : "--task regress needs");
    nn_profile *target = &survey->profiles[survey->targets[0]];
    if (takes_labels && !target->too_many && target->levels.count > 1)
        target->kind = NN_KIND_CATEGORIES;
    if (in->task == NN_TASK_AUTO)
        in->task = target->kind == NN_KIND_CATEGORIES || survey->one_hot ? NN_TASK_CLASSIFY
                                                                         : NN_TASK_REGRESS;
    return target->kind == NN_KIND_CATEGORIES ? check_classes(in) : ARCH_OK;
}

/* Why a column of categories is no use as an input, or NULL. */
static const char *fault_of_categories(const nn_survey *survey, const nn_profile *profile)
{
    size_t values = survey->rows - profile->missing, different = profile->levels.count;
    if (values == 0)
        return "it has no values";
    if (profile->too_many)
        return "it has too many different values, like an ID or free text";
    bool like_id = different == values
                       ? values >= LEAST_ID_ROWS
                       : different > NN_MOST_INTEGER_CLASSES && 2 * different > values;
    return like_id && !profile->listed
               ? "its values hardly repeat, like an ID or free text (see --categorical)"
               : NULL;
}

/* The same for numbers. In a sorted table, the numbers of the rows would give away the target. */
static const char *fault_of_numbers(const nn_survey *survey, size_t column)
{
    const nn_reader *reader = survey->reader;
    if (reader->columns < 3 ||
        !is_headed_as_index(reader, column, 0, reader->columns - reader->targets))
        return NULL;
    nn_sampled_numbers sampled = nn_survey_sampled_numbers(survey, column);
    return sampled.whole && sampled.distinct == survey->sample_count
               ? "it numbers the rows, like an ID (give it a name to use it)"
               : NULL;
}

static arch_status leave_out_useless(inference *in, size_t *inputs)
{
    nn_survey *survey = &in->survey;
    for (size_t j = 0; j < survey->reader->columns; j++) {
        nn_profile *profile = &survey->profiles[j];
        if (profile->role != NN_ROLE_INPUT)
            continue;
        const char *fault = profile->kind == NN_KIND_CATEGORIES
                                ? fault_of_categories(survey, profile)
                                : fault_of_numbers(survey, j);
        *inputs += !fault;
        if (!fault)
            continue;
        profile->role = NN_ROLE_IGNORED;
        if (in->left_out++ < NOTES_SHOWN)
            nn_log_add(in->remarks, "note: left out %s: %s\n", title_of(in, j).text, fault);
    }
    if (in->left_out > NOTES_SHOWN)
        nn_log_add(in->remarks, "note: left out %zu more such columns\n",
                   in->left_out - NOTES_SHOWN);
    if (*inputs > 0)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT, "%s has no column for an input besides its target%s", in->file,
                     survey->reader->columns == 1 ? "; see --separator and --targets"
                     : in->left_out > 0 ? ": the others are empty or like IDs (see --categorical)"
                                        : "");
}

static arch_status fill_numbers(const inference *in, size_t position, bool scaled,
                                nn_column *column)
{
    const nn_moments *moments = &in->survey.moments[position];
    double count = (double)nn_survey_numbers(&in->survey, position), offset = moments->sum / count;
    double deviation = sqrt(fmax(moments->squares / count - offset * offset, 0));
    column->fill = moments->origin + offset;
    if (!isfinite(moments->squares))
        return ARCH_FAIL(ARCH_EFORMAT, "%s: %s has values too large to compute with", in->file,
                         title_of(in, position).text);
    if (!scaled)
        return ARCH_OK;
    /* Dividing by a spread that is only rounding error would make noise of a constant. */
    column->mean = column->fill;
    column->scale = deviation > 4 * DBL_EPSILON * fabs(column->mean) ? deviation : 1;
    return ARCH_OK;
}

static arch_status fill_column(const inference *in, size_t position, nn_schema *schema,
                               size_t index)
{
    const nn_profile *profile = &in->survey.profiles[position];
    nn_column *column = &schema->columns[index];
    column->position = position;
    arch_status status =
        nn_schema_set_name(schema, index, nn_reader_name(in->survey.reader, position));
    if (status != ARCH_OK)
        return status;
    if (profile->kind == NN_KIND_NUMBERS) {
        bool is_class = profile->role == NN_ROLE_TARGET && in->task == NN_TASK_CLASSIFY;
        return fill_numbers(in, position, in->options->scale != NN_SCALE_NONE && !is_class, column);
    }
    nn_levels *levels = &schema->levels[index];
    status = nn_levels_sort(&profile->levels, levels);
    size_t commonest = 0;
    for (size_t i = 1; i < levels->count; i++)
        commonest = levels->uses[i] > levels->uses[commonest] ? i : commonest;
    column->fill = (double)commonest;
    return status;
}

static arch_status build(const inference *in, size_t inputs, nn_schema **out)
{
    const nn_survey *survey = &in->survey;
    arch_status status = nn_schema_allocate(inputs, survey->target_count, out);
    if (status != ARCH_OK)
        return status;
    nn_schema *schema = *out;
    schema->task = in->task;
    schema->file_columns = survey->reader->columns;
    schema->counts_from_zero = survey->reader->counts_from_zero;
    for (size_t j = 0, index = 0; status == ARCH_OK && index < inputs; j++)
        if (survey->profiles[j].role == NN_ROLE_INPUT)
            status = fill_column(in, j, schema, index++);
    for (size_t i = 0; status == ARCH_OK && i < survey->target_count; i++)
        status = fill_column(in, survey->targets[i], schema, inputs + i);
    char *const *marks = nn_reader_marks(survey->reader);
    for (; status == ARCH_OK && marks && *marks; marks++)
        status = nn_schema_add_mark(schema, *marks);
    return status == ARCH_OK ? nn_schema_finish(schema) : status;
}

arch_status nn_schema_infer(nn_reader *reader, const nn_dataset_options *options, nn_log *remarks,
                            size_t *rows, nn_schema **schema)
{
    *schema = NULL;
    inference in = {.options = options, .file = nn_reader_file(reader, 0), .remarks = remarks};
    size_t inputs = 0;
    arch_status status = nn_survey_init(&in.survey, reader);
    if (status == ARCH_OK)
        status = assign_roles(&in);
    if (status == ARCH_OK)
        status = decide_kinds(&in);
    if (status == ARCH_OK)
        status = decide_task(&in);
    if (status == ARCH_OK)
        status = leave_out_useless(&in, &inputs);
    if (status == ARCH_OK)
        status = nn_survey_advise(&in.survey, in.task, remarks);
    if (status == ARCH_OK)
        status = build(&in, inputs, schema);
    *rows = in.survey.rows;
    nn_survey_release(&in.survey);
    if (status != ARCH_OK) {
        nn_schema_destroy(*schema);
        *schema = NULL;
    }
    return status;
}
