/* Finds the width of a table, its titles and its first row of data, from its sample. */
#include "nn/read/table/table_impl.h"

#include <stdlib.h>

/* The width without the empty columns that a separator at the end of each row makes. */
static size_t find_width(const nn_sample *sample, const nn_expectation *expected)
{
    size_t width = 1;
    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].count == sample->width && sample->rows[i].filled > width)
            width = sample->rows[i].filled;
    bool expects_more = sample->width == expected->columns || width < expected->inputs;
    return expects_more ? sample->width : width;
}

/* Judges by the later half of the rows, which is below any header. */
static void find_numeric_columns(nn_table_view *v)
{
    size_t half = v->sample->count / 2;
    while (half > 0 && !fits(v, row_at(v, half)))
        half--;
    for (size_t j = 0; j < v->width; j++) {
        size_t numbers = 0, words = 0;
        for (size_t i = half; i < v->sample->count; i++) {
            const nn_sample_row *row = row_at(v, i);
            if (!fits(v, row) || (row->marked && j == 0))
                continue;
            numbers += !isnan(row->cells[j].number);
            words += row->cells[j].word != 0;
        }
        v->numeric[j] = numbers > 0 && numbers >= words;
        v->numeric_count += v->numeric[j];
    }
}

static size_t first_below_titles(const nn_table_view *v)
{
    for (size_t i = 0; i + 1 < v->sample->count; i++) {
        const nn_sample_row *row = row_at(v, i);
        bool is_title = fits(v, row) ? row->filled == 1 && row->words == 1 && v->width > 2
                                     : row->words >= row->numbers;
        if (!is_title && !is_comment(v, row))
            return i;
    }
    return v->sample->count - 1;
}

/* Dashes say "no unit", unless other rows have them for missing values. */
static bool has_the_only_dashes(const nn_table_view *v, const nn_sample_row *row)
{
    size_t dashes = 0;
    for (size_t i = 0; i < v->sample->count; i++)
        dashes += row_at(v, i)->dashes;
    return row->dashes > 1 && row->dashes == dashes;
}

/* Whether a row below the header continues it, with units or types. */
static bool is_annotation(const nn_table_view *v, const nn_sample_row *row)
{
    nn_tally found = tally_of(v, row);
    if (row->numbers + row->words == 0)
        return has_the_only_dashes(v, row);
    return row->numbers == 0 && found.words > 0 && (found.words > 1 || row->words == 1);
}

static void fill_plan(const nn_table_view *v, size_t first, size_t header, nn_table_plan *plan)
{
    const nn_sample *sample = v->sample;
    if (header != NN_NO_ROW) {
        plan->header_line = row_at(v, header)->line;
        plan->header_is_short = !fits(v, row_at(v, header));
        for (first = header + 1; first + 1 < sample->count && is_annotation(v, row_at(v, first));)
            first++;
    }
    bool follows_header = header != NN_NO_ROW && first == header + 1;
    /* Empty rows count from below the header. Without one, those below a title only set it off. */
    if (follows_header)
        plan->first_line = plan->header_line + 1;
    else if (header != NN_NO_ROW || first == 0)
        plan->first_line = row_at(v, first)->top_line;
    else
        plan->first_line = row_at(v, first)->line;
    for (size_t i = first; i-- > 0;) {
        if (i != header && !row_at(v, i)->marked) {
            plan->passed_over++;
            plan->first_passed_line = row_at(v, i)->line;
        }
    }
    plan->width = v->width;
}

arch_status nn_table_plan_make(const nn_sample *sample, const char *file, nn_header header,
                               const nn_expectation *expected, nn_table_plan *plan)
{
    if (sample->count == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has no rows of data", file);
    nn_table_view v = {.sample = sample, .file = file, .width = find_width(sample, expected)};
    v.numeric = calloc(v.width, sizeof *v.numeric);
    if (!v.numeric)
        return NN_OUT_OF_MEMORY();
    find_numeric_columns(&v);
    size_t first = first_below_titles(&v), header_row;
    *plan = (nn_table_plan){.telling_column = tally_of(&v, row_at(&v, first)).last_word,
                            .numeric = v.numeric};
    arch_status status =
        nn_table_find_header(&v, first, header, expected, &header_row, &plan->header_in_doubt);
    if (status == ARCH_OK)
        fill_plan(&v, first, header_row, plan);
    /* NumPy writes a header as a comment. Between blanks, any remark could pass for one. */
    if (header_row == NN_NO_ROW && header == NN_HEADER_AUTO && sample->separator != ' ' &&
        v.width > 1) {
        plan->header_line = sample->comment_line;
        plan->header_in_comment = true;
    }
    return status;
}
