/* Matches the columns of a file with those of a stored schema. */
#include "nn/data/data_impl.h"

enum { ROWS_WEIGHED = 64 };

/* The oddness of a value that a column cannot hold: as of a number 20,000 deviations out. */
static const double IMPOSSIBLE = 10;

typedef struct {
    const nn_schema *schema;
    nn_reader *reader;
    size_t width; /* the reader's columns before those that it calls targets */
    size_t *sources;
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

/* Numbers the columns of the training file anew, without those that this file lacks. */
static arch_status match_without(const matcher *m, bool lacks_targets, bool lacks_ignored)
{
    const nn_schema *schema = m->schema;
    size_t *owners = calloc(schema->file_columns, sizeof *owners); /* 1 + index; 0 if ignored */
    if (!owners)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < schema->input_count + schema->target_count; i++)
        owners[schema->columns[i].position] = i + 1;
    for (size_t position = 0, source = 0; position < schema->file_columns; position++) {
        size_t owner = owners[position];
        if (owner == 0)
            source += !lacks_ignored;
        else if (owner <= schema->input_count || !lacks_targets)
            m->sources[owner - 1] = source++;
    }
    free(owners);
    return ARCH_OK;
}

/* How unlike the training data a field is, as a column of the schema. */
static double oddness(const matcher *m, const nn_record *record, size_t index)
{
    const nn_column *column = &m->schema->columns[index];
    nn_cell cell = nn_record_cell(record, m->sources[index]);
    double value;
    if (nn_cell_is_missing_number(cell))
        return 0;
    if (nn_cell_value(m->schema, index, cell, &value) == NN_CELL_UNKNOWN)
        return IMPOSSIBLE;
    return column->categories ? 0 : log1p(fabs(value - column->fill) / column->scale);
}

/* Matches a file that lacks either the targets or the ignored columns, and finds the mean oddness
 * of its first rows. */
static arch_status try_without(const matcher *m, bool lacks_targets, double *mean)
{
    const nn_schema *schema = m->schema;
    bool has_labels = !lacks_targets && schema->columns[schema->input_count].categories;
    ARCH_TRY(match_without(m, lacks_targets, !lacks_targets));
    double sum = 0;
    while (m->reader->row < ROWS_WEIGHED) {
        const nn_record *record;
        ARCH_TRY(nn_reader_next(m->reader, &record));
        if (!record)
            break;
        for (size_t i = 0; i < schema->input_count + has_labels; i++)
            sum += oddness(m, record, i);
    }
    *mean = sum / fmax((double)m->reader->row, 1);
    return nn_reader_restart(m->reader);
}

/* With as many ignored columns as targets, only the values tell which of the two a file lacks.
 * The presumption in *lacks_targets stands unless they are clearly against it. */
static arch_status find_lack(const matcher *m, bool *lacks_targets)
{
    double presumed, otherwise;
    ARCH_TRY(try_without(m, *lacks_targets, &presumed));
    ARCH_TRY(try_without(m, !*lacks_targets, &otherwise));
    bool overturned = otherwise < presumed - 1;
    *lacks_targets ^= overturned;
    if (otherwise < presumed)
        nn_remarks_add(&m->reader->remarks, overturned ? NN_NOTE : NN_WARNING, NN_NO_REMEDY,
                       "%s has no names, and was taken to lack the %s of the training file; "
                       "with all of its columns there is no doubt",
                       nn_reader_file(m->reader, 0),
                       *lacks_targets ? "targets" : "ignored columns");
    return ARCH_OK;
}

static arch_status match_positions(const matcher *m, bool needs_targets)
{
    const nn_schema *schema = m->schema;
    const char *file = nn_reader_file(m->reader, 0);
    size_t inputs = schema->input_count, targets = schema->target_count;
    size_t ignored = schema->file_columns - inputs - targets;
    bool holds_targets = m->reader->targets == 0 && !m->reader->is_image;
    bool lacks_targets = m->width == inputs + ignored || m->width == inputs;
    if (holds_targets && ignored == targets && m->width == inputs + targets) {
        lacks_targets = !needs_targets;
        ARCH_TRY(find_lack(m, &lacks_targets));
    }
    if (lacks_targets) {
        if (needs_targets)
            return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGETS),
                           "%s has the model's %zu input columns, but no targets", file, m->width);
        return match_without(m, true, m->width == inputs);
    }
    if (holds_targets && (m->width == inputs + targets || m->width == schema->file_columns))
        return match_without(m, false, m->width == inputs + targets);
    if (!holds_targets)
        return ARCH_FAIL(ARCH_EFORMAT, "the model takes %zu input columns, but %s has %zu",
                         inputs + ignored, file, m->width);
    return ARCH_FAIL(ARCH_EFORMAT,
                     "the model takes %zu input columns, or %zu with its target%s, "
                     "but %s has %zu column%s (which would be %zu inputs)",
                     inputs + ignored, schema->file_columns, nn_plural(targets), file, m->width,
                     nn_plural(m->width), m->width > targets ? m->width - targets : 0);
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

static arch_status match_other(const matcher *m, bool with_targets)
{
    const nn_schema *schema = m->schema;
    const nn_reader *reader = m->reader;
    bool among_inputs = with_targets && reader->targets == 0;
    size_t wanted = schema->input_count + among_inputs * schema->target_count;
    if (has_names(reader, 0, m->width) && any_named(schema->columns, schema->input_count))
        ARCH_TRY(match_names(m, 0, m->width, 0, wanted));
    else
        ARCH_TRY(match_positions(m, among_inputs));
    return with_targets && !among_inputs ? match_own_targets(m) : ARCH_OK;
}

arch_status nn_columns_match(const nn_schema *schema, nn_reader *reader, bool with_targets,
                             size_t *sources)
{
    matcher m = {schema, reader, reader->columns - reader->targets, sources};
    ARCH_TRY(is_same_layout(&m) ? match_without(&m, false, false) : match_other(&m, with_targets));
    if (!with_targets || schema->target_count == 1)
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
    size_t targets = schema->task == NN_TASK_REGRESS ? schema->target_count : 0;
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
    arch_status status = check_lists(&p, options);
    free(p.owners);
    return status;
}
