/* A pass over a file that gathers what each column holds, and a sample of its rows. */
#include "nn/data/survey/survey_impl.h"

enum { SAMPLED_CELLS = 1 << 17 };

arch_status nn_survey_init(nn_survey *survey)
{
    size_t columns = survey->reader->columns, rows = SAMPLED_CELLS / columns + 1;
    rows = rows < NN_MOST_SAMPLED ? rows : NN_MOST_SAMPLED;
    survey->sample_capacity = rows;
    survey->profiles = calloc(columns, sizeof *survey->profiles);
    double *block = calloc(columns, 4 * sizeof *block);
    if (block)
        survey->moments = (nn_row_moments){NULL, block, block + columns, block + 2 * columns,
                                           block + 3 * columns};
    survey->targets = calloc(columns, sizeof *survey->targets);
    survey->sample = calloc(rows * columns, sizeof *survey->sample);
    survey->sample_rows = calloc(rows, sizeof *survey->sample_rows);
    bool made =
        survey->profiles && block && survey->targets && survey->sample && survey->sample_rows;
    return made ? spread_kernels_for(NULL, ARCH_DOUBLE, &survey->moments.kernels)
                : NN_OUT_OF_MEMORY();
}

/* Keeps what has been decided. */
static void forget(nn_profile *profile)
{
    nn_levels_release(&profile->levels);
    free(profile->first_word);
    free(profile->dates);
    nn_tail *tail = profile->tail;
    if (tail)
        *tail = (nn_tail){.median = tail->median, .reach = tail->reach, .fence = tail->fence};
    *profile = (nn_profile){.role = profile->role,
                            .kind = profile->kind,
                            .listed = profile->listed,
                            .kept = profile->kept,
                            .na_is_word = profile->na_is_word,
                            .is_clock = profile->is_clock,
                            .date_order = profile->date_order,
                            .tail = tail,
                            .moments.origin = NAN};
}

void nn_survey_release(nn_survey *survey)
{
    for (size_t i = 0; survey->profiles && i < survey->reader->columns; i++) {
        forget(&survey->profiles[i]);
        free(survey->profiles[i].tail);
    }
    free(survey->profiles);
    free(survey->moments.origins);
    free(survey->targets);
    free(survey->sample);
    free(survey->sample_rows);
}

/* A cell as what has been decided about its column makes it. A time becomes its seconds. */
static inline nn_cell cell_of(const nn_survey *survey, const nn_record *record, size_t column)
{
    const nn_profile *profile = &survey->profiles[column];
    nn_cell cell = nn_record_cell(record, column);
    nn_date date;
    if (profile->na_is_word && nn_cell_is_na(cell))
        cell.word = cell.text;
    if (profile->kind == NN_KIND_TIMES && cell.word && nn_date_read(cell.word, &date))
        return (nn_cell){nn_date_seconds(&date, profile->date_order), NULL, cell.text};
    return cell;
}

static void note_na(nn_survey *survey, size_t column, nn_cell cell)
{
    nn_profile *profile = &survey->profiles[column];
    if (!nn_cell_is_na(cell))
        return;
    if (profile->nas++ == 0)
        profile->first_na_line = nn_reader_line(survey->reader, column);
    profile->quoted_na |= cell.text == nn_quoted_na;
}

static arch_status add_level(nn_profile *profile, nn_cell cell, size_t limit)
{
    if (profile->too_many)
        return ARCH_OK;
    ARCH_TRY(nn_levels_add(&profile->levels, cell.number, cell.text, NULL));
    profile->too_many = profile->levels.count > limit;
    return ARCH_OK;
}

static arch_status add_word(nn_survey *survey, size_t column, nn_cell cell)
{
    nn_profile *profile = &survey->profiles[column];
    bool soft = nn_cell_is_missing_number(cell);
    profile->soft_words += soft;
    profile->words += !soft;
    if (!soft && !profile->first_word) {
        nn_buffer quote = {0};
        nn_buffer_add(&quote, "%s: '%s'", nn_reader_place(survey->reader, column).text,
                      nn_excerpt_of(cell.word).text);
        profile->first_word = quote.text;
        ARCH_TRY(nn_buffer_status(&quote));
    }
    bool may_hold_times = profile->dates || profile->words <= NN_DATE_PATIENCE;
    if (may_hold_times && !soft && profile->kind == NN_KIND_UNDECIDED &&
        profile->role == NN_ROLE_INPUT)
        ARCH_TRY(nn_survey_watch_dates(survey, column, cell.word));
    return add_level(profile, cell, NN_MAX_CATEGORIES);
}

/* For times, and for a column with a tail. */
static void add_measured(nn_survey *survey, size_t column, nn_cell cell)
{
    nn_profile *profile = &survey->profiles[column];
    nn_moments *moments = &profile->moments;
    if (profile->tail && nn_survey_is_wild(survey, column, cell))
        return;
    if (isnan(moments->origin))
        moments->origin = profile->least = profile->most = cell.number;
    double distance = cell.number - moments->origin;
    moments->sum += distance;
    moments->squares += distance * distance;
    profile->least = fmin(profile->least, cell.number);
    profile->most = fmax(profile->most, cell.number);
}

/* For anything but a further number in a column of numbers. */
static arch_status add_slowly(nn_survey *survey, const nn_record *record, size_t column)
{
    nn_profile *profile = &survey->profiles[column];
    if (profile->role == NN_ROLE_IGNORED)
        return ARCH_OK;
    nn_cell cell = cell_of(survey, record, column);
    if (cell.word)
        return add_word(survey, column, cell);
    if (isnan(cell.number)) {
        profile->missing++;
        note_na(survey, column, cell);
    } else if (profile->kind == NN_KIND_CATEGORIES) {
        return add_level(profile, cell, NN_MAX_CATEGORIES);
    } else if (profile->kind == NN_KIND_TIMES || profile->tail) {
        add_measured(survey, column, cell);
    } else {
        survey->moments.origins[column] = cell.number;
        profile->first_number_line = nn_reader_line(survey->reader, column);
        profile->starts_with_id = nn_is_long_id(cell.number, cell.text);
    }
    return ARCH_OK;
}

static bool has_targets(nn_survey *survey, const nn_record *record)
{
    for (size_t i = 0; i < survey->target_count; i++) {
        size_t column = survey->targets[i];
        if (!isnan(record->numbers[column]))
            continue;
        nn_cell cell = cell_of(survey, record, column);
        bool is_numeric = survey->profiles[column].kind == NN_KIND_NUMBERS;
        if (is_numeric ? nn_cell_is_missing_number(cell) : nn_cell_is_missing(cell)) {
            note_na(survey, column, cell);
            return false;
        }
    }
    return true;
}

/* Looks for signs that the targets are classes. */
static arch_status watch_targets(nn_survey *survey, const nn_record *record)
{
    size_t ones = 0, zeros = 0, first = survey->targets[0];
    for (size_t i = 0; survey->binary && i < survey->target_count; i++) {
        ones += record->numbers[survey->targets[i]] == 1;
        zeros += record->numbers[survey->targets[i]] == 0;
    }
    survey->binary &= ones + zeros == survey->target_count;
    survey->one_hot &= survey->binary && ones == 1 && zeros > 0;

    nn_profile *profile = &survey->profiles[first];
    double number = record->numbers[first];
    if (survey->target_count > 1 || profile->kind == NN_KIND_CATEGORIES || isnan(number))
        return ARCH_OK;
    profile->too_many |= number != floor(number);
    return add_level(profile, nn_record_cell(record, first), NN_MOST_INTEGER_CLASSES);
}

/* Reservoir sampling, with a fixed key so that the advice is the same each time. */
static void sample_row(nn_survey *survey, const nn_record *record)
{
    size_t slot = survey->rows, columns = survey->reader->columns;
    if (slot < survey->sample_capacity)
        survey->sample_count++;
    else
        slot = spread_random_below(0, survey->rows, survey->rows + 1);
    if (slot >= survey->sample_capacity)
        return;
    survey->sample_rows[slot] = survey->rows;
    for (size_t j = 0; j < columns; j++) {
        nn_cell cell = cell_of(survey, record, j);
        const nn_levels *levels = &survey->profiles[j].levels;
        size_t level = levels->count == 0 || nn_cell_is_missing(cell)
                           ? NN_NOWHERE
                           : nn_levels_find(levels, cell.number, cell.text);
        survey->sample[slot * columns + j] = (nn_sampled){cell.number, level};
    }
}

/* A column's origin is NaN until it has had a number, and always for categories. Every factor here
 * is 1 or -1, so all sets of kernels round alike. */
static arch_status add_cells(nn_survey *survey, const nn_record *record)
{
    const nn_row_moments *all = &survey->moments;
    const spread_kernels *kernels = all->kernels;
    size_t columns = survey->reader->columns;
    double *distances = all->distances;
    kernels->combine(columns, 1, record->numbers, -1, all->origins, distances);
    bool has_others = isnan(kernels->sum(columns, distances));
    for (size_t j = 0; has_others && j < columns; j++) {
        if (!isnan(distances[j]))
            continue;
        distances[j] = 0;
        ARCH_TRY(add_slowly(survey, record, j));
    }
    kernels->combine(columns, 1, all->sums, 1, distances, all->sums);
    kernels->multiply(columns, 1, distances, distances, distances);
    kernels->combine(columns, 1, all->squares, 1, distances, all->squares);
    return ARCH_OK;
}

static arch_status add_row(nn_survey *survey, const nn_record *record)
{
    const double *numbers = record->numbers;
    ARCH_TRY(add_cells(survey, record));
    for (size_t i = 0; i < survey->target_count; i++) {
        nn_profile *target = &survey->profiles[survey->targets[i]];
        double number = numbers[survey->targets[i]];
        target->least = survey->rows ? fmin(target->least, number) : number;
        target->most = survey->rows ? fmax(target->most, number) : number;
    }
    ARCH_TRY(watch_targets(survey, record));
    sample_row(survey, record);
    survey->rows++;
    return ARCH_OK;
}

arch_status nn_survey_run(nn_survey *survey)
{
    for (size_t j = 0; j < survey->reader->columns; j++) {
        forget(&survey->profiles[j]);
        survey->moments.origins[j] = NAN;
        survey->moments.sums[j] = survey->moments.squares[j] = 0;
    }
    survey->rows = survey->without_target = survey->sample_count = 0;
    survey->one_hot = survey->binary = true;
    ARCH_TRY(nn_reader_restart(survey->reader));
    for (const nn_record *record;;) {
        ARCH_TRY(nn_reader_next(survey->reader, &record));
        if (!record)
            break;
        if (has_targets(survey, record))
            ARCH_TRY(add_row(survey, record));
        else
            survey->without_target++;
    }
    return ARCH_OK;
}

typedef struct {
    double number;
    size_t row;
} numbered;

static int compare_numbered(const void *left, const void *right)
{
    const numbered *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static size_t sort_sample(const nn_survey *survey, size_t column, numbered list[NN_MOST_SAMPLED])
{
    size_t count = 0;
    for (size_t i = 0; i < survey->sample_count; i++) {
        double number = nn_survey_sampled(survey, i, column).number;
        if (!isnan(number))
            list[count++] = (numbered){number, survey->sample_rows[i]};
    }
    qsort(list, count, sizeof *list, compare_numbered);
    return count;
}

size_t nn_survey_sorted_sample(const nn_survey *survey, size_t column,
                               double numbers[NN_MOST_SAMPLED])
{
    numbered list[NN_MOST_SAMPLED];
    size_t count = sort_sample(survey, column, list);
    for (size_t i = 0; i < count; i++)
        numbers[i] = list[i].number;
    return count;
}

nn_sampled_numbers nn_survey_sampled_numbers(const nn_survey *survey, size_t column)
{
    numbered list[NN_MOST_SAMPLED];
    nn_sampled_numbers found = {sort_sample(survey, column, list), .whole = true, .rising = true};
    for (size_t i = 0; i < found.count; i++) {
        bool is_new = i == 0 || list[i].number != list[i - 1].number;
        found.distinct += is_new;
        found.whole &= list[i].number == floor(list[i].number);
        found.rising &= i == 0 || (is_new && list[i].row > list[i - 1].row);
    }
    return found;
}
