/* Text: building and writing it, remarks, comparing names, reading numbers, and JSON. */
#ifndef NN_BASE_TEXT_IMPL_H
#define NN_BASE_TEXT_IMPL_H

#include "arch/base/try_impl.h"
#include "nn/base/remark.h"
#include "nn/base/text.h"

#include <jansson.h>
#include <string.h>

/* ---- Text buffers ---- */

/* A text that grows. A failed allocation is remembered, so that writers check once, at the end. */

typedef struct {
    char *text;
    size_t size, capacity;
    bool failed;
} nn_buffer;

void nn_buffer_add(nn_buffer *buffer, const char *format, ...) ARCH_PRINTF(2);
void nn_buffer_append(nn_buffer *buffer, const nn_buffer *other);
void nn_buffer_release(nn_buffer *buffer);

/* ARCH_OK or ARCH_ENOMEM. */
arch_status nn_buffer_status(const nn_buffer *buffer);

static inline const char *nn_buffer_text(const nn_buffer *buffer)
{
    return buffer->size > 0 ? buffer->text : "";
}

/* The ending of a noun that is counted. */
static inline const char *nn_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#define NN_OUT_OF_MEMORY() ARCH_FAIL(ARCH_ENOMEM, "out of memory for reading data")

/* ---- Remarks ---- */

#define NN_REMEDY(kind) ((nn_remedy){kind, 0})
#define NN_NO_REMEDY NN_REMEDY(NN_REMEDY_NONE)

/* As arch_error_set and ARCH_FAIL, with a remedy. The format gives the cause, which may quote the
 * last one as "%.*s" of nn_error_cause_length() and arch_error_cause(). */
void nn_error_set(arch_status status, nn_remedy remedy, const char *format, ...) ARCH_PRINTF(3);
#define NN_FAIL(status, ...) (nn_error_set(status, __VA_ARGS__), (arch_status)(status))

/* A list that grows, and that remembers a failed allocation as a text buffer does. */
typedef struct {
    nn_remark *at;
    size_t count;
    bool failed;
} nn_remarks;

void nn_remarks_add(nn_remarks *list, nn_severity severity, nn_remedy remedy, const char *format,
                    ...) ARCH_PRINTF(4);
void nn_remarks_append(nn_remarks *list, const nn_remarks *other);
void nn_remarks_release(nn_remarks *list);

/* Adds a line for each remark: "note: " or "warning: ", the cause, and the remedy as C has it. */
void nn_remarks_write(const nn_remarks *list, nn_buffer *lines);

/* ---- Writing text ---- */

/* As those of text.h: the content of an XML element or attribute, where what XML cannot hold
 * becomes U+FFFD; and a C string literal in ASCII, which is also safe inside a comment. */
void nn_text_put_xml(FILE *out, const char *text);
void nn_text_put_c(FILE *out, const char *text);

/* The number of terminal columns that nn_text_put_plain fills. */
size_t nn_text_width(const char *text);

typedef struct {
    char text[48];
} nn_numeral;

/* A number with a decimal point in any locale, and as many decimals as given or, if that is
 * negative, as many significant digits. */
nn_numeral nn_text_number(double value, int decimals);

/* The same with the fewest digits that read back as value, as a float if single. */
nn_numeral nn_text_exact(double value, bool single);

/* ---- Unicode and names ---- */

enum { NN_REPLACEMENT_CHARACTER = 0xFFFD };

/* Steps over one character of a text that has `left` bytes, at least 1, and returns it. A byte that
 * is not UTF-8 gives the replacement character. */
uint32_t nn_utf8_next(const char **text, size_t left);

/* Writes the usual spelling of a field to out, which has room for 3 * size + 1 bytes, and returns
 * where it ends. The result is UTF-8 in normal form C, without blanks at its ends, NULs or
 * invisible marks; wide and no-break spaces and full-width forms become ASCII. */
char *nn_unicode_tidy(const char *text, size_t size, char *out);

/* The same as a text from malloc, or NULL if memory runs out. */
char *nn_unicode_tidy_copy(const char *text, size_t size);

/* Whether two names differ at most in letter case, spacing and punctuation. The hash is equal
 * for any two that do. */
bool nn_names_alike(const char *a, const char *b);
uint64_t nn_name_hash(const char *name);

/* Equality regardless of ASCII letter case, and of the locale. */
bool nn_equal_ignoring_case(const char *a, const char *b);

/* 1 for true and 0 for false, in any case; NaN for any other word, and for NULL. */
double nn_truth_value(const char *word);

/* The index of name in a list that ends in NULL, or -1. */
static inline int nn_name_find(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

/* The start of a user's text, safe to show on a terminal: use as nn_excerpt_of(word).text. */
typedef struct {
    char text[64];
} nn_excerpt;

nn_excerpt nn_excerpt_of(const char *text);

/* ---- Reading numbers ---- */

/* They are correctly rounded, and the same in every locale. */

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

/* ---- JSON ---- */

/* Jansson's values to and from text, in any locale. */

/* Returns text from malloc, or NULL if memory runs out or value is NULL. */
char *nn_json_dump(const json_t *value, size_t flags);

/* Fails with ARCH_ENOMEM, or with ARCH_EFORMAT and only the parser's words as the message. */
arch_status nn_json_parse(const char *text, size_t length, size_t flags, json_t **value);

#endif
