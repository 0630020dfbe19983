/* Telling text formats from tables: the line that opens one of ours, and those that we refuse. */
#include "nn/read/formats/formats_impl.h"

#include <string.h>

enum { MOST_TITLES = 4, MOST_REMARKS = 1000, SAMPLE_LINES = 20 };

static const char DIGITS[] = "0123456789", BLANKS[] = " \t";

arch_status nn_next_past_comments(nn_lines *lines)
{
    for (size_t used = lines->last_number;;) {
        ARCH_TRY(nn_lines_next_since(lines, used));
        const char *first = lines->text ? nn_skip_blanks(lines->text) : NULL;
        if (!first || (*first && *first != '%' && strncmp(first, "```", 3) != 0))
            return ARCH_OK;
    }
}

/* Above a header, # starts a comment too. */
static arch_status next_past_remarks(nn_lines *lines)
{
    for (size_t count = 0; count < MOST_REMARKS; count++) {
        ARCH_TRY(nn_next_past_comments(lines));
        if (!lines->text || *nn_skip_blanks(lines->text) != '#')
            break;
    }
    return ARCH_OK;
}

arch_status nn_find_opening(nn_lines *lines, nn_line_test *opens, bool *found, bool *titled)
{
    *found = false;
    for (int titles = 0; titles <= MOST_TITLES; titles++) {
        ARCH_TRY(next_past_remarks(lines));
        if (!lines->text)
            break;
        *titled = titles > 0;
        *found = opens(lines->text);
        char first = *nn_skip_blanks(lines->text);
        if (*found || nn_is_digit(first) || strchr("+-.", first) || strpbrk(lines->text, ",;|\t"))
            break;
    }
    return ARCH_OK;
}

arch_status nn_require_opening(nn_lines *lines, nn_line_test *opens, const char *wanted)
{
    const char *file = nn_source_name(lines->source);
    bool found, titled = false;
    ARCH_TRY(nn_lines_rewind(lines));
    ARCH_TRY(nn_find_opening(lines, opens, &found, &titled));
    if (!found)
        return ARCH_FAIL(ARCH_EFORMAT, "%s does not start with %s", file, wanted);
    if (titled)
        return NN_FAIL(ARCH_EFORMAT, (nn_remedy){NN_REMEDY_SKIP, lines->number - 1},
                       "%s, line %zu starts %s, but other text precedes it", file, lines->number,
                       wanted);
    return ARCH_OK;
}

bool nn_is_clock_time(const char *start, const char *end)
{
    size_t digits = strspn(start, DIGITS);
    if (digits < 1 || digits > 2 || (digits == 2 && strncmp(start, "24", 2) > 0))
        return false;
    const char *at = start + digits;
    int parts = 1;
    for (; parts < 3 && at[0] == ':' && at[1] >= '0' && at[1] <= '5' && nn_is_digit(at[2]); at += 3)
        parts++;
    if (parts == 3 && *at == '.')
        at += 1 + strspn(at + 1, DIGITS);
    return parts > 1 && at == end;
}

/* ---- Formats that we do not read ---- */

/* A cell of a table may start with a bracket too, as [mm] and [0-10) do, but that one closes before
 * the line ends. */
static bool is_json(const char *line)
{
    line += strspn(line, BLANKS);
    if (*line != '{' && *line != '[')
        return false;
    const char *inner = line + 1 + strspn(line + 1, BLANKS), *end = strchr(line, '\0');
    if (*line == '{')
        return *inner == '\0' || *inner == '"' || *inner == '\'';
    if (*inner == '\0' || *inner == '{' || *inner == '[')
        return true;
    while (nn_is_blank(end[-1]))
        end--;
    const char *close = strchr(line, ']');
    bool has_values = nn_is_digit(*inner) || *inner == '-' || *inner == '"';
    return has_values && (close ? close + 1 + (close[1] == ',') == end : end[-1] == ',');
}

static bool is_number(const char *start, const char *end)
{
    return start < end && nn_number_scan(start, '.', &(double){0}) == end;
}

/* The colons in a token such as age:31 or 2:17:0.5; 0 for one of another kind, such as a time. */
static int count_pair_colons(const char *start, const char *end)
{
    const char *last = NULL;
    int colons = 0;
    for (const char *at = start; at < end; at++)
        if (*at == ':') {
            last = at;
            colons++;
        }
    if (!last || last == start || !is_number(last + 1, end) || nn_is_clock_time(start, end))
        return 0;
    bool is_date = nn_is_digit(*start) && start + strspn(start, "0123456789:") < last;
    return is_date ? 0 : colons;
}

/* Moves to the next token before end, between any of these separators. */
static bool next_token(const char **start, const char **stop, const char *end, const char *between)
{
    *start = *stop + strspn(*stop, between);
    *stop = *start + strcspn(*start, between);
    return *start < end;
}

typedef enum { NOT_IT, MAY_BE, SURELY } verdict;

/* "label [weight] ['tag]|namespace feature:value ...". A table may have bars too, but then either
 * blanks on both sides of each or on neither, and single values between them. */
static verdict weigh_vowpal_wabbit(const char *line)
{
    const char *bar = strchr(line, '|'), *start, *stop = line, *end = strchr(line, '\0');
    if (!bar)
        return NOT_IT;
    bool tagged = false;
    for (int i = 0; next_token(&start, &stop, bar, " \t,|"); i++) {
        tagged = stop == bar && (i > 0 || *start == '\'');
        if (!tagged && *start != '\'' && !is_number(start, stop) && !count_pair_colons(start, stop))
            return NOT_IT;
    }
    if (bar > line && !nn_is_blank(bar[-1]) && !tagged)
        return NOT_IT;
    size_t features = 0, pairs = 0;
    for (const char *next; bar; bar = next) {
        next = strchr(bar + 1, '|');
        size_t words = 0, tokens = 0;
        for (stop = bar; next_token(&start, &stop, next ? next : end, " \t|"); tokens++) {
            pairs += count_pair_colons(start, stop) > 0;
            words += !is_number(start, stop);
        }
        if (words == 0 || (tokens == 1 && next && nn_is_blank(bar[1]) && pairs == 0))
            return NOT_IT;
        features += nn_is_letter(bar[1]) && tokens > 1 && bar > line && nn_is_blank(bar[-1]);
    }
    return features > 0 || pairs > 0 ? SURELY : MAY_BE;
}

/* Names the format of a line that has a label and then nothing but pairs, or returns NULL. */
static const char *name_sparse_text(const char *line)
{
    const char *start, *stop = line, *end = strchr(line, '\0');
    size_t pairs = 0, triples = 0;
    while (next_token(&start, &stop, end, " \t,;") && *start != '#') {
        if (pairs == 0 && is_number(start, stop))
            continue;
        int colons = count_pair_colons(start, stop);
        if (colons == 0 || start == line + strspn(line, BLANKS))
            return NULL;
        pairs++;
        triples += colons == 2 && nn_is_digit(*start);
    }
    if (triples > 0 && triples == pairs)
        return "libffm's sparse text, field:index:value";
    return pairs > 1 ? "sparse text with name:value pairs, but not LIBSVM's" : NULL;
}

arch_status nn_refuse_foreign_text(nn_lines *lines, bool is_described)
{
    const char *file = nn_source_name(lines->source);
    ARCH_TRY(nn_lines_next_with_content(lines));
    if (lines->text && is_json(lines->text))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is JSON or JSON lines; save it as CSV", file);
    for (int i = 0; i < SAMPLE_LINES && lines->text && !is_described; i++) {
        verdict wabbit = weigh_vowpal_wabbit(lines->text);
        const char *name = wabbit == SURELY ? "Vowpal Wabbit's sparse text"
                           : i == 0         ? name_sparse_text(lines->text)
                                            : NULL;
        if (name)
            return NN_FAIL(ARCH_EFORMAT, NN_REMEDY(NN_REMEDY_FORMAT_TABLE),
                           "%s, line %zu is %s; save it as LIBSVM or CSV", file, lines->number,
                           name);
        if (wabbit == NOT_IT)
            break;
        ARCH_TRY(nn_lines_next_with_content(lines));
    }
    return ARCH_OK;
}
