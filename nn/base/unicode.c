/* The usual spelling of a text, and comparing names. utf8proc knows the characters. */
#include "nn/base/text_impl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Text is normalised in pieces, so that it needs no allocation. A piece of PIECE bytes ends where
 * the next letter starts. Only a letter with dozens of accents is cut, at twice that size. */
enum { PIECE = 128 };

uint32_t nn_utf8_next(const char **text, size_t left)
{
    utf8proc_int32_t code;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)*text, left < 4 ? (int)left : 4, &code);
    *text += size > 0 ? size : 1;
    return size > 0 ? (uint32_t)code : NN_REPLACEMENT_CHARACTER;
}

static size_t put(char *out, uint32_t code)
{
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)out);
}

/* The character that a reader of the text would see, or 0 for none. */
static uint32_t simplify(uint32_t code)
{
    if (code == 0xFEFF || code == 0x200B || code == 0x200E || code == 0x200F)
        return 0;
    if (code > 0xFF00 && code < 0xFF5F)
        return code - 0xFF00 + ' ';
    if (utf8proc_category((utf8proc_int32_t)code) == UTF8PROC_CATEGORY_ZS)
        return ' ';
    return code == 0x2212 ? '-' : code;
}

/* Appends valid UTF-8 in normal form C, and returns where it ends. */
static char *compose(const char *piece, size_t size, char *out)
{
    const utf8proc_option_t form = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    utf8proc_int32_t codes[4 * PIECE]; /* two bytes decompose into at most three characters */
    utf8proc_ssize_t count = utf8proc_decompose((const utf8proc_uint8_t *)piece,
                                                (utf8proc_ssize_t)size, codes, 4 * PIECE, form);
    size = (size_t)utf8proc_reencode(codes, count, form);
    return (char *)memcpy(out, codes, size) + size;
}

static char *normalise(const char *text, const char *end, char *out)
{
    char piece[2 * PIECE + 4];
    size_t size = 0;
    for (uint32_t last = 0; text < end;) {
        uint32_t code = simplify(nn_utf8_next(&text, (size_t)(end - text)));
        if (code == 0)
            continue;
        if (size >= 2 * PIECE || (size >= PIECE && utf8proc_grapheme_break((int)last, (int)code))) {
            out = compose(piece, size, out);
            size = 0;
        }
        size += put(piece + size, code);
        last = code;
    }
    return compose(piece, size, out);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

char *nn_unicode_tidy(const char *text, size_t size, char *out)
{
    size_t ascii = 0;
    for (; ascii < size && (unsigned char)(text[ascii] - 1) < 0x7F; ascii++)
        out[ascii] = text[ascii];
    char *start = out, *end = ascii == size ? out + size : normalise(text, text + size, out);
    while (end > start && is_space(end[-1]))
        end--;
    while (start < end && is_space(*start))
        start++;
    if (start > out)
        end = (char *)memmove(out, start, (size_t)(end - start)) + (end - start);
    *end = '\0';
    return end;
}

char *nn_unicode_tidy_copy(const char *text, size_t size)
{
    char *tidy = malloc(3 * size + 1);
    if (tidy)
        nn_unicode_tidy(text, size, tidy);
    return tidy;
}

static unsigned char lower(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* The next character that tells names apart, or 0 at the end. */
static uint32_t next_significant(const char **name)
{
    *name += strspn(*name, " \t\n_-.,:;'\"()[]#*");
    if ((unsigned char)**name < 0x80)
        return **name ? lower(*(*name)++) : 0;
    /* By way of the capital, so that the two small sigmas are one. */
    int code = (int)nn_utf8_next(name, strnlen(*name, 4));
    return (uint32_t)utf8proc_tolower(utf8proc_toupper(code));
}

bool nn_names_alike(const char *a, const char *b)
{
    for (;;) {
        uint32_t c = next_significant(&a);
        if (c != next_significant(&b))
            return false;
        if (c == 0)
            return true;
    }
}

uint64_t nn_name_hash(const char *name)
{
    uint64_t hash = 0xCBF29CE484222325; /* FNV-1a */
    for (uint32_t c; (c = next_significant(&name)) != 0;)
        hash = (hash ^ c) * 0x100000001B3;
    return hash;
}

bool nn_equal_ignoring_case(const char *a, const char *b)
{
    for (; *a && lower(*a) == lower(*b); a++)
        b++;
    return *a == '\0' && *b == '\0';
}

double nn_truth_value(const char *word)
{
    if (word && nn_equal_ignoring_case(word, "true"))
        return 1;
    return word && nn_equal_ignoring_case(word, "false") ? 0 : NAN;
}

nn_excerpt nn_excerpt_of(const char *text)
{
    nn_excerpt excerpt;
    size_t size = 0;
    while (*text && size < sizeof excerpt.text - sizeof "four...") {
        uint32_t code = nn_utf8_next(&text, strnlen(text, 4));
        bool shown =
            code >= ' ' && (code < 0x7F || code >= 0xA0) && code != NN_REPLACEMENT_CHARACTER;
        size += put(excerpt.text + size, shown ? code : '?');
    }
    memcpy(excerpt.text + size, *text ? "..." : "\0\0\0", sizeof "...");
    return excerpt;
}
