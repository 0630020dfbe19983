#include "blas/io/io_impl.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_WORDS = 5, LONGEST_COMMENT = 1 << 20 };

typedef struct {
    size_t count; /* may exceed MAX_WORDS; 0 at the end of the file */
    char *at[MAX_WORDS];
} words;

#define FAIL_AT(market, format, ...) \
    ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: " format, (market)->name, (market)->line, __VA_ARGS__)

/* Reads a line with any ending, and returns its length, of which `text` keeps what fits. Dropping
 * null bytes reads UTF-16 too, since all that matters in this format is ASCII. An endless line has
 * the length SIZE_MAX. */
static size_t read_line(spread_market *market)
{
    size_t length = 0;
    int c;
    market->line++;
    for (size_t bytes = 1; (c = getc_unlocked(market->stream)) != EOF && c != '\n' && c != '\r';
         bytes++) {
        if (bytes > LONGEST_COMMENT)
            return SIZE_MAX;
        if (c == '\0')
            market->has_nulls = true;
        else if (length++ < SPREAD_MARKET_MAX_LINE)
            market->text[length - 1] = (char)c;
    }
    if (c == '\r') {
        while ((c = getc_unlocked(market->stream)) == '\0')
            continue;
        if (c != '\n')
            ungetc(c, market->stream);
    }
    market->text[length < SPREAD_MARKET_MAX_LINE ? length : SPREAD_MARKET_MAX_LINE] = '\0';
    return length;
}

static words split(char *text)
{
    static const char spaces[] = " \t\f\v\x1a";
    words line = {0};
    char *rest;
    for (char *word = strtok_r(text, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest)) {
        if (line.count < MAX_WORDS)
            line.at[line.count] = word;
        line.count++;
    }
    return line;
}

/* Finds the next line that is not blank; with `data`, the next that is not a comment either. */
static arch_status next_words(spread_market *market, bool data, words *line)
{
    *line = (words){0};
    while (line->count == 0 && !feof(market->stream)) {
        size_t length = read_line(market);
        if (ferror(market->stream))
            return ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", market->name, strerror(errno));
        if (length == SIZE_MAX)
            return FAIL_AT(market, "longer than the limit of %d bytes", LONGEST_COMMENT);
        if (data && market->has_nulls && !market->is_wide)
            return FAIL_AT(market, "%s", "null bytes in the text; the file is damaged");
        char *text = market->text;
        if (market->line == 1)
            text += strspn(text, "\xef\xbb\xbf\xfe\xff"); /* a byte-order mark */
        if (data)
            text[strcspn(text, "%")] = '\0';
        if (data && length > SPREAD_MARKET_MAX_LINE && strlen(text) == SPREAD_MARKET_MAX_LINE)
            return FAIL_AT(market, "longer than %d characters", SPREAD_MARKET_MAX_LINE);
        *line = split(text);
    }
    return ARCH_OK;
}

static bool is(const char *word, const char *expected)
{
    return strcasecmp(word, expected) == 0;
}

static arch_status read_banner(spread_market *market)
{
    words line;
    ARCH_TRY(next_words(market, false, &line));
    if (line.count == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is empty", market->name);
    if (!is(line.at[0] + strspn(line.at[0], "%"), "MatrixMarket"))
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s is neither a .npy file nor Matrix Market, which starts with "
                         "%%%%MatrixMarket",
                         market->name);
    if (line.count != 5 || !is(line.at[1], "matrix"))
        return FAIL_AT(market, "expected %s", "%%MatrixMarket matrix FORMAT FIELD SYMMETRY");

    const char *format = line.at[2], *field = line.at[3], *symmetry = line.at[4];
    market->coordinate = is(format, "coordinate");
    market->pattern = market->coordinate && is(field, "pattern");
    if (is(symmetry, "symmetric") || is(symmetry, "hermitian"))
        market->mirror = 1;
    else if (is(symmetry, "skew-symmetric"))
        market->mirror = -1;
    else if (!is(symmetry, "general"))
        return FAIL_AT(market, "'%.40s' is not general, symmetric or skew-symmetric", symmetry);
    if (!market->coordinate && !is(format, "array"))
        return FAIL_AT(market, "'%.40s' is neither coordinate nor array", format);
    if (!market->pattern && !is(field, "real") && !is(field, "double") && !is(field, "integer") &&
        !is(field, "unsigned-integer"))
        return FAIL_AT(market, "the elements are %.40s, not real or integer", field);
    return ARCH_OK;
}

static arch_status parse_size(const spread_market *market, const char *word, size_t *size)
{
    char *end;
    errno = 0;
    unsigned long long value = strtoull(word, &end, 10);
    if (word[0] == '-' || *end || errno || value > PTRDIFF_MAX)
        return FAIL_AT(market, "'%.40s' is not a size or an index", word);
    *size = (size_t)value;
    return ARCH_OK;
}

/* An array lists each column from here down: symmetry leaves out the top. */
static size_t first_row(const spread_market *market, size_t column)
{
    return market->mirror == 0 ? 0 : column + (market->mirror < 0);
}

static arch_status read_sizes(spread_market *market)
{
    words line;
    size_t *sizes[] = {&market->rows, &market->columns, &market->promised};
    ARCH_TRY(next_words(market, true, &line));
    if (line.count != (market->coordinate ? 3 : 2))
        return FAIL_AT(market, "expected the numbers of %s",
                       market->coordinate ? "rows, columns and entries" : "rows and columns");
    for (size_t i = 0; i < line.count; i++)
        ARCH_TRY(parse_size(market, line.at[i], sizes[i]));

    size_t elements;
    if (__builtin_mul_overflow(market->rows, market->columns, &elements) || elements > PTRDIFF_MAX)
        return FAIL_AT(market, "%zu x %zu is impossibly large", market->rows, market->columns);
    if (market->mirror && market->rows != market->columns)
        return FAIL_AT(market, "a symmetric matrix cannot be %zu x %zu", market->rows,
                       market->columns);
    if (!market->coordinate && market->mirror)
        market->promised = (elements - market->rows) / 2 + (market->mirror > 0 ? market->rows : 0);
    else if (!market->coordinate)
        market->promised = elements;
    market->row = first_row(market, 0);
    return ARCH_OK;
}

arch_status spread_market_open(spread_market *market, FILE *stream, const char *name)
{
    *market = (spread_market){.stream = stream, .name = name};
    locale_t locale = spread_locale_enter();
    arch_status status = read_banner(market);
    market->is_wide = market->has_nulls;
    if (status == ARCH_OK)
        status = read_sizes(market);
    spread_locale_leave(locale);
    return status;
}

static arch_status parse_value(const spread_market *market, char *word, double *value)
{
    char *end;
    errno = 0;
    *value = strtod(word, &end);
    if (end > word && (*end == 'D' || *end == 'd')) { /* Fortran's exponent */
        *end = 'E';
        *value = strtod(word, &end);
    }
    if (*end)
        return FAIL_AT(market, "'%.40s' is not a number%s", word,
                       *end == ',' ? "; this format has decimal points and no commas" : "");
    if (errno == ERANGE && isinf(*value))
        return FAIL_AT(market, "%.40s is too large", word);
    return ARCH_OK;
}

static arch_status parse_place(spread_market *market, const words *line, spread_entry *entry)
{
    size_t row = 0, column = 0;
    ARCH_TRY(parse_size(market, line->at[0], &row));
    ARCH_TRY(parse_size(market, line->at[1], &column));
    if (row < 1 || row > market->rows || column < 1 || column > market->columns)
        return FAIL_AT(market, "(%zu, %zu) lies outside the %zu x %zu matrix; indices start at 1",
                       row, column, market->rows, market->columns);

    /* Mirroring a file that lists both halves would silently double it. */
    market->has_lower |= row > column;
    market->has_upper |= row < column;
    if (market->mirror && market->has_lower && market->has_upper)
        return FAIL_AT(market, "%s",
                       "a symmetric file lists one triangle, but this has entries in both");
    entry->row = row - 1;
    entry->column = column - 1;
    return ARCH_OK;
}

static arch_status read_entry(spread_market *market, spread_entry *entry)
{
    words line;
    ARCH_TRY(next_words(market, true, &line));
    if (line.count == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off: it has %zu of its %zu entries", market->name,
                         market->read, market->promised);
    size_t expected = (market->coordinate ? 2U : 0U) + !market->pattern;
    if (line.count != expected)
        return FAIL_AT(market, "found %zu fields, but an entry has %zu", line.count, expected);

    *entry = (spread_entry){market->row, market->column, 1};
    if (market->coordinate)
        ARCH_TRY(parse_place(market, &line, entry));
    else if (++market->row == market->rows)
        market->row = first_row(market, ++market->column);
    market->read++;
    return market->pattern ? ARCH_OK : parse_value(market, line.at[expected - 1], &entry->value);
}

static arch_status expect_end(spread_market *market)
{
    words line;
    ARCH_TRY(next_words(market, true, &line));
    if (line.count > 0)
        return FAIL_AT(market, "more than the %zu entries that the header gives", market->promised);
    return ARCH_OK;
}

arch_status spread_market_read(spread_market *market, spread_entry *entries, size_t capacity,
                               size_t *count)
{
    *count = 0;
    if (market->read == market->promised)
        return expect_end(market);

    arch_status status = ARCH_OK;
    locale_t locale = spread_locale_enter();
    while (market->read < market->promised && *count + 2 <= capacity) {
        spread_entry entry;
        status = read_entry(market, &entry);
        if (status != ARCH_OK)
            break;
        entries[(*count)++] = entry;
        if (market->mirror && entry.row != entry.column)
            entries[(*count)++] =
                (spread_entry){entry.column, entry.row, market->mirror * entry.value};
    }
    spread_locale_leave(locale);
    return status;
}
