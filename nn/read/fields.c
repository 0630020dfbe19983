/* Splits a row of text into fields. Plain numbers and words take shortcuts here, which give what
 * nn_cell_read would. */
#include "nn/read/read_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool separates(const nn_fields *fields, char c)
{
    return c == fields->separator || (c == '\t' && fields->separator == ' ');
}

/* Whether a quote is open after this part of a row. Only at the start of a field does one open. */
static bool leaves_quote_open(const nn_fields *fields, const char *at, const char *end, bool quoted)
{
    for (bool fresh = !quoted; at < end; at++) {
        if (quoted && *at == '"' && at[1] == '"')
            at++;
        else if (quoted)
            quoted = *at != '"';
        else if (separates(fields, *at))
            fresh = true;
        else if (!nn_is_blank(*at)) {
            quoted = fresh && *at == '"';
            fresh = false;
        }
    }
    return quoted;
}

static arch_status fail_quote(const nn_lines *lines)
{
    return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_NO_QUOTES),
                   "%s, line %zu: a quote opens here and does not close",
                   nn_source_name(lines->source), lines->number);
}

static bool has_paired_quotes(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101, low_bits = 0x7F * ones;
    uint64_t parities = 0, word;
    for (; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        word ^= '"' * ones;
        parities ^= ~(((word & low_bits) + low_bits) | word | low_bits); /* marks the zero bytes */
    }
    for (; at < end; at++)
        parities ^= *at == '"';
    return !__builtin_parityll(parities);
}

static arch_status complete_row(const nn_fields *fields, nn_lines *lines)
{
    const char *quote = memchr(lines->text, '"', lines->size);
    if (!quote || fields->quotes == NN_QUOTES_NO ||
        has_paired_quotes(quote, lines->text + lines->size))
        return ARCH_OK;
    for (size_t done = 0;
         leaves_quote_open(fields, lines->text + done, lines->text + lines->size, done > 0);) {
        done = lines->size;
        ARCH_TRY(nn_lines_extend(lines));
        if (!lines->text)
            return fail_quote(lines);
    }
    bool may_be_stray = fields->quotes == NN_QUOTES_AUTO && lines->last_number > lines->number;
    return may_be_stray && fields->numeric ? nn_refuse_stray_quotes(fields, lines) : ARCH_OK;
}

static arch_status grow(nn_fields *fields, const nn_lines *lines)
{
    if (fields->capacity >= NN_MAX_COLUMNS)
        return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu has more fields than the limit of %d",
                         nn_source_name(lines->source), lines->number, NN_MAX_COLUMNS);
    size_t capacity = fields->capacity ? 2 * fields->capacity : 64;
    double *numbers = realloc(fields->numbers, capacity * sizeof *numbers);
    fields->numbers = numbers ? numbers : fields->numbers;
    const char **words = realloc(fields->words, capacity * sizeof *words);
    fields->words = words ? words : fields->words;
    const char **texts = realloc(fields->texts, capacity * sizeof *texts);
    fields->texts = texts ? texts : fields->texts;
    if (!numbers || !words || !texts)
        return NN_OUT_OF_MEMORY();
    fields->capacity = capacity;
    return ARCH_OK;
}

static arch_status reserve_scratch(nn_fields *fields, size_t line_size)
{
    size_t needed = 3 * (line_size + 1);
    if (needed <= fields->scratch_capacity)
        return ARCH_OK;
    free(fields->scratch);
    fields->scratch = malloc(needed);
    fields->scratch_capacity = fields->scratch ? needed : 0;
    return fields->scratch ? ARCH_OK : NN_OUT_OF_MEMORY();
}

/* Returns where the field at text stops, having moved its size bytes of content to text; NULL if
 * its quote is a stray, which never closes or has swallowed the rows up to the next one. */
static char *unquote(const nn_fields *fields, char *text, const char *end, size_t *size)
{
    char *from = text, *to = text;
    bool spans_lines = false;
    if (*text == '"' && fields->quotes != NN_QUOTES_NO) {
        for (from++; from < end && (*from != '"' || *++from == '"'); from++) {
            spans_lines |= *from == '\n';
            *to++ = *from;
        }
        if (from == end && end[-1] != '"')
            return NULL;
    }
    for (; from < end && !separates(fields, *from); from++) {
        if (spans_lines && !nn_is_blank(*from))
            return NULL;
        *to++ = *from;
    }
    *size = (size_t)(to - text);
    return from;
}

static void set_field(nn_fields *fields, size_t index, nn_cell cell)
{
    fields->numbers[index] = cell.number;
    fields->words[index] = cell.word;
}

/* Takes a field that needs no tidying, where it stands: a number in quotes, or ASCII that starts
 * with a letter. Returns where it stops, or NULL if the field is of another kind. */
static char *take_plain(nn_fields *fields, size_t index, char *at, const char *end, char point)
{
    bool quoted = *at == '"' && fields->quotes != NN_QUOTES_NO;
    char *text = at + quoted, *last = text, closer = quoted ? '"' : fields->separator;
    if (nn_is_letter(*text) || *text == closer)
        while ((unsigned char)(*last - ' ') <= '~' - ' ' && *last != closer)
            last++;
    else
        last = quoted ? (char *)nn_number_scan(text, point, &fields->numbers[index]) : NULL;
    if (!last || (quoted && *last != '"') || (last > text && last[-1] == ' '))
        return NULL;
    char *stop = last + quoted;
    if (*stop != fields->separator && stop != end)
        return NULL;
    *last = '\0';
    fields->texts[index] = text;
    if (quoted && last == text + 2 && text[0] == 'N' && text[1] == 'A')
        fields->texts[index] = nn_quoted_na;
    if (!nn_may_be_mark(text) && fields->notation->mark_count == 0)
        set_field(fields, index, (nn_cell){NAN, text, text});
    else if (nn_is_letter(*text) || last == text)
        set_field(fields, index, nn_cell_of_word(fields->notation, text));
    return stop;
}

/* The general case of a field. Its tidied text goes to *scratch, which moves on. */
static char *take_field(nn_fields *fields, size_t index, char *at, const char *end, char **scratch)
{
    size_t size;
    char *stop = unquote(fields, at, end, &size), *text = *scratch;
    if (!stop)
        return NULL;
    *scratch = nn_unicode_tidy(at, size, text) + 1;
    fields->texts[index] = text;
    bool doubtful = false;
    set_field(fields, index, nn_cell_read(fields->notation, text, &doubtful));
    if (doubtful)
        fields->doubtful = index + 1;
    return stop;
}

arch_status nn_fields_split(nn_fields *fields, nn_lines *lines)
{
    ARCH_TRY(complete_row(fields, lines));
    ARCH_TRY(reserve_scratch(fields, lines->size));

    const char separator = fields->separator, padding = separator == '\t' ? ' ' : '\t';
    const char point = fields->notation->decimal == ',' ? ',' : '.';
    /* Between commas a decimal comma needs quotes. Outside them there is never a line feed. */
    const char bare_point = point == separator ? '\n' : point;
    char *at = lines->text, *end = at + lines->size, *scratch = fields->scratch;
    size_t count = 0;
    fields->doubtful = 0;
    for (; at <= end; count++) {
        if ((unsigned char)*at <= ' ') {
            while (*at == ' ' || *at == padding)
                at++;
            if (at == end && separator == ' ')
                break;
        }
        if (count == fields->capacity)
            ARCH_TRY(grow(fields, lines));
        fields->words[count] = NULL;
        fields->texts[count] = at;
        double *number = &fields->numbers[count];
        char *stop = end - at >= 3 ? (char *)nn_number_scan_small(at, separator, number) : NULL;
        if (!stop)
            stop = (char *)nn_number_scan(at, bare_point, number);
        if (!stop || (*stop != separator && stop != end))
            stop = take_plain(fields, count, at, end, point);
        if (!stop)
            stop = take_field(fields, count, at, end, &scratch);
        if (!stop)
            return fail_quote(lines);
        *stop = '\0';
        at = stop + 1;
    }
    fields->count = count;
    return ARCH_OK;
}

size_t nn_fields_filled(const nn_fields *fields)
{
    size_t filled = fields->count;
    while (filled > 0 && *fields->texts[filled - 1] == '\0')
        filled--;
    return filled;
}

void nn_fields_release(nn_fields *fields)
{
    free(fields->numbers);
    free(fields->words);
    free(fields->texts);
    free(fields->scratch);
}
