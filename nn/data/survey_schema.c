/* The schema of a survey whose columns are decided: scaling, categories and values to fill in. */
#include "nn/data/survey_impl.h"

#include <float.h>

static arch_status fill_numbers(const nn_survey *survey, size_t position, bool scaled,
                                nn_column *column)
{
    const nn_moments *moments = &survey->moments[position];
    double count = (double)nn_survey_numbers(survey, position), offset = moments->sum / count;
    double deviation = sqrt(fmax(moments->squares / count - offset * offset, 0));
    column->fill = moments->origin + offset;
    if (!isfinite(moments->squares))
        return ARCH_FAIL(ARCH_EFORMAT, "%s: %s has values too large to compute with",
                         nn_reader_file(survey->reader, position),
                         nn_survey_title(survey, position).text);
    if (!scaled)
        return ARCH_OK;
    /* Dividing by a spread that is only rounding error would make noise of a constant. */
    column->mean = column->fill;
    column->scale = deviation > 4 * DBL_EPSILON * fabs(column->mean) ? deviation : 1;
    return ARCH_OK;
}

static arch_status fill_column(const nn_survey *survey, size_t position, nn_scale scale,
                               nn_schema *schema, size_t index)
{
    const nn_profile *profile = &survey->profiles[position];
    nn_column *column = &schema->columns[index];
    column->position = position;
    arch_status status =
        nn_schema_set_name(schema, index, nn_reader_name(survey->reader, position));
    if (status != ARCH_OK)
        return status;
    if (profile->kind == NN_KIND_NUMBERS) {
        bool is_class = profile->role == NN_ROLE_TARGET && schema->task == NN_TASK_CLASSIFY;
        return fill_numbers(survey, position, scale != NN_SCALE_NONE && !is_class, column);
    }
    nn_levels *levels = &schema->levels[index];
    status = nn_levels_sort(&profile->levels, levels);
    size_t commonest = 0;
    for (size_t i = 1; i < levels->count; i++)
        commonest = levels->uses[i] > levels->uses[commonest] ? i : commonest;
    column->fill = (double)commonest;
    return status;
}

arch_status nn_survey_to_schema(const nn_survey *survey, nn_task task, nn_scale scale,
                                nn_schema **out)
{
    size_t inputs = 0;
    for (size_t j = 0; j < survey->reader->columns; j++)
        inputs += survey->profiles[j].role == NN_ROLE_INPUT;
    arch_status status = nn_schema_allocate(inputs, survey->target_count, out);
    if (status != ARCH_OK)
        return status;
    nn_schema *schema = *out;
    schema->task = task;
    schema->file_columns = survey->reader->columns;
    schema->counts_from_zero = survey->reader->counts_from_zero;
    for (size_t j = 0, index = 0; status == ARCH_OK && index < inputs; j++)
        if (survey->profiles[j].role == NN_ROLE_INPUT)
            status = fill_column(survey, j, scale, schema, index++);
    for (size_t i = 0; status == ARCH_OK && i < survey->target_count; i++)
        status = fill_column(survey, survey->targets[i], scale, schema, inputs + i);
    char *const *marks = nn_reader_marks(survey->reader);
    for (; status == ARCH_OK && marks && *marks; marks++)
        status = nn_schema_add_mark(schema, *marks);
    return status == ARCH_OK ? nn_schema_finish(schema) : status;
}
