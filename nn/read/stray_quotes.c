/* Tells a quoted field of several lines from two stray quotes with rows between them, such as
 * "elbow and, further down, pipe 12". */
#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

static bool fits_table(const nn_fields *table, const nn_fields *row)
{
    if (row->count < table->width || nn_fields_filled(row) > table->width)
        return false;
    for (size_t j = 0; j < table->width; j++)
        if (table->numeric[j] && row->words[j] && !nn_is_missing_number(row->words[j]))
            return false;
    return true;
}

/* Whether a line is a row of the table once it is rid of one quote. */
static arch_status is_row_without(const nn_fields *table, const nn_lines *lines, const char *line,
                                  size_t size, const char *quote, bool *is_row)
{
    char *copy = malloc(size + 1);
    if (!copy)
        return NN_OUT_OF_MEMORY();
    memcpy(copy, line, size);
    copy[size] = '\0';
    if (quote)
        copy[quote - line] = ' ';
    nn_lines alone = {.text = copy,
                      .size = size,
                      .source = lines->source,
                      .buffer = copy,
                      .next = size + 1,
                      .filled = size + 1,
                      .drained = true};
    nn_fields row = {.separator = table->separator, .notation = table->notation};
    arch_status status = nn_fields_split(&row, &alone);
    *is_row = status == ARCH_OK && fits_table(table, &row);
    nn_fields_release(&row);
    free(copy);
    return status == ARCH_ENOMEM ? status : ARCH_OK;
}

/* In a table of words alone, nothing but their commas makes rows of the lines of a paragraph. Those
 * commas have a blank after them, unlike the table's own. */
static bool is_prose(const nn_fields *table, const nn_lines *lines)
{
    if (table->separator != ',' || memchr(table->numeric, true, table->width))
        return false;
    bool quoted = false, spaced[2] = {false, false};
    for (const char *at = lines->text; at < lines->text + lines->size; at++) {
        quoted ^= *at == '"';
        spaced[quoted] |= *at == ',' && at[1] == ' ';
    }
    return spaced[true] && !spaced[false];
}

/* The last line must be a row, and so must the first or the last but one: a stray may also open in
 * a header or a title. */
static arch_status has_rows(const nn_fields *table, const nn_lines *lines, bool *found)
{
    const char *first = lines->text, *last = (const char *)memrchr(first, '\n', lines->size) + 1;
    size_t size = (size_t)(first + lines->size - last);
    ARCH_TRY(is_row_without(table, lines, last, size, memchr(last, '"', size), found));
    if (!*found)
        return ARCH_OK;
    size = (size_t)((const char *)memchr(first, '\n', lines->size) - first);
    ARCH_TRY(is_row_without(table, lines, first, size, memrchr(first, '"', size), found));
    const char *above = memrchr(first, '\n', (size_t)(last - 1 - first));
    if (*found || !above)
        return ARCH_OK;
    return is_row_without(table, lines, above + 1, (size_t)(last - above) - 2, NULL, found);
}

arch_status nn_refuse_stray_quotes(const nn_fields *fields, const nn_lines *lines)
{
    bool found;
    ARCH_TRY(has_rows(fields, lines, &found));
    if (!found || is_prose(fields, lines))
        return ARCH_OK;
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_QUOTES),
                   "%s, line %zu: a quote opens here and closes in line %zu, but these lines "
                   "could as well be rows of their own",
                   nn_source_name(lines->source), lines->number, lines->last_number);
}
