#include "nn/base/text_impl.h"

#include <math.h>
#include <string.h>
#include <uchar.h>

/* The letters of Latin-1 and Latin Extended-A, by combining accent. */
static const struct {
    uint32_t accent;
    const char *bare;
    const char16_t *accented;
} compositions[] = {
    {0x300, "AEIOUaeiou", u"ÀÈÌÒÙàèìòù"},
    {0x301, "ACEILNORSUYZaceilnorsuyz", u"ÁĆÉÍĹŃÓŔŚÚÝŹáćéíĺńóŕśúýź"},
    {0x302, "ACEGHIJOSUWYaceghijosuwy", u"ÂĈÊĜĤÎĴÔŜÛŴŶâĉêĝĥîĵôŝûŵŷ"},
    {0x303, "AINOUainou", u"ÃĨÑÕŨãĩñõũ"},
    {0x304, "AEIOUaeiou", u"ĀĒĪŌŪāēīōū"},
    {0x306, "AEGIOUaegiou", u"ĂĔĞĬŎŬăĕğĭŏŭ"},
    {0x307, "CEGIZcegz", u"ĊĖĠİŻċėġż"},
    {0x308, "AEIOUYaeiouy", u"ÄËÏÖÜŸäëïöüÿ"},
    {0x30A, "AUau", u"ÅŮåů"},
    {0x30B, "OUou", u"ŐŰőű"},
    {0x30C, "CDELNRSTZcdelnrstz", u"ČĎĚĽŇŘŠŤŽčďěľňřšťž"},
    {0x327, "CGKLNRSTcgklnrst", u"ÇĢĶĻŅŖŞŢçģķļņŗşţ"},
    {0x328, "AEIUaeiu", u"ĄĘĮŲąęįų"},
};

/* Where Windows-1252 departs from Latin-1: the bytes 0x80 to 0x9F. */
static const char16_t windows_1252[] = u"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";

size_t nn_utf8_put(char *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0x00, 0xC0, 0xE0, 0xF0};
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(lead[size] | code);
    return size;
}

/* Returns the size of the character at text, or 0 if it is not UTF-8. */
static size_t utf8_get(const unsigned char *text, size_t left, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    size_t size = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    if (text[0] < 0xC0 || text[0] > 0xF4 || size > left)
        return 0;
    *code &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code < 0xE000;
    return *code < least[size] || *code > 0x10FFFF || surrogate ? 0 : size;
}

static bool is_utf8(const unsigned char *text, size_t size)
{
    uint32_t code;
    for (size_t at = 0, step; at < size; at += step) {
        step = utf8_get(text + at, size - at, &code);
        if (step == 0)
            return false;
    }
    return true;
}

/* The character that a reader of the text would see, or 0 for none. */
static uint32_t simplify(uint32_t code)
{
    if (code == 0xA0 || code == 0x202F || code == 0x3000 || (code >= 0x2000 && code <= 0x200A))
        return ' ';
    if (code == 0xFEFF || code == 0x200B || code == 0x200E || code == 0x200F)
        return 0;
    if (code > 0xFF00 && code < 0xFF5F)
        return code - 0xFF00 + ' ';
    return code == 0x2212 ? '-' : code;
}

static uint32_t compose(char letter, uint32_t accent)
{
    for (size_t i = 0; i < sizeof compositions / sizeof *compositions; i++) {
        if (compositions[i].accent != accent)
            continue;
        const char *found = strchr(compositions[i].bare, letter);
        return found ? compositions[i].accented[found - compositions[i].bare] : 0;
    }
    return 0;
}

static bool is_space(uint32_t code)
{
    return code == ' ' || (code >= '\t' && code <= '\r');
}

char *nn_unicode_tidy(const char *text, size_t size, char *out, bool *legacy)
{
    const unsigned char *bytes = (const unsigned char *)text;
    bool utf8 = is_utf8(bytes, size);
    *legacy |= !utf8;
    char *end = out;
    for (size_t at = 0; at < size;) {
        uint32_t code = bytes[at];
        at += utf8 && code >= 0x80 ? utf8_get(bytes + at, size - at, &code) : 1;
        if (code >= 0x80) {
            code = simplify(!utf8 && code < 0xA0 ? windows_1252[code - 0x80] : code);
            uint32_t joined = end > out ? compose(end[-1], code) : 0;
            end -= joined != 0;
            code = joined ? joined : code;
        }
        if (code != 0 && !(end == out && is_space(code)))
            end += nn_utf8_put(end, code);
    }
    while (end > out && is_space((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return end;
}

static unsigned char lower(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* The next character that tells names apart, or 0 at the end. */
static unsigned char next_significant(const char **name)
{
    *name += strspn(*name, " \t\n_-.,:;'\"()[]#*");
    return **name ? lower(*(*name)++) : 0;
}

bool nn_names_alike(const char *a, const char *b)
{
    for (;;) {
        unsigned char c = next_significant(&a);
        if (c != next_significant(&b))
            return false;
        if (c == 0)
            return true;
    }
}

uint64_t nn_name_hash(const char *name)
{
    uint64_t hash = 0xCBF29CE484222325; /* FNV-1a */
    for (unsigned char c; (c = next_significant(&name)) != 0;)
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
    size_t left = strnlen(text, sizeof excerpt.text), size = 0;
    while (left > 0 && size < sizeof excerpt.text - sizeof "four...") {
        uint32_t code;
        size_t step = utf8_get((const unsigned char *)text, left, &code);
        bool shown = step > 0 && code >= ' ' && (code < 0x7F || code >= 0xA0);
        size += nn_utf8_put(excerpt.text + size, shown ? code : '?');
        text += step ? step : 1;
        left -= step ? step : 1;
    }
    memcpy(excerpt.text + size, *text ? "..." : "\0\0\0", sizeof "...");
    return excerpt;
}
