/* Finds the header in the sample of a table. The evidence is mostly words above columns of numbers;
 * failing that, values that recur. */
#include "nn/read/table/table_impl.h"

enum { NAMES_COMPARED = 16, TOP_ROWS = 50, TRUSTED_ROWS = 6, TRUSTED_COLUMNS = 6 };

/* The first row that is plainly data, or NN_NO_ROW. */
static size_t find_body(const nn_table_view *v)
{
    size_t sparse = NN_NO_ROW;
    for (size_t i = 0; i < v->sample->count; i++) {
        const nn_sample_row *row = row_at(v, i);
        nn_tally found = tally_of(v, row);
        if (found.numbers <= found.words || is_comment(v, row))
            continue;
        if (2 * (row->numbers + row->words) > v->width)
            return i;
        sparse = sparse == NN_NO_ROW ? i : sparse;
    }
    return sparse;
}

static size_t find_expected_names(const nn_table_view *v, const nn_expectation *expected)
{
    for (size_t i = 0; i < v->sample->count && i < TOP_ROWS; i++) {
        const nn_sample_row *row = row_at(v, i);
        if (row->numbers > 0 || !fits(v, row))
            continue;
        size_t known = 0, compared = v->width < NAMES_COMPARED ? v->width : NAMES_COMPARED;
        for (size_t n = 0; n < expected->name_count; n++) {
            uint32_t hash = nn_sample_hash(expected->names[n]);
            for (size_t j = 0; j < compared; j++)
                known += row->cells[j].word == hash;
        }
        if (known > 0 && (2 * known > compared || 2 * known > expected->name_count))
            return i;
    }
    return NN_NO_ROW;
}

/* Of the rows with words above the numbers, the one with the most names. A row of group names has
 * gaps or repeats, and a row of units comes later. */
static size_t find_words_above_numbers(const nn_table_view *v, size_t body)
{
    size_t best = NN_NO_ROW, most = 0;
    for (size_t i = 0; i < body; i++) {
        const nn_sample_row *row = row_at(v, i);
        nn_tally found = tally_of(v, row);
        if (found.words == 0 || (found.words == 1 && found.numbers > 0) || is_comment(v, row))
            continue;
        size_t names = row->numbers;
        for (size_t j = 0; j < v->width; j++)
            names += row->cells[j].word && (j == 0 || row->cells[j].word != row->cells[j - 1].word);
        if (names > most && 2 * names >= v->width) {
            best = i;
            most = names;
        }
    }
    return best;
}

/* Whether the word of a row in a column stands in a later or an earlier row too. */
static bool recurs(const nn_table_view *v, size_t index, size_t column)
{
    uint32_t word = row_at(v, index)->cells[column].word;
    for (size_t i = 0; word && i < v->sample->count; i++)
        if (i != index && fits(v, row_at(v, i)) && row_at(v, i)->cells[column].word == word)
            return true;
    return false;
}

/* Whether a row's word is unique in a column whose other words mostly recur. */
static bool stands_out_in_column(const nn_table_view *v, size_t first, size_t column)
{
    if (!row_at(v, first)->cells[column].word || recurs(v, first, column))
        return false;
    long lead = 0;
    for (size_t i = first + 1; i < v->sample->count && i < first + TOP_ROWS; i++)
        if (fits(v, row_at(v, i)))
            lead += recurs(v, i, column) ? 1 : -1;
    return lead > 0;
}

static nn_header header_among_words(const nn_table_view *v, size_t first)
{
    if (first + 1 == v->sample->count)
        return NN_HEADER_YES;
    size_t recurring = 0, outstanding = 0;
    for (size_t j = 0; j < v->width && j < NAMES_COMPARED; j++) {
        recurring += recurs(v, first, j);
        outstanding += stands_out_in_column(v, first, j);
    }
    return outstanding > recurring ? NN_HEADER_YES : recurring > 0 ? NN_HEADER_NO : NN_HEADER_AUTO;
}

/* Numbers that are names rise along their row: years, wavelengths, or pandas' 0, 1, 2. */
typedef struct {
    bool rises, in_ones;
    float from;
} series;

static series series_of(const nn_table_view *v, const nn_sample_row *row)
{
    series found = {.rises = row->numbers >= 3, .in_ones = true, .from = NAN};
    float last = NAN;
    for (size_t j = 0; j < v->width; j++) {
        float number = row->cells[j].number;
        if (isnan(number))
            continue;
        found.from = isnan(last) ? number : found.from;
        found.rises &= isnan(last) || number > last;
        found.in_ones &= number == (isnan(last) ? floorf(number) : last + 1);
        last = number;
    }
    return found;
}

static bool has_fractions_below(const nn_table_view *v, size_t first)
{
    size_t numbers = 0, fractions = 0;
    for (size_t i = first + 1; i < v->sample->count; i++) {
        const nn_sample_row *row = row_at(v, i);
        numbers += row->numbers;
        for (size_t j = 0; j < row->count; j++)
            fractions += row->cells[j].number > floorf(row->cells[j].number);
    }
    return v->sample->count - first >= TRUSTED_ROWS && 2 * fractions > numbers;
}

/* Whether a row's number lies further outside the range of those below it than that is wide. */
static bool is_far_out(const nn_table_view *v, size_t first, size_t column)
{
    float least = INFINITY, most = -INFINITY, number = row_at(v, first)->cells[column].number;
    for (size_t i = first + 1; i < v->sample->count; i++) {
        if (fits(v, row_at(v, i))) {
            least = fminf(least, row_at(v, i)->cells[column].number);
            most = fmaxf(most, row_at(v, i)->cells[column].number);
        }
    }
    return least < most && fmaxf(least - number, number - most) > most - least;
}

/* For a row that counts up in ones: whether that is unlike the data below it. */
static bool counts_alone(const nn_table_view *v, size_t first)
{
    if (v->sample->count - first < TRUSTED_ROWS)
        return false;
    for (size_t i = first + 1; i < v->sample->count; i++) {
        series other = fits(v, row_at(v, i)) ? series_of(v, row_at(v, i)) : (series){0};
        if (other.rises && other.in_ones)
            return false;
    }
    bool odd = row_at(v, first)->numbers >= TRUSTED_COLUMNS;
    for (size_t j = 0; !odd && j < v->width; j++)
        odd = is_far_out(v, first, j);
    return odd;
}

/* Whether the first column numbers the rows from first on: in order, or many of them shuffled. */
static bool has_row_numbers(const nn_table_view *v, size_t first)
{
    size_t rows = v->sample->count - first;
    float start = rows ? row_at(v, first)->cells[0].number : NAN;
    bool in_order = rows > 1 && (start == 0 || start == 1);
    for (size_t i = 0; i < rows; i++) {
        float number = row_at(v, first + i)->cells[0].number;
        if (!(number >= 0) || number > floorf(number))
            return false;
        in_order &= number == start + (float)i;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (row_at(v, first + earlier)->cells[0].number == number)
                return false;
    }
    return in_order || rows >= TRUSTED_ROWS;
}

/* pandas leaves the corner above its index empty, and calls nameless columns 0, 1, 2. */
static bool heads_an_index(const nn_table_view *v, size_t first)
{
    const nn_sample_row *row = row_at(v, first);
    if (row->cells[0].word || !isnan(row->cells[0].number))
        return false;
    for (size_t j = 1, next = 0; j < v->width; j++)
        if (row->cells[j].word ? recurs(v, first, j) : row->cells[j].number != (float)next++)
            return false;
    return v->width > 1 && has_row_numbers(v, first + 1);
}

/* Whether a row's numbers, in order, are among the names of a stored schema. */
static bool has_expected_numbers(const nn_table_view *v, const nn_sample_row *row,
                                 const nn_expectation *expected)
{
    size_t known = 0, j = 0;
    for (size_t n = 0; n < expected->name_count; n++) {
        double name;
        if (!nn_number_read(expected->names[n], '.', &name))
            continue;
        while (j < v->width && !(row->cells[j].number >= (float)name))
            j++;
        known += j < v->width && row->cells[j].number == (float)name;
    }
    return known >= 3 && known + 1 >= row->numbers && series_of(v, row).rises;
}

/* For a first row above columns of numbers. */
static nn_header header_above_numbers(const nn_table_view *v, size_t first)
{
    if (heads_an_index(v, first))
        return NN_HEADER_YES;
    const nn_sample_row *row = row_at(v, first);
    bool has_stray_word = tally_of(v, row).words > 0;
    series names = series_of(v, row);
    bool counts_up = names.rises && names.in_ones;
    bool stands_out = counts_up && (has_fractions_below(v, first) || counts_alone(v, first));
    for (size_t j = 0; names.rises && !stands_out && j < v->width; j++)
        stands_out = v->sample->count >= TRUSTED_ROWS && stands_out_in_column(v, first, j);
    if (counts_up && (has_stray_word || (stands_out && names.from == 0)))
        return NN_HEADER_YES;
    return has_stray_word || stands_out ? NN_HEADER_AUTO : NN_HEADER_NO;
}

/* Looks at a line of words just above the data that has too few or too many fields. */
static arch_status check_line_above(const nn_table_view *v, size_t first, size_t *header)
{
    const nn_sample_row *row = first > 0 ? row_at(v, first - 1) : NULL;
    if (!row || fits(v, row) || row->marked || row->numbers > 0)
        return ARCH_OK;
    bool as_r_writes =
        row->quoted ? row->count > 1 || row_at(v, first)->quoted
                    : row->count > 1 && v->sample->separator != ' ' && has_row_numbers(v, first);
    if (as_r_writes && row->count + 1 == v->width)
        *header = first - 1;
    else if (v->sample->separator != ' ' && row->words > 1 && 2 * row->words >= v->width)
        return NN_FAIL(ARCH_EFORMAT, (nn_remedy){NN_REMEDY_SKIP, row->line},
                       "%s, line %zu has %zu names, but line %zu has %zu fields", v->file,
                       row->line, row->filled, row_at(v, first)->line, v->width);
    return ARCH_OK;
}

arch_status nn_table_find_header(const nn_table_view *v, size_t first, nn_header wanted,
                                 const nn_expectation *expected, size_t *header, bool *doubtful)
{
    size_t body = find_body(v);
    *header = wanted == NN_HEADER_NO ? NN_NO_ROW : find_expected_names(v, expected);
    if (*header != NN_NO_ROW || wanted == NN_HEADER_NO)
        return ARCH_OK;
    *header = body == NN_NO_ROW ? NN_NO_ROW : find_words_above_numbers(v, body);
    if (*header != NN_NO_ROW || !fits(v, row_at(v, first)))
        return ARCH_OK;
    ARCH_TRY(check_line_above(v, first, header));
    if (*header != NN_NO_ROW)
        return ARCH_OK;

    if (has_expected_numbers(v, row_at(v, first), expected))
        wanted = NN_HEADER_YES;
    else if (wanted == NN_HEADER_AUTO && v->numeric_count > 0)
        wanted = header_above_numbers(v, first);
    else if (wanted == NN_HEADER_AUTO && expected->columns == 0)
        wanted = row_at(v, first)->numbers > 0 ? NN_HEADER_NO : header_among_words(v, first);
    if (wanted == NN_HEADER_AUTO)
        wanted = expected->header;
    *doubtful = wanted == NN_HEADER_AUTO;
    *header = wanted == NN_HEADER_NO ? NN_NO_ROW : first;
    return ARCH_OK;
}
