/* Numbers from text: correctly rounded, and the same in every locale. */
#ifndef NN_READ_NUMBER_IMPL_H
#define NN_READ_NUMBER_IMPL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads a plain number such as -1.5e3, with `decimal` for its point, and returns where it ends;
 * NULL if there is none, or none that is finite. */
const char *nn_number_scan_fully(const char *text, char decimal, double *value);

static inline bool nn_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool nn_is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

/* Fortran writes D. */
static inline bool nn_is_exponent_mark(char c)
{
    return (c | 0x21) == 'e'; /* e, E, d or D */
}

/* 1e0 to 1e22, the powers of ten that a double holds exactly. */
extern const double nn_powers_of_ten[23];

/* The same as nn_number_scan_fully. Most of the time of loading a table is spent here, so the
 * common case is inline: up to 15 digits are exact in a double, and one division rounds them. */
static inline const char *nn_number_scan(const char *text, char decimal, double *value)
{
    static const double signs[] = {1, -1};
    const char *start = text + (*text == '-'), *at = start;
    uint64_t digits = 0;
    for (; nn_is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    const char *whole_end = at, *fraction = at;
    if (*at == decimal)
        for (fraction = ++at; nn_is_digit(*at); at++)
            digits = digits * 10 + (uint64_t)(*at - '0');
    if (at == text && *at != '+')
        return NULL;
    if (whole_end == start || at - start > 15 || nn_is_exponent_mark(*at))
        return nn_number_scan_fully(text, decimal, value);
    *value = signs[start - text] * (double)(int64_t)digits / nn_powers_of_ten[at - fraction];
    return at;
}

/* Reads up to three digits and the separator after them from the four bytes at text, or returns
 * NULL. Pixels and counts have random lengths, on which a loop would mispredict at every field. */
static inline const char *nn_number_scan_small(const char *text, char separator, double *value)
{
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t word =
        (bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24) ^ 0x30303030;
    uint32_t others = (((word & 0x7F7F7F7F) + 0x76767676) | word | 0x80000000) & 0x80808080;
    int count = __builtin_ctz(others) / 8;
    if (count == 0 || text[count] != separator)
        return NULL;
    word <<= 8 * (3 - count);
    *value = (int)((word & 0xFF) * 100 + (word >> 8 & 0xFF) * 10 + (word >> 16 & 0xFF));
    return text + count;
}

/* Reads a whole text as a number, also as people write one: 1,234.5  1 234  $5  12%  (3)  3-. */
bool nn_number_read(const char *text, char decimal, double *value);

#endif
