/* Checks the options that would guide a new schema against one that is given. To repeat those of
 * the first training is fine, but another wish must not go unheard. */
#include "nn/data/survey_impl.h"

#include <stdlib.h>

typedef struct {
    const nn_schema *schema;
    const nn_reader *reader;
    size_t *owners; /* for each of the reader's columns: 1 + its index in the schema, or 0 */
} pairing;

typedef bool column_test(const nn_schema *schema, size_t owner);

static bool is_target(const nn_schema *schema, size_t owner)
{
    return owner > schema->input_count;
}

static bool is_unused(const nn_schema *schema, size_t owner)
{
    (void)schema;
    return owner == 0;
}

static bool is_not_numbers(const nn_schema *schema, size_t owner)
{
    return owner == 0 || schema->columns[owner - 1].categories;
}

static arch_status contradiction(const char *choice, nn_remedy_kind option)
{
    return NN_FAIL(ARCH_EINVAL, NN_REMEDY(option),
                   "the choice of %s differs from how the model was trained", choice);
}

/* The list must hold only columns that pass the test, and at least so many. */
static arch_status check_list(const pairing *p, size_t first, nn_remedy_kind option,
                              const char *choice, const char *list, column_test *passes,
                              size_t least)
{
    nn_selection listed;
    arch_status status = nn_selection_parse(p->reader, first, option, list, &listed);
    size_t passed = 0;
    while (passed < listed.count && passes(p->schema, p->owners[listed.columns[passed]]))
        passed++;
    if (status == ARCH_OK && list && (passed < listed.count || passed < least))
        status = contradiction(choice, option);
    free(listed.columns);
    return status;
}

/* Scaling centres a column on its mean, which is also what fills its gaps. */
static bool lacks_scaling(const nn_schema *schema)
{
    size_t targets = schema->task == NN_TASK_REGRESS ? schema->target_count : 0;
    for (size_t i = 0; i < schema->input_count + targets; i++)
        if (!schema->columns[i].categories && schema->columns[i].mean != schema->columns[i].fill)
            return true;
    return false;
}

arch_status nn_columns_agree(const nn_schema *schema, const nn_reader *reader,
                             const size_t *sources, const nn_dataset_options *options)
{
    if (options->task != NN_TASK_AUTO && options->task != schema->task)
        return contradiction("task", NN_REMEDY_TASK);
    if ((options->scale == NN_SCALE_NONE &&
         nn_columns_scaled(schema->columns, schema->input_count + schema->target_count)) ||
        (options->scale == NN_SCALE_STANDARD && lacks_scaling(schema)))
        return contradiction("scaling", NN_REMEDY_SCALE);

    pairing p = {schema, reader, calloc(reader->columns, sizeof *p.owners)};
    if (!p.owners)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < schema->input_count + schema->target_count; i++)
        p.owners[sources[i]] = i + 1;
    size_t first_target = options->targets ? reader->columns - reader->targets : 0;
    arch_status status = check_list(&p, first_target, NN_REMEDY_TARGET, "targets", options->target,
                                    is_target, schema->target_count);
    if (status == ARCH_OK)
        status =
            check_list(&p, 0, NN_REMEDY_IGNORE, "ignored columns", options->ignore, is_unused, 0);
    if (status == ARCH_OK)
        status = check_list(&p, 0, NN_REMEDY_CATEGORICAL, "categorical columns",
                            options->categorical, is_not_numbers, 0);
    free(p.owners);
    return status;
}
