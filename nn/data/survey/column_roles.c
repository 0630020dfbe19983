/* Which columns are inputs, targets or ignored, by the options and the names alone. */
#include "nn/data/survey/survey_impl.h"

#include "nn/data/dataset_impl.h"

#include <stdlib.h>

bool nn_is_headed_as_index(const nn_reader *reader, size_t column, size_t first, size_t end)
{
    const char *name = nn_reader_name(reader, column);
    if (column + 1 >= end)
        return false;
    return name ? nn_names_alike(name, "unnamed 0")
                : column == first && nn_reader_name(reader, column + 1);
}

static arch_status choose_targets(nn_survey *survey, const nn_side_columns *side,
                                  nn_selection *list)
{
    const nn_reader *reader = survey->reader;
    const nn_dataset_options *options = survey->options;
    size_t own = reader->columns - reader->targets;
    ARCH_TRY(nn_selection_parse(reader, options->targets ? own : 0, NN_REMEDY_TARGET,
                                options->target, list));
    for (size_t i = 0; i < list->count; i++) {
        if (list->columns[i] == side->group || list->columns[i] == side->weight)
            return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_TARGET),
                           "%s is a target, so it cannot give the rows their groups or weights",
                           nn_survey_title(survey, list->columns[i]).text);
        if (survey->profiles[list->columns[i]].role == NN_ROLE_IGNORED)
            return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_TARGET_OR_IGNORE),
                           "%s is both a target and ignored",
                           nn_survey_title(survey, list->columns[i]).text);
        survey->targets[survey->target_count++] = list->columns[i];
    }
    if (list->count == 0 && reader->targets == 0 && reader->is_image)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGETS), "%s holds no targets",
                       nn_reader_file(reader, 0));

    for (size_t j = own; j < reader->columns; j++) {
        if (list->count == 0 && survey->profiles[j].role != NN_ROLE_IGNORED &&
            !nn_is_headed_as_index(reader, j, own, reader->columns))
            survey->targets[survey->target_count++] = j;
        survey->profiles[j].role = NN_ROLE_IGNORED;
    }
    for (size_t j = own; reader->targets == 0 && survey->target_count == 0 && j-- > 0;)
        if (survey->profiles[j].role != NN_ROLE_IGNORED && j != side->time)
            survey->targets[survey->target_count++] = j;
    if (survey->target_count == 0)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_IGNORE),
                       "the ignored columns leave %s without a target", nn_reader_file(reader, 0));
    /* Remarks beside a table make a last column that its header does not name. */
    size_t last = survey->targets[0];
    if (list->count == 0 && reader->targets == 0 && last > 0 && reader->names &&
        !nn_reader_name(reader, last))
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGET_OR_IGNORE),
                       "%s: the header gives column %zu no name, so it could be the target or "
                       "remarks beside the table",
                       nn_reader_file(reader, 0), last + 1);
    for (size_t i = 0; i < survey->target_count; i++)
        survey->profiles[survey->targets[i]].role = NN_ROLE_TARGET;
    /* pandas writes one-hot rows and labels as True and False. */
    return survey->target_count > 1 || options->task == NN_TASK_MULTILABEL
               ? nn_reader_count_truths(survey->reader, survey->targets, survey->target_count)
               : ARCH_OK;
}

/* What the file declares holds wherever the options have not said otherwise. */
static arch_status follow_declarations(nn_survey *survey)
{
    const nn_reader *reader = survey->reader;
    if (reader->several_labels && survey->target_count > 1 &&
        survey->options->task == NN_TASK_CLASSIFY)
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_MULTILABEL),
                       "a row of %s may have several labels, so they are not classes",
                       nn_reader_file(reader, 0));
    for (size_t j = 0; j < reader->columns; j++) {
        nn_profile *profile = &survey->profiles[j];
        nn_declared type = nn_reader_declared(reader, j);
        /* Numerals that a file calls categories still serve a regression, or as several targets. */
        bool needs_numbers =
            profile->role == NN_ROLE_TARGET && !nn_survey_may_have_class_column(survey);
        if (profile->kind != NN_KIND_UNDECIDED)
            continue;
        if (type == NN_DECLARED_NUMBERS)
            profile->kind = NN_KIND_NUMBERS;
        else if (type == NN_DECLARED_DATES && profile->role == NN_ROLE_INPUT)
            profile->kind = NN_KIND_TIMES;
        else if (type == NN_DECLARED_CATEGORIES && !needs_numbers)
            profile->kind = NN_KIND_CATEGORIES;
    }
    return ARCH_OK;
}

static arch_status assign(nn_survey *survey, nn_selection *ignored, nn_selection *categorical,
                          nn_selection *kept, nn_selection *targets)
{
    const nn_dataset_options *options = survey->options;
    ARCH_TRY(nn_selection_parse(survey->reader, 0, NN_REMEDY_KEEP, options->keep, kept));
    for (size_t i = 0; i < kept->count; i++)
        survey->profiles[kept->columns[i]].kept = true;
    ARCH_TRY(nn_selection_parse(survey->reader, 0, NN_REMEDY_IGNORE, options->ignore, ignored));
    ARCH_TRY(nn_selection_parse(survey->reader, 0, NN_REMEDY_CATEGORICAL, options->categorical,
                                categorical));
    for (size_t i = 0; i < ignored->count; i++)
        survey->profiles[ignored->columns[i]].role = NN_ROLE_IGNORED;
    for (size_t i = 0; i < categorical->count; i++) {
        survey->profiles[categorical->columns[i]].kind = NN_KIND_CATEGORIES;
        survey->profiles[categorical->columns[i]].listed = true;
    }
    nn_side_columns side;
    ARCH_TRY(nn_side_columns_find(survey->reader, options, &side));
    for (size_t j = 0; j < survey->reader->columns; j++)
        if (j == side.group || j == side.weight)
            survey->profiles[j].role = NN_ROLE_IGNORED;
    ARCH_TRY(choose_targets(survey, &side, targets));
    if (survey->target_count == 1 && options->task == NN_TASK_CLASSIFY)
        survey->profiles[survey->targets[0]].kind = NN_KIND_CATEGORIES;
    return follow_declarations(survey);
}

arch_status nn_survey_assign_roles(nn_survey *survey)
{
    nn_selection ignored = {0}, categorical = {0}, kept = {0}, targets = {0};
    arch_status status = assign(survey, &ignored, &categorical, &kept, &targets);
    free(kept.columns);
    free(ignored.columns);
    free(categorical.columns);
    free(targets.columns);
    return status;
}
