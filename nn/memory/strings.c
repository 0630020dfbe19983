/* Patterns as strings of 0 and 1. The reader of tables would take them for numbers. */
#include "nn/memory/memory_impl.h"

/* What may stand around and between the bits of a line: blanks, and what spreadsheets add. */
static const char *const fillers[] = {
    " ", "\t", "\"", "'", ",", ";", "|", "_", "\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF", NULL,
};

static bool is_bit(char c)
{
    return c == '0' || c == '1';
}

static size_t filler_length(const char *text)
{
    for (const char *const *filler = fillers; *filler; filler++)
        if (strncmp(text, *filler, strlen(*filler)) == 0)
            return strlen(*filler);
    return 0;
}

typedef struct {
    size_t bits, others; /* bytes of either sort, before any comment */
    const char *stray;   /* the first of the others */
    size_t run;          /* the most bits side by side */
} census;

static census survey(const char *line)
{
    census found = {0};
    size_t run = 0;
    for (const char *at = line; *at && *at != '#';) {
        size_t filler = is_bit(*at) ? 0 : filler_length(at);
        if (is_bit(*at)) {
            found.bits++;
            run++;
            found.run = run > found.run ? run : found.run;
        } else if (!filler && found.others++ == 0) {
            found.stray = at;
        }
        run = is_bit(*at) ? run : 0;
        at += filler ? filler : 1;
    }
    return found;
}

bool nn_strings_match(const char *line)
{
    census found = survey(line);
    return found.run > 1 && !found.others;
}

static arch_status append(const nn_lines *lines, census found, nn_bit_list *patterns)
{
    const char *name = nn_source_name(lines->source);
    if (found.stray)
        return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu, character %zu: '%c' is not a bit, 0 or 1",
                         name, lines->number, (size_t)(found.stray - lines->text) + 1,
                         *found.stray > ' ' && *found.stray <= '~' ? *found.stray : '?');
    if (patterns->bits && found.bits != patterns->bits)
        return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: the pattern has %zu bits, and %zu are needed",
                         name, lines->number, found.bits, patterns->bits);
    patterns->bits = found.bits;
    ARCH_TRY(nn_bit_list_grow(patterns, 1));
    uint64_t *pattern = nn_bit_list_at(patterns, patterns->count - 1);
    const char *at = lines->text;
    for (size_t i = 0; i < found.bits; i += is_bit(*at++))
        if (*at == '1')
            nn_bits_flip(pattern, i);
    return ARCH_OK;
}

arch_status nn_strings_read(nn_lines *lines, nn_bit_list *patterns)
{
    size_t before = patterns->count, title_run = 0, title_line = 0;
    for (;;) {
        ARCH_TRY(nn_lines_next_with_content(lines));
        if (!lines->text)
            break;
        /* A first line that is mostly bits is a pattern with a slip, and not a title. */
        census found = survey(lines->text);
        bool title = patterns->count == before && found.others > found.bits;
        if (title && found.run > title_run) {
            title_run = found.run;
            title_line = lines->number;
        }
        if (!title && found.bits + found.others > 0)
            ARCH_TRY(append(lines, found, patterns));
    }
    /* A supposed title that holds a whole pattern is a pattern under a long name. */
    if (title_run > 1 && title_run == patterns->bits)
        return ARCH_FAIL(ARCH_EFORMAT, "%s, line %zu: " NN_STRING_ALONE,
                         nn_source_name(lines->source), title_line);
    return ARCH_OK;
}
