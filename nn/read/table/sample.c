/* Samples the first rows of a table, and finds its separator by trying each. */
#include "nn/read/table/table_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_BYTES = 1 << 17, LEAST_ROWS = 8 };

/* Of two that suit equally, the earlier is less likely to be part of the content. */
static const char separators[] = "\t;|, ";

/* The separator that a first line "sep=;" names for Excel, or 0. */
static char declared_separator(const nn_lines *lines)
{
    const char *text = lines->text;
    if (lines->number != 1 || strncmp(text, "sep=", 4) != 0)
        return 0;
    return strchr(separators, text[4]) ? text[4] : 0;
}

nn_line_kind nn_line_kind_of(const nn_lines *lines)
{
    const char *text = nn_skip_blanks(lines->text);
    if (nn_is_digit(text[*text == '-']) || *text == '"' ||
        (nn_is_letter(*text) && lines->number > 1))
        return NN_LINE_ROW;
    bool is_rule =
        text[strspn(text, "-=|+: \t")] == '\0' && (strstr(text, "---") || strstr(text, "==="));
    if (is_rule || strncmp(text, "```", 3) == 0 || declared_separator(lines))
        return NN_LINE_COMMENT;
    size_t mark = *text == '#' || *text == '%' ? 1 : strncmp(text, "//", 2) == 0 ? 2 : 0;
    if (mark == 0 || strncmp(text, "#N/A", 4) == 0)
        return NN_LINE_ROW;
    /* A spreadsheet's error, such as #DIV/0!, is a value and must not make its row vanish. */
    size_t capitals = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    if (*text == '#' && capitals >= 3 && (text[1 + capitals] == '!' || text[1 + capitals] == '?'))
        return NN_LINE_ROW;
    bool stands_apart = text[mark] == '\0' || nn_is_blank(text[mark]) || text[mark] == *text;
    return stands_apart ? NN_LINE_COMMENT : NN_LINE_MARKED;
}

uint32_t nn_sample_hash(const char *word)
{
    return (uint32_t)nn_name_hash(word) | 1;
}

static arch_status describe_row(const nn_fields *fields, nn_sample_row *row)
{
    row->count = fields->count;
    row->cells = calloc(row->count, sizeof *row->cells);
    if (!row->cells)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < row->count; i++) {
        const char *word = fields->words[i];
        row->cells[i].number = (float)fmax(-1e38, fmin(fields->numbers[i], 1e38));
        if (!isnan(fields->numbers[i])) {
            row->numbers++;
            nn_sample_note_number(row, i, fields->texts[i]);
            continue;
        }
        row->cells[i].number = NAN;
        row->dashes += word && strcmp(word, "-") == 0;
        if (word && !nn_is_missing_number(word)) {
            row->words++;
            row->cells[i].word = nn_sample_hash(word);
        }
    }
    return ARCH_OK;
}

static arch_status add_line(nn_sample *sample, nn_fields *fields, nn_lines *lines)
{
    nn_line_kind kind = nn_line_kind_of(lines);
    if (kind == NN_LINE_COMMENT) {
        if (sample->count == 0 && strchr("#%", *lines->text) && !strchr(lines->text, '"'))
            sample->comment_line = lines->number;
        sample->empty_line = sample->count == 0 ? 0 : sample->empty_line;
        return ARCH_OK;
    }
    nn_sample_row row = {
        .line = lines->number, .marked = kind == NN_LINE_MARKED, .quoted = *lines->text == '"'};
    ARCH_TRY(nn_fields_split(fields, lines));
    row.filled = nn_fields_filled(fields);
    if (row.filled == 0) {
        if ((fields->count > 1 || row.quoted) && sample->empty_line == 0)
            sample->empty_line = row.line;
        return ARCH_OK;
    }
    row.top_line = sample->empty_line ? sample->empty_line : row.line;
    sample->empty_line = 0;
    sample->rows[sample->count] = row;
    return describe_row(fields, &sample->rows[sample->count++]);
}

static arch_status collect(nn_sample *sample, nn_fields *fields, nn_lines *lines)
{
    ARCH_TRY(nn_lines_rewind(lines));
    size_t used = lines->last_number;
    for (size_t bytes = 0;
         sample->count < NN_SAMPLE_ROWS && (bytes < SAMPLE_BYTES || sample->count < LEAST_ROWS);) {
        arch_status status = nn_lines_next_since(lines, used);
        sample->unreadable = status != ARCH_OK;
        if (status != ARCH_OK || !lines->text)
            return status;
        size_t before = sample->count;
        ARCH_TRY(add_line(sample, fields, lines));
        used = sample->count > before ? lines->last_number : used;
        bytes += lines->size;
    }
    return ARCH_OK;
}

static size_t rows_of_width(const nn_sample *sample, size_t width)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++)
        count += sample->rows[i].count == width;
    return count;
}

/* Sets the width, and returns how well the separator suits: by the share of rows that have that
 * width, and the share of numbers among the values. It is 0 if the later rows mostly lack the
 * separator. */
static double weigh(nn_sample *sample)
{
    size_t most = 0, split = 0, numbers = 0, values = 0, half = sample->count / 2;
    sample->width = 1;
    for (size_t i = half; i < sample->count; i++)
        split += sample->rows[i].count > 1;
    if (split == 0 || 2 * split < sample->count - half) {
        /* Of two rows, the second may be cut short. */
        if (sample->count != 2 || sample->rows[0].numbers < 2)
            return 0;
    }
    for (size_t i = 0; i < sample->count; i++) {
        size_t width = sample->rows[i].count, rows = width > 1 ? rows_of_width(sample, width) : 0;
        if (rows > most || (rows == most && rows > 0 && width > sample->width)) {
            most = rows;
            sample->width = width;
        }
    }
    for (size_t i = half; i < sample->count; i++) {
        numbers += sample->rows[i].numbers;
        values += sample->rows[i].numbers + sample->rows[i].words;
    }
    return (double)most / (double)sample->count *
           (1 + (values ? (double)numbers / (double)values : 1));
}

static arch_status take_with(nn_reader *reader, char separator, nn_quotes quotes,
                             nn_sample **sample)
{
    *sample = calloc(1, sizeof **sample);
    if (!*sample)
        return NN_OUT_OF_MEMORY();
    (*sample)->separator = separator;
    nn_fields fields = {.separator = separator, .notation = &reader->notation, .quotes = quotes};
    arch_status status = collect(*sample, &fields, &reader->lines);
    nn_fields_release(&fields);
    return status;
}

/* Whether commas have split what could be one column of numbers with decimal commas. */
static bool is_split_number(const nn_sample *sample)
{
    for (size_t i = sample->count / 2; i < sample->count; i++) {
        const nn_sample_row *row = &sample->rows[i];
        if (row->count > 2 || row->words > 0 || row->has_comma || row->has_point)
            return false;
    }
    return sample->separator == ',';
}

static arch_status choose_separator(nn_reader *reader, nn_quotes quotes, bool decimal_comma,
                                    char *separator)
{
    double best = 0;
    *separator = '\t'; /* for a single column */
    for (const char *candidate = separators; *candidate; candidate++) {
        nn_sample *sample;
        arch_status status = take_with(reader, *candidate, quotes, &sample);
        /* A stray quote may be the candidate's fault. If not, it comes again with the winner. */
        bool usable = status == ARCH_OK || (status == ARCH_EFORMAT && !sample->unreadable);
        double weight = usable ? weigh(sample) : -1;
        if (weight > 0 && decimal_comma && is_split_number(sample))
            weight = 0;
        nn_sample_destroy(sample);
        if (weight < 0)
            return status;
        if (weight > best || (status == ARCH_EFORMAT && best == 0)) {
            best = weight;
            *separator = *candidate;
        }
    }
    return ARCH_OK;
}

arch_status nn_sample_take(nn_reader *reader, const nn_reader_options *options,
                           const nn_expectation *expected, nn_sample **sample)
{
    *sample = NULL;
    char separator = options->separator;
    ARCH_TRY(nn_lines_next(&reader->lines));
    if (!separator && reader->lines.text)
        separator = declared_separator(&reader->lines);
    bool decimal_comma =
        options->decimal == ',' || (expected->decimal == ',' && expected->inputs <= 1);
    if (!separator)
        ARCH_TRY(choose_separator(reader, options->quotes, decimal_comma, &separator));
    ARCH_TRY(take_with(reader, separator, options->quotes, sample));
    weigh(*sample);
    return ARCH_OK;
}

void nn_sample_destroy(nn_sample *sample)
{
    for (size_t i = 0; sample && i < sample->count; i++)
        free(sample->rows[i].cells);
    free(sample);
}
