/* Matches the columns of a file without names with those of a stored schema. The number of columns
 * may fit several arrangements, and then the first rows are weighed against the training data. */
#include "nn/data/data_impl.h"

enum { ROWS_WEIGHED = 64, LEAST_ROWS = 4 };

/* The oddness of a number is log(1 + its distance from the mean, in deviations). */
static const double PLAUSIBLE = 1.4; /* three deviations */
static const double CLEARLY = 1;     /* a difference in oddness that is no chance */
static const double IMPOSSIBLE = 10; /* for a value that its column cannot hold */

/* How a file differs from the training file. */
typedef struct {
    bool lacks_targets, lacks_ignored;
    bool has_id; /* in front of the other columns */
} arrangement;

/* In the order in which they are presumed; with targets, the third comes before the second. */
static const arrangement arrangements[] = {
    {.lacks_targets = false},
    {.lacks_targets = true},
    {.lacks_ignored = true},
    {.lacks_targets = true, .lacks_ignored = true},
    {.lacks_targets = true, .lacks_ignored = true, .has_id = true},
    {.lacks_ignored = true, .has_id = true},
};
enum { ARRANGEMENTS = sizeof arrangements / sizeof *arrangements };

typedef struct {
    const nn_schema *schema;
    nn_reader *reader;
    bool needs_targets, may_have_id;
    size_t *places, count; /* the reader's columns that take part */
    size_t *owners;        /* of each column of the training file: 1 + its index, or 0 if ignored */
    size_t *sources, *rival_sources;
    double *oddness; /* of each column of the schema */
} matcher;

static size_t ignored_count(const nn_schema *schema)
{
    return schema->file_columns - schema->input_count - schema->target_count;
}

static bool may_hold_targets(const matcher *m)
{
    return m->reader->targets == 0 && !m->reader->is_image;
}

static bool has_width_of(const matcher *m, arrangement a)
{
    const nn_schema *schema = m->schema;
    size_t width = a.has_id + schema->input_count + (a.lacks_targets ? 0 : schema->target_count) +
                   (a.lacks_ignored ? 0 : ignored_count(schema));
    return width == m->count && (a.lacks_targets || may_hold_targets(m));
}

static void arrange(const matcher *m, arrangement a, size_t *sources)
{
    for (size_t position = 0, next = a.has_id; position < m->schema->file_columns; position++) {
        size_t owner = m->owners[position];
        if (owner == 0)
            next += !a.lacks_ignored;
        else if (owner <= m->schema->input_count || !a.lacks_targets)
            sources[owner - 1] = m->places[next++];
    }
}

/* ---- Evidence ---- */

/* What the first column of a file looks like. */
typedef struct {
    nn_place place; /* of its first cell */
    size_t rows;
    bool could_be_id; /* it holds only words and whole numbers, and is no column of bits */
    bool distinct, counts_up;
} first_column;

static arch_status look_at_first_column(const matcher *m, first_column *found)
{
    double keys[ROWS_WEIGHED];
    bool only_bits = true;
    *found = (first_column){.could_be_id = true, .distinct = true, .counts_up = true};
    for (; found->could_be_id && found->rows < ROWS_WEIGHED; found->rows++) {
        const nn_record *record;
        ARCH_TRY(nn_reader_next(m->reader, &record));
        if (!record)
            break;
        size_t row = found->rows;
        nn_cell cell = nn_record_cell(record, m->places[0]);
        if (row == 0)
            found->place = nn_reader_place(m->reader, m->places[0]);
        keys[row] = cell.word ? (double)(nn_name_hash(cell.word) >> 11) : cell.number;
        found->could_be_id = keys[row] == floor(keys[row]);
        only_bits &= keys[row] == 0 || keys[row] == 1;
        found->counts_up &= row == 0 || keys[row] == keys[row - 1] + 1;
        for (size_t earlier = 0; earlier < row; earlier++)
            found->distinct &= keys[earlier] != keys[row];
    }
    found->could_be_id &= !only_bits || found->rows < ROWS_WEIGHED;
    found->counts_up &= found->could_be_id && found->rows >= LEAST_ROWS;
    return nn_reader_restart(m->reader);
}

/* How unlike the training data the first rows are, by the mean oddness of each column. */
typedef struct {
    double sum, worst, worst_input;
    size_t odd_inputs;
    bool unreadable; /* an input has a word where a number belongs */
} misfit;

static double oddness(const matcher *m, nn_cell cell, size_t index, misfit *found)
{
    const nn_column *column = &m->schema->columns[index];
    double value;
    if (nn_cell_is_missing_number(cell))
        return 0;
    if (nn_cell_value(m->schema, index, cell, &value) != NN_CELL_UNKNOWN)
        return column->categories ? 0 : log1p(fabs(value - column->fill) / column->scale);
    found->unreadable |= !column->categories && index < m->schema->input_count;
    return IMPOSSIBLE;
}

static arch_status weigh(const matcher *m, arrangement a, const size_t *sources, misfit *found)
{
    size_t inputs = m->schema->input_count;
    size_t count = inputs + (a.lacks_targets ? 0 : m->schema->target_count);
    *found = (misfit){0};
    memset(m->oddness, 0, count * sizeof *m->oddness);
    while (m->reader->row < ROWS_WEIGHED) {
        const nn_record *record;
        ARCH_TRY(nn_reader_next(m->reader, &record));
        if (!record)
            break;
        for (size_t i = 0; i < count; i++)
            m->oddness[i] += oddness(m, nn_record_cell(record, sources[i]), i, found);
    }
    for (size_t i = 0; i < count; i++) {
        double mean = m->oddness[i] / (double)m->reader->row;
        found->sum += i < inputs || m->schema->columns[i].categories ? mean : 0;
        found->worst = fmax(found->worst, mean);
        found->worst_input = i < inputs ? found->worst : found->worst_input;
        found->odd_inputs += i < inputs && mean > PLAUSIBLE;
    }
    return nn_reader_restart(m->reader);
}

/* ---- Verdicts ---- */

typedef enum { STANDS, OVERTURNED, OPEN } verdict;

/* A file of the training file's width is far more often just that than one with an ID. So it is
 * open only on a sign of one, and overturned only if a wild value or a trend cannot explain it. */
static verdict judge_id(const first_column *first, misfit presumed, misfit rival)
{
    bool rival_fits = rival.worst <= PLAUSIBLE;
    if (rival_fits && first->distinct &&
        (presumed.unreadable || (presumed.odd_inputs > 1 && first->rows >= LEAST_ROWS)))
        return OVERTURNED;
    if (first->counts_up && (rival_fits || rival.worst <= presumed.worst))
        return OPEN;
    double against = first->distinct ? presumed.worst : presumed.worst_input;
    bool rival_is_better = rival.worst < against - CLEARLY && rival.sum < presumed.sum;
    return against > PLAUSIBLE && rival_is_better ? OPEN : STANDS;
}

/* With as many ignored columns as targets, a file is as likely to lack the ones as the others. */
static verdict judge_lack(const matcher *m, const first_column *first, misfit presumed,
                          misfit rival)
{
    if (rival.worst > PLAUSIBLE && presumed.sum < rival.sum - CLEARLY)
        return STANDS;
    if (presumed.worst > PLAUSIBLE && rival.sum < presumed.sum - CLEARLY)
        return OVERTURNED;
    bool is_counted = m->owners[0] == 0 && first->counts_up; /* as an ignored first column is */
    if (m->needs_targets)
        return is_counted || rival.sum < presumed.sum - CLEARLY ? OPEN : STANDS;
    return is_counted ? STANDS : OPEN;
}

/* The first column that only the other sources take for an input. */
static size_t first_spare(const matcher *m, const size_t *sources, const size_t *others)
{
    size_t i = 0, j = 0, count = m->schema->input_count;
    for (; j + 1 < count; j++) {
        while (i < count && sources[i] < others[j])
            i++;
        if (i == count || sources[i] != others[j])
            break;
    }
    return others[j];
}

static arch_status leave_open(const matcher *m, const first_column *first)
{
    size_t a = first_spare(m, m->sources, m->rival_sources) + 1;
    size_t b = first_spare(m, m->rival_sources, m->sources) + 1;
    if (!m->needs_targets)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_IGNORE_OTHERS),
                       "%s: without names the file fits the model in two ways, in which either "
                       "column %zu or column %zu is no input",
                       first->place.text, a < b ? a : b, a < b ? b : a);
    /* The other way would leave nothing to score. */
    nn_remarks_add(&m->reader->remarks, NN_WARNING, NN_NO_REMEDY,
                   "%s has no names, and may lack its targets: column %zu may be no input",
                   nn_reader_file(m->reader, 0), b);
    return ARCH_OK;
}

/* Puts the rival in the place of the presumed arrangement if the values clearly speak for it. */
static arch_status contest(const matcher *m, arrangement *presumed, arrangement rival)
{
    arrange(m, rival, m->rival_sources);
    if (memcmp(m->sources, m->rival_sources, m->schema->input_count * sizeof *m->sources) == 0 &&
        !(m->needs_targets && rival.lacks_targets && !rival.has_id))
        return ARCH_OK;
    first_column first;
    misfit ours, theirs;
    ARCH_TRY(look_at_first_column(m, &first));
    if (first.rows == 0 || (rival.has_id && !first.could_be_id))
        return ARCH_OK;
    ARCH_TRY(weigh(m, *presumed, m->sources, &ours));
    ARCH_TRY(weigh(m, rival, m->rival_sources, &theirs));
    verdict found =
        rival.has_id ? judge_id(&first, ours, theirs) : judge_lack(m, &first, ours, theirs);
    if (found != OVERTURNED)
        return found == OPEN ? leave_open(m, &first) : ARCH_OK;
    *presumed = rival;
    arrange(m, rival, m->sources);
    nn_remarks_add(&m->reader->remarks, NN_NOTE, NN_NO_REMEDY,
                   "%s has no names; its values show that it %s", nn_reader_file(m->reader, 0),
                   rival.has_id          ? "starts with a column of IDs"
                   : rival.lacks_targets ? "lacks the targets of the training file"
                                         : "lacks the ignored columns of the training file");
    return ARCH_OK;
}

static arch_status fail_width(const matcher *m)
{
    const nn_schema *schema = m->schema;
    const char *file = nn_reader_file(m->reader, 0);
    size_t targets = schema->target_count, inputs = schema->file_columns - targets;
    if (!may_hold_targets(m))
        return ARCH_FAIL(ARCH_EFORMAT, "the model takes %zu input columns, but %s has %zu", inputs,
                         file, m->count);
    return NN_FAIL(ARCH_EFORMAT, m->count > inputs ? NN_REMEDY(NN_REMEDY_IGNORE) : NN_NO_REMEDY,
                   "the model takes %zu input columns, or %zu with its target%s, "
                   "but %s has %zu column%s (which would be %zu inputs)",
                   inputs, schema->file_columns, nn_plural(targets), file, m->count,
                   nn_plural(m->count), m->count > targets ? m->count - targets : 0);
}

static arch_status choose(const matcher *m)
{
    arrangement chosen = {0};
    bool found = false;
    for (size_t i = 0; i < ARRANGEMENTS; i++) {
        arrangement a = arrangements[m->needs_targets && (i == 1 || i == 2) ? 3 - i : i];
        if (!has_width_of(m, a) || (a.has_id && !(found && m->may_have_id)))
            continue;
        if (found) {
            ARCH_TRY(contest(m, &chosen, a));
        } else {
            arrange(m, chosen = a, m->sources);
            found = true;
        }
    }
    if (!found)
        return fail_width(m);
    if (chosen.lacks_targets && m->needs_targets)
        return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_TARGETS),
                       "%s has %sthe model's %zu input columns, but no targets",
                       nn_reader_file(m->reader, 0), chosen.has_id ? "IDs and " : "",
                       m->count - chosen.has_id);
    return ARCH_OK;
}

static void list_columns(matcher *m, const nn_selection *ignored)
{
    const nn_schema *schema = m->schema;
    for (size_t i = 0; i < schema->input_count + schema->target_count; i++)
        m->owners[schema->columns[i].position] = i + 1;
    for (size_t i = 0; i < ignored->count; i++)
        m->places[ignored->columns[i]] = SIZE_MAX;
    for (size_t j = 0; j < m->reader->columns - m->reader->targets; j++)
        if (m->places[j] != SIZE_MAX)
            m->places[m->count++] = j;
}

arch_status nn_columns_match_positions(const nn_schema *schema, nn_reader *reader,
                                       bool needs_targets, const nn_selection *ignored,
                                       size_t *sources)
{
    size_t count = schema->input_count + schema->target_count;
    matcher m = {
        .schema = schema,
        .reader = reader,
        .needs_targets = needs_targets,
        .places = calloc(reader->columns, sizeof *m.places),
        .owners = calloc(schema->file_columns, sizeof *m.owners),
        .rival_sources = calloc(count, sizeof *m.rival_sources),
        .oddness = calloc(count, sizeof *m.oddness),
    };
    m.sources = sources;
    m.may_have_id = reader->source && ignored->count == 0 && may_hold_targets(&m);
    bool ready = m.places && m.owners && m.rival_sources && m.oddness;
    if (ready)
        list_columns(&m, ignored);
    arch_status status = ready ? choose(&m) : NN_OUT_OF_MEMORY();
    free(m.places);
    free(m.owners);
    free(m.rival_sources);
    free(m.oddness);
    return status;
}
