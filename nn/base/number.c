#include "nn/base/text_impl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_DIGITS = 19,      /* fit in 64 bits */
    DECIDING_DIGITS = 770, /* later ones matter to a double only by being there */
    MOST_FIVES = 27,       /* 5^27 < 2^63 */
    LONGEST_DRESSED = 64
};

const double nn_powers_of_ten[23] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                     1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The value is digits * 10^exponent, where the digits are those from first to end. */
typedef struct {
    const char *first, *end;
    uint64_t digits; /* wraps beyond WORD_DIGITS */
    long count, exponent;
} decimal_number;

/* strtod obeys the locale, but only in the decimal point, so it gets a text without one. */
static double convert_slowly(const decimal_number *number)
{
    char text[DECIDING_DIGITS + 32];
    long size = 0;
    bool more = false;
    for (const char *at = number->first; at < number->end; at++) {
        if (nn_is_digit(*at) && size < DECIDING_DIGITS)
            text[size++] = *at;
        else
            more |= *at > '0';
    }
    if (more)
        text[size++] = '1';
    snprintf(text + size, sizeof text - (size_t)size, "e%ld",
             number->exponent + number->count - size);
    return strtod(text, NULL);
}

#ifdef __SIZEOF_INT128__
/* digits / 10^places for the 17 to 19 digits that Python and NumPy write, at a fifth of the cost of
 * strtod. The quotient has over 62 bits, and its last records a remainder, so it rounds right. */
static double divide_exactly(uint64_t digits, long places)
{
    __extension__ typedef unsigned __int128 wide;
    uint64_t fives = 1;
    for (uint64_t power = 5, left = (uint64_t)places; left > 0; left >>= 1, power *= power)
        fives *= left & 1 ? power : 1;
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
    wide scaled = (wide)digits << shift;
    uint64_t quotient = (uint64_t)(scaled / fives);
    quotient |= (wide)quotient * fives != scaled;

    uint64_t bits = (uint64_t)(1023 - shift - places) << 52;
    double power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    return (double)(int64_t)quotient * power_of_two;
}
#endif

static double convert(const decimal_number *number)
{
    if (number->count == 0)
        return 0;
    if (number->count > WORD_DIGITS)
        return convert_slowly(number);
    long exponent = number->exponent;
    if (number->digits >> 53 == 0 && labs(exponent) <= 22)
        return exponent < 0 ? (double)number->digits / nn_powers_of_ten[-exponent]
                            : (double)number->digits * nn_powers_of_ten[exponent];
#ifdef __SIZEOF_INT128__
    if (exponent < 0 && exponent >= -MOST_FIVES)
        return divide_exactly(number->digits, -exponent);
#endif
    return convert_slowly(number);
}

static const char *scan_digits(const char *at, decimal_number *number)
{
    if (number->count == 0) {
        while (*at == '0')
            at++;
        number->first = at;
    }
    const char *start = at;
    uint64_t digits = number->digits;
    for (; nn_is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    number->digits = digits;
    number->count += at - start;
    return at;
}

static const char *scan_exponent(const char *mark, decimal_number *number)
{
    const char *at = mark + 1;
    bool has_sign = *at == '-' || *at == '+';
    at += has_sign;
    /* Fortran always writes the sign, and 1D2 is more likely a code. */
    if (!nn_is_digit(*at) || (!has_sign && (*mark == 'd' || *mark == 'D')))
        return mark;
    long exponent = 0;
    for (; nn_is_digit(*at); at++)
        exponent = exponent < 100000000 ? exponent * 10 + (*at - '0') : exponent;
    number->exponent += mark[1] == '-' ? -exponent : exponent;
    return at;
}

const char *nn_number_scan_fully(const char *text, char decimal, double *value)
{
    decimal_number number = {0};
    const char *start = text + (*text == '-' || *text == '+');
    if (!nn_is_digit(start[*start == decimal]))
        return NULL;
    const char *at = scan_digits(start, &number);
    if (*at == decimal) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, &number);
        number.exponent = fraction - at;
    }
    number.end = at;
    if (nn_is_exponent_mark(*at))
        at = scan_exponent(at, &number);
    double magnitude = convert(&number);
    *value = *text == '-' ? -magnitude : magnitude;
    return isfinite(magnitude) ? at : NULL;
}

static const char *skip_currency(const char *at)
{
    static const char *const symbols[] = {"$", "€", "£", "¥"};
    const char *symbol = at + (*at == ' ');
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        size_t size = strlen(symbols[i]);
        if (strncmp(symbol, symbols[i], size) == 0)
            return symbol + size + (symbol[size] == ' ');
    }
    return at;
}

/* Copies the number at text without the marks between its thousands; returns where it ends. */
static const char *ungroup(const char *text, char decimal, char *out)
{
    size_t size = strspn(text, "0123456789");
    char mark = text[size];
    bool grouped = size >= 1 && size <= 3 && *text != '0' && mark != decimal &&
                   (mark == ',' || mark == '.' || mark == ' ' || mark == '\'');
    memcpy(out, text, size);
    for (text += size; grouped && *text == mark && strspn(text + 1, "0123456789") == 3; text += 4) {
        memcpy(out + size, text + 1, 3);
        size += 3;
    }
    if (*text == decimal)
        do
            out[size++] = *text++;
        while (nn_is_digit(*text));
    out[size] = '\0';
    return text;
}

static bool read_dressed(const char *text, char decimal, double *value)
{
    bool bracketed = *text == '(';
    const char *at = text + bracketed;
    int minuses = bracketed + (*at == '-');
    at = skip_currency(at + (*at == '-' || *at == '+'));
    minuses += *at == '-';
    at += *at == '-';

    char bare[LONGEST_DRESSED + sizeof "e-2"] = "";
    at = skip_currency(ungroup(at, decimal, bare));
    if (at[*at == ' '] == '%') {
        at += 1 + (*at == ' ');
        memcpy(bare + strlen(bare), "e-2", sizeof "e-2");
    }
    minuses += *at == '-';
    at += *at == '-';
    if (minuses > 1 || strcmp(at, bracketed ? ")" : "") != 0 ||
        !nn_number_scan_fully(bare, decimal, value))
        return false;
    *value = minuses ? -*value : *value;
    return true;
}

bool nn_number_read(const char *text, char decimal, double *value)
{
    if (nn_is_letter(*text))
        return false;
    const char *end = nn_number_scan_fully(text, decimal, value);
    if (end && *end == '\0')
        return true;
    return strnlen(text, LONGEST_DRESSED) < LONGEST_DRESSED && read_dressed(text, decimal, value);
}
