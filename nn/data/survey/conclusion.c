/* The steps from a file to its schema, and the last of them: scaling, categories and the values to
 * fill in. */
#include "nn/data/survey/survey_impl.h"

#include <float.h>

static arch_status fill_numbers(const nn_survey *survey, size_t position, bool scaled,
                                nn_column *column)
{
    nn_moments moments = nn_survey_moments(survey, position);
    double count = (double)nn_survey_numbers(survey, position), offset = moments.sum / count;
    double deviation = sqrt(fmax(moments.squares / count - offset * offset, 0));
    column->fill = moments.origin + offset;
    if (!isfinite(moments.squares))
        return ARCH_FAIL(ARCH_EFORMAT, "%s: %s has values too large to compute with",
                         nn_reader_file(survey->reader, position),
                         nn_survey_title(survey, position).text);
    if (!scaled)
        return ARCH_OK;
    /* Dividing by a spread that is only rounding error would make noise of a constant. */
    column->mean = column->fill;
    column->scale = deviation > 4 * DBL_EPSILON * fabs(column->mean) ? deviation : 1;

    const nn_profile *profile = &survey->profiles[position];
    if (nn_survey_wild(survey, position) > 0) {
        double margin = (profile->most - profile->least) / 2;
        column->least = profile->least - margin;
        column->most = profile->most + margin;
    }
    double low = survey->options->lowest_target, span = survey->options->highest_target - low;
    if (profile->role == NN_ROLE_TARGET && survey->options->counts) {
        column->scale = column->fill > 0 ? column->fill : 1;
        column->mean = 0;
    } else if (profile->role == NN_ROLE_TARGET && span > 0 &&
               survey->options->scale == NN_SCALE_DEFAULT) {
        if (column->scale == deviation)
            column->scale = (profile->most - profile->least) / span;
        column->mean = profile->least - low * column->scale;
    }
    return ARCH_OK;
}

static arch_status fill_column(const nn_survey *survey, size_t position, nn_schema *schema,
                               size_t index)
{
    const nn_profile *profile = &survey->profiles[position];
    nn_column *column = &schema->columns[index];
    column->position = position;
    ARCH_TRY(nn_schema_set_name(schema, index, nn_reader_name(survey->reader, position)));
    if (profile->kind == NN_KIND_TIMES) { /* unscaled, seconds since 1970 would be of no use */
        column->time = nn_survey_time_parts(survey, position);
        column->date_order = profile->date_order;
        return fill_numbers(survey, position, true, column);
    }
    if (profile->kind == NN_KIND_NUMBERS) {
        bool is_class = profile->role == NN_ROLE_TARGET && schema->task != NN_TASK_REGRESS;
        return fill_numbers(survey, position, survey->options->scale != NN_SCALE_NONE && !is_class,
                            column);
    }
    nn_levels *levels = &schema->levels[index];
    ARCH_TRY(nn_levels_sort(&profile->levels, levels));
    column->fill = profile->missing > 0 ? (double)levels->count : -1;
    return profile->missing > 0 ? nn_levels_add(levels, NAN, "", NULL) : ARCH_OK;
}

static arch_status build_schema(const nn_survey *survey, nn_schema **out)
{
    size_t inputs = 0;
    for (size_t j = 0; j < survey->reader->columns; j++)
        inputs += survey->profiles[j].role == NN_ROLE_INPUT;
    ARCH_TRY(nn_schema_allocate(inputs, survey->target_count, out));
    nn_schema *schema = *out;
    schema->task = survey->task;
    schema->counts = survey->options->counts;
    schema->quantiles = survey->options->quantiles;
    schema->file_columns = survey->reader->columns;
    schema->counts_from_zero = survey->reader->counts_from_zero;
    ARCH_TRY(nn_schema_take_unseen(schema, survey->reader->unseen));
    for (size_t j = 0, index = 0; index < inputs; j++)
        if (survey->profiles[j].role == NN_ROLE_INPUT)
            ARCH_TRY(fill_column(survey, j, schema, index++));
    for (size_t i = 0; i < survey->target_count; i++)
        ARCH_TRY(fill_column(survey, survey->targets[i], schema, inputs + i));
    return nn_schema_take_notation(schema, nn_reader_notation(survey->reader));
}

static arch_status take_steps(nn_survey *survey, nn_schema **schema)
{
    ARCH_TRY(nn_survey_init(survey));
    ARCH_TRY(nn_survey_assign_roles(survey));
    ARCH_TRY(nn_survey_decide_types(survey));
    ARCH_TRY(nn_survey_fence_wild(survey));
    ARCH_TRY(nn_survey_advise(survey));
    return build_schema(survey, schema);
}

arch_status nn_schema_from_data(nn_reader *reader, const nn_dataset_options *options,
                                nn_remarks *remarks, size_t *rows, nn_schema **schema)
{
    *schema = NULL;
    nn_survey survey = {.reader = reader, .options = options, .remarks = remarks};
    arch_status status = take_steps(&survey, schema);
    *rows = survey.rows;
    nn_survey_release(&survey);
    return nn_schema_finish(status, schema);
}
