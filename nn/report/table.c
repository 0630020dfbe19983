#include "nn/report/table.h"

#include "nn/base/text_impl.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>

enum { GAP = 2 }; /* spaces between columns */

typedef struct {
    size_t width;
    bool numeric;
} column;

struct nn_table {
    nn_buffer cells; /* their texts in order, each with its NUL */
    size_t count;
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
    if (table)
        nn_buffer_release(&table->cells);
    free(table);
}

static void add_cell(nn_table *table, const char *text, size_t length)
{
    size_t start = table->cells.size;
    nn_buffer_add(&table->cells, "%.*s%c", (int)length, text, '\0');
    if (table->cells.failed)
        return;
    column *its = &table->columns[table->count++ % table->column_count];
    size_t width = nn_text_width(table->cells.text + start);
    if (width > its->width)
        its->width = width;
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

/* The cell at an offset in the buffer, which moves on to the next. Those after the last are blank.
 */
static const char *next_cell(const nn_table *table, size_t *offset)
{
    const char *text = *offset < table->cells.size ? table->cells.text + *offset : "";
    *offset += strlen(text) + 1;
    return text;
}

/* Writes the first column, and those from `from` to before `to`. Spaces are written only once a
 * cell follows them, so that no line ends in any. */
static void write_aligned_row(const nn_table *table, size_t *offset, size_t from, size_t to,
                              FILE *out)
{
    size_t owed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *text = next_cell(table, offset);
        if (i > 0 && (i < from || i >= to))
            continue;
        size_t slack = table->columns[i].width - nn_text_width(text);
        size_t before = table->columns[i].numeric ? slack : 0;
        owed += before;
        if (*text) {
            fprintf(out, "%*s", (int)owed, "");
            nn_text_put_plain(out, text);
            owed = 0;
        }
        owed += slack - before + GAP;
    }
    putc('\n', out);
}

static size_t line_width(FILE *out)
{
    struct winsize size;
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : SIZE_MAX;
}

/* The end of the columns from `from` on that fit beside the first. There is at least one. */
static size_t end_of_part(const nn_table *table, size_t from, size_t room)
{
    size_t to = from;
    for (size_t used = table->columns[0].width; to < table->column_count; to++) {
        used += GAP + table->columns[to].width;
        if (used > room && to > from)
            break;
    }
    return to;
}

static void write_aligned(const nn_table *table, FILE *out)
{
    size_t room = line_width(out), from = 1;
    do {
        size_t to = end_of_part(table, from, room);
        if (from > 1)
            putc('\n', out);
        for (size_t offset = 0; offset < table->cells.size;)
            write_aligned_row(table, &offset, from, to, out);
        from = to;
    } while (from < table->column_count);
}

static void write_markdown_row(const nn_table *table, size_t *offset, FILE *out)
{
    bool is_header = *offset == 0;
    for (size_t i = 0; i < table->column_count; i++) {
        fputs("| ", out);
        nn_text_put_markdown(out, next_cell(table, offset));
        putc(' ', out);
    }
    fputs("|\n", out);
    if (!is_header)
        return;
    for (size_t i = 0; i < table->column_count; i++)
        fputs(table->columns[i].numeric ? "|--:" : "|---", out);
    fputs("|\n", out);
}

static void write_csv_row(const nn_table *table, size_t *offset, FILE *out)
{
    for (size_t i = 0; i < table->column_count; i++) {
        nn_text_put_csv(out, next_cell(table, offset), false);
        putc(i + 1 < table->column_count ? ',' : '\n', out);
    }
}

arch_status nn_table_write(const nn_table *table, FILE *out, nn_table_format format)
{
    if (table->cells.failed)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for a table of over %zu cells", table->count);
    arch_progress_end();
    if (format != NN_TABLE_CSV && format != NN_TABLE_MARKDOWN)
        write_aligned(table, out);
    else
        for (size_t offset = 0; offset < table->cells.size;)
            (format == NN_TABLE_CSV ? write_csv_row : write_markdown_row)(table, &offset, out);
    if (fflush(out) != 0 || ferror(out))
        return arch_error_of_write("the table", errno);
    return ARCH_OK;
}
