#include "nn/base/text_impl.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Steps over one character and returns it, or the replacement if it is invalid or not printable. */
static uint32_t next_printable(const char **text)
{
    uint32_t code = nn_utf8_next(text, strnlen(*text, 4));
    bool control = utf8proc_category((utf8proc_int32_t)code) == UTF8PROC_CATEGORY_CC;
    return control || code == 0xFFFE || code == 0xFFFF ? NN_REPLACEMENT_CHARACTER : code;
}

/* Writes the printable form of text, with the ASCII characters in special as numeric entities. */
static void put_with_entities(FILE *out, const char *text, const char *special)
{
    while (*text) {
        const char *start = text;
        uint32_t code = next_printable(&text);
        if (code == NN_REPLACEMENT_CHARACTER)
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

size_t nn_text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += (size_t)utf8proc_charwidth((utf8proc_int32_t)next_printable(&text));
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
