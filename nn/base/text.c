#include "nn/base/text_impl.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { REPLACEMENT = 0xFFFD };

/* Steps over one character and returns it, or REPLACEMENT if it is invalid or not printable. */
static uint32_t next_printable(const char **text)
{
    static const uint32_t least[] = {0x20, 0xA0, 0x800, 0x10000};
    uint32_t code = (unsigned char)*(*text)++;
    if (code == 0x7F || (code >= 0x80 && code < 0xC0) || code >= 0xF8)
        return REPLACEMENT;

    int extra = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
    code &= 0x7FU >> extra;
    for (int i = 0; i < extra; i++) {
        if (((unsigned char)**text & 0xC0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | ((unsigned char)*(*text)++ & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    bool unassignable = code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
    return code < least[extra] || surrogate || unassignable ? REPLACEMENT : code;
}

/* Writes the printable form of text, with the ASCII characters in special as numeric entities. */
static void put_with_entities(FILE *out, const char *text, const char *special)
{
    while (*text) {
        const char *start = text;
        uint32_t code = next_printable(&text);
        if (code == REPLACEMENT)
            fputs("\xEF\xBF\xBD", out);
        else if (code < 0x80 && strchr(special, (int)code))
            fprintf(out, "&#%d;", (int)code);
        else
            fwrite(start, 1, (size_t)(text - start), out);
    }
}

void nn_text_put_plain(FILE *out, const char *text)
{
    put_with_entities(out, text, "");
}

void nn_text_put_xml(FILE *out, const char *text)
{
    put_with_entities(out, text, "<>&\"'");
}

void nn_text_put_markdown(FILE *out, const char *text)
{
    put_with_entities(out, text, "<>&|\\`*_[]~$");
}

/* wcwidth would need the caller to have set a UTF-8 locale. */
static size_t columns_of(uint32_t code)
{
    static const struct {
        uint32_t first, last;
        size_t columns;
    } ranges[] = {
        {0x0300, 0x036F, 0}, {0x1100, 0x115F, 2},   {0x200B, 0x200F, 0},   {0x2E80, 0xA4CF, 2},
        {0xAC00, 0xD7A3, 2}, {0xF900, 0xFAFF, 2},   {0xFE00, 0xFE0F, 0},   {0xFF01, 0xFF60, 2},
        {0xFFE0, 0xFFE6, 2}, {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFD, 2},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return ranges[i].columns;
    return 1;
}

size_t nn_text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += columns_of(next_printable(&text));
    return width;
}

static bool is_unsigned_number(const char *text)
{
    size_t mantissa = strspn(text, "0123456789.,");
    text += mantissa;
    if (mantissa > 0 && (*text == 'e' || *text == 'E')) {
        text += 1 + (text[1] == '+' || text[1] == '-');
        text += strspn(text, "0123456789");
    }
    return *text == '\0';
}

static bool is_formula(const char *text)
{
    text += strspn(text, " \t\r\n");
    if (*text == '+' || *text == '-')
        return !is_unsigned_number(text + 1);
    return *text == '=' || *text == '@';
}

void nn_text_put_csv(FILE *out, const char *text, bool verbatim)
{
    /* Some spreadsheets split at semicolons and tabs, and some readers trim spaces. */
    size_t length = strlen(text);
    bool quoted =
        strpbrk(text, ",;\t\"\r\n") || *text == ' ' || (length && text[length - 1] == ' ');
    if (quoted)
        putc('"', out);
    if (!verbatim && is_formula(text))
        putc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', out);
        putc(*text, out);
    }
    if (quoted)
        putc('"', out);
}

void nn_text_put_c(FILE *out, const char *text)
{
    putc('"', out);
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        /* A question mark can start a trigraph, and an asterisk can end a comment. */
        if (byte < 0x20 || byte > 0x7E || strchr("\"\\?*", byte))
            fprintf(out, "\\%03o", byte);
        else
            putc(byte, out);
    }
    putc('"', out);
}

static nn_numeral with_decimal_point(nn_numeral number)
{
    char *point = number.text + strspn(number.text, "-0123456789");
    if (*point && !strchr("ein", *point)) { /* not an exponent, inf or nan */
        char *fraction = point + strcspn(point, "0123456789");
        *point = '.';
        memmove(point + 1, fraction, strlen(fraction) + 1);
    }
    return number;
}

nn_numeral nn_text_number(double value, int decimals)
{
    enum { MOST = 20 };
    nn_numeral number;
    int digits = decimals < -MOST || decimals > MOST ? MOST : abs(decimals);
    if (decimals >= 0 && fabs(value) < 1e15)
        snprintf(number.text, sizeof number.text, "%.*f", digits, value);
    else
        snprintf(number.text, sizeof number.text, "%.*g", decimals < 0 ? digits : 6, value);
    return with_decimal_point(number);
}

nn_numeral nn_text_exact(double value, bool single)
{
    nn_numeral number;
    value = single ? (float)value : value;
    int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        double read = single ? strtof(number.text, NULL) : strtod(number.text, NULL);
        if (read == value || digits == most)
            return with_decimal_point(number);
    }
}
