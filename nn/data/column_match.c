/* Matches the columns of a file with those of a stored schema. */
#include "nn/data/data_impl.h"

typedef struct {
    const nn_schema *schema;
    nn_reader *reader;
    size_t width; /* the reader's columns before those that it calls targets */
    size_t *sources;
    const nn_selection *ignored;
} matcher;

static bool any_named(const nn_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (columns[i].name)
            return true;
    return false;
}

/* Whether the file looks just like the training file. That also settles repeated names. */
static bool is_same_layout(const matcher *m)
{
    const nn_schema *schema = m->schema;
    if (m->reader->columns != schema->file_columns || (m->reader->is_image && !m->reader->targets))
        return false;
    for (size_t i = 0; i < schema->input_count + schema->target_count; i++) {
        const nn_column *column = &schema->columns[i];
        const char *name = nn_reader_name(m->reader, column->position);
        if (name && column->name ? strcmp(name, column->name) != 0
                                 : column->name && m->reader->names && !m->reader->targets)
            return false;
        if (m->reader->targets > 0 && (column->position < m->width) != (i < schema->input_count))
            return false;
    }
    return true;
}

static arch_status match_name(const matcher *m, const nn_name_index *names, size_t index)
{
    const nn_column *column = &m->schema->columns[index];
    const char *file = nn_reader_file(m->reader, names->first);
    const char *role = index < m->schema->input_count ? "an input" : "a target";
    if (!column->name) {
        m->sources[index] = column->position;
        if (column->position < names->end && !nn_reader_name(m->reader, column->position))
            return ARCH_OK;
        return ARCH_FAIL(ARCH_EFORMAT, "%s lacks the unnamed column %zu, %s of the model", file,
                         column->position + 1, role);
    }
    size_t count = nn_name_index_find(names, column->name, &m->sources[index]);
    if (count == 1)
        return ARCH_OK;
    if (count > 1)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has %zu columns named '%s', %s of the model", file,
                         count, nn_excerpt_of(column->name).text, role);
    return ARCH_FAIL(ARCH_EFORMAT,
                     "%s has no column '%s', %s of the model; the model takes %zu input column%s, "
                     "and the file has %zu columns: %s",
                     file, nn_excerpt_of(column->name).text, role, m->schema->input_count,
                     nn_plural(m->schema->input_count), names->end - names->first,
                     nn_name_index_listed(names).text);
}

/* Finds count columns of the schema, from first on, among those of the reader from `from` to end.
 */
static arch_status match_names(const matcher *m, size_t from, size_t end, size_t first,
                               size_t count)
{
    nn_name_index names;
    arch_status status = nn_name_index_init(&names, m->reader, from, end);
    for (size_t i = first; status == ARCH_OK && i < first + count; i++)
        status = match_name(m, &names, i);
    nn_name_index_release(&names);
    return status;
}

static bool has_names(const nn_reader *reader, size_t first, size_t end)
{
    while (first < end && !nn_reader_name(reader, first))
        first++;
    return first < end;
}

/* For targets that the reader tells apart from the inputs. */
static arch_status match_own_targets(const matcher *m)
{
    const nn_schema *schema = m->schema;
    size_t first = schema->input_count, count = schema->target_count, end = m->reader->columns;
    if (has_names(m->reader, m->width, end) && any_named(schema->columns + first, count) &&
        m->reader->targets > 1)
        return match_names(m, m->width, end, first, count);
    if (m->reader->targets != count)
        return ARCH_FAIL(ARCH_EFORMAT, "the model has %zu target column%s, but %s has %zu", count,
                         nn_plural(count), nn_reader_file(m->reader, m->width), m->reader->targets);
    for (size_t i = 0; i < count; i++)
        m->sources[first + i] = m->width + i;
    return ARCH_OK;
}

static arch_status match(const matcher *m, bool with_targets)
{
    const nn_schema *schema = m->schema;
    nn_reader *reader = m->reader;
    bool by_name =
        has_names(reader, 0, m->width) && any_named(schema->columns, schema->input_count);
    if ((by_name || (reader->targets > 0 && m->ignored->count == 0)) && is_same_layout(m)) {
        for (size_t i = 0; i < schema->input_count + schema->target_count; i++)
            m->sources[i] = schema->columns[i].position;
        return ARCH_OK;
    }
    bool among_inputs = with_targets && reader->targets == 0;
    size_t wanted = schema->input_count + among_inputs * schema->target_count;
    ARCH_TRY(
        by_name ? match_names(m, 0, m->width, 0, wanted)
                : nn_columns_match_positions(schema, reader, among_inputs, m->ignored, m->sources));
    return with_targets && !among_inputs ? match_own_targets(m) : ARCH_OK;
}

/* Names outrank the list of columns to ignore, which must then agree with them. */
static arch_status check_ignored(const matcher *m, bool with_targets)
{
    size_t used = m->schema->input_count + with_targets * m->schema->target_count;
    bool *is_used = calloc(m->reader->columns, sizeof *is_used);
    if (!is_used)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < used; i++)
        is_used[m->sources[i]] = true;
    const size_t *column = m->ignored->columns, *end = column + m->ignored->count;
    while (column < end && !is_used[*column])
        column++;
    free(is_used);
    if (column == end)
        return ARCH_OK;
    return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_IGNORE), "the model needs %s of %s",
                   nn_column_title(*column, nn_reader_name(m->reader, *column)).text,
                   nn_reader_file(m->reader, *column));
}

arch_status nn_columns_match(const nn_schema *schema, nn_reader *reader, bool with_targets,
                             const char *ignore, size_t *sources)
{
    nn_selection ignored;
    matcher m = {schema, reader, reader->columns - reader->targets, sources, &ignored};
    arch_status status = nn_selection_parse(reader, 0, NN_REMEDY_IGNORE, ignore, &ignored);
    if (status == ARCH_OK)
        status = match(&m, with_targets);
    if (status == ARCH_OK && ignored.count > 0)
        status = check_ignored(&m, with_targets);
    free(ignored.columns);
    ARCH_TRY(status);
    if (!with_targets || (schema->target_count == 1 && schema->task != NN_TASK_MULTILABEL))
        return ARCH_OK;
    return nn_reader_count_truths(reader, sources + schema->input_count, schema->target_count);
}

/* ---- Options beside a stored schema: they may repeat its choices, but not contradict them ---- */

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
    size_t targets = schema->task == NN_TASK_REGRESS && !schema->counts ? schema->target_count : 0;
    for (size_t i = 0; i < schema->input_count + targets; i++)
        if (!schema->columns[i].categories && schema->columns[i].mean != schema->columns[i].fill)
            return true;
    return false;
}

static arch_status check_lists(const pairing *p, const nn_dataset_options *options)
{
    size_t first_target = options->targets ? p->reader->columns - p->reader->targets : 0;
    ARCH_TRY(check_list(p, first_target, NN_REMEDY_TARGET, "targets", options->target, is_target,
                        p->schema->target_count));
    ARCH_TRY(check_list(p, 0, NN_REMEDY_IGNORE, "ignored columns", options->ignore, is_unused, 0));
    return check_list(p, 0, NN_REMEDY_CATEGORICAL, "categorical columns", options->categorical,
                      is_not_numbers, 0);
}

arch_status nn_columns_check_options(const nn_schema *schema, const nn_reader *reader,
                                     const size_t *sources, const nn_dataset_options *options)
{
    if (nn_task_asked(options) != NN_TASK_AUTO && nn_task_asked(options) != schema->task)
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
    arch_status status = check_lists(&p, options);
    free(p.owners);
    return status;
}
