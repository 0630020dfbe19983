#include "nn/report/table.h"

#include "nn/base/text_impl.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t width;
    bool numeric;
} column;

struct nn_table {
    char **cells;
    size_t count, capacity;
    bool incomplete;
    size_t column_count;
    column columns[];
};

arch_status nn_table_create(size_t columns, nn_table **out)
{
    *out = NULL;
    if (columns == 0)
        return ARCH_FAIL(ARCH_EINVAL, "a table needs at least one column");
    if (columns <= (SIZE_MAX - sizeof(nn_table)) / sizeof(column))
        *out = calloc(1, sizeof(nn_table) + columns * sizeof(column));
    if (!*out)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for a table of %zu columns", columns);
    (*out)->column_count = columns;
    return ARCH_OK;
}

void nn_table_destroy(nn_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free((void *)table->cells);
    free(table);
}

static bool reserve_cell(nn_table *table)
{
    if (table->count < table->capacity)
        return true;
    size_t capacity = 2 * table->capacity + 16;
    char **cells = (char **)realloc((void *)table->cells, capacity * sizeof *cells);
    if (!cells)
        return false;
    table->cells = cells;
    table->capacity = capacity;
    return true;
}

static void add_cell(nn_table *table, const char *text, size_t length)
{
    char *copy = reserve_cell(table) ? strndup(text, length) : NULL;
    if (!copy) {
        table->incomplete = true;
        return;
    }
    column *its = &table->columns[table->count % table->column_count];
    size_t width = nn_text_width(copy);
    if (width > its->width)
        its->width = width;
    table->cells[table->count++] = copy;
}

arch_status nn_table_create_headed(const char *headings, nn_table **out)
{
    size_t columns = 1;
    for (const char *c = headings; *c; c++)
        columns += *c == '|';
    ARCH_TRY(nn_table_create(columns, out));
    for (size_t i = 0; i < columns; i++) {
        size_t length = strcspn(headings, "|");
        add_cell(*out, headings, length);
        headings += length + 1;
    }
    return ARCH_OK;
}

void nn_table_add_text(nn_table *table, const char *text)
{
    add_cell(table, text ? text : "", text ? strlen(text) : 0);
}

void nn_table_add_number(nn_table *table, double value, int decimals)
{
    table->columns[table->count % table->column_count].numeric = true;
    nn_table_add_text(table, isnan(value) ? "" : nn_text_number(value, decimals).text);
}

static const char *cell_at(const nn_table *table, size_t index)
{
    return index < table->count ? table->cells[index] : "";
}

/* Spaces are written only once a cell follows them, so that no line ends in any. */
static void write_aligned_row(const nn_table *table, size_t first, FILE *out)
{
    size_t owed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *text = cell_at(table, first + i);
        size_t slack = table->columns[i].width - nn_text_width(text);
        size_t before = table->columns[i].numeric ? slack : 0;
        owed += before;
        if (*text) {
            fprintf(out, "%*s", (int)owed, "");
            nn_text_put_plain(out, text);
            owed = 0;
        }
        owed += slack - before + 2;
    }
    putc('\n', out);
}

static void write_markdown_row(const nn_table *table, size_t first, FILE *out)
{
    for (size_t i = 0; i < table->column_count; i++) {
        fputs("| ", out);
        nn_text_put_markdown(out, cell_at(table, first + i));
        putc(' ', out);
    }
    fputs("|\n", out);
    if (first > 0)
        return;
    for (size_t i = 0; i < table->column_count; i++)
        fputs(table->columns[i].numeric ? "|--:" : "|---", out);
    fputs("|\n", out);
}

static void write_csv_row(const nn_table *table, size_t first, FILE *out)
{
    for (size_t i = 0; i < table->column_count; i++) {
        nn_text_put_csv(out, cell_at(table, first + i), false);
        putc(i + 1 < table->column_count ? ',' : '\n', out);
    }
}

arch_status nn_table_write(const nn_table *table, FILE *out, nn_table_format format)
{
    if (table->incomplete)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for a table of over %zu cells", table->count);
    for (size_t first = 0; first < table->count; first += table->column_count) {
        if (format == NN_TABLE_CSV)
            write_csv_row(table, first, out);
        else if (format == NN_TABLE_MARKDOWN)
            write_markdown_row(table, first, out);
        else
            write_aligned_row(table, first, out);
    }
    if (fflush(out) != 0 || ferror(out))
        return arch_error_of_write("the table", errno);
    return ARCH_OK;
}
