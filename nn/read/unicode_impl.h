/* The little of Unicode that data files need. */
#ifndef NN_READ_UNICODE_IMPL_H
#define NN_READ_UNICODE_IMPL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NN_REPLACEMENT_CHARACTER = 0xFFFD };

/* Writes at most 4 bytes and returns their number. */
size_t nn_utf8_put(char *out, uint32_t code);

/* Writes the usual spelling of a field to out, which has room for 3 * size + 1 bytes, and returns
 * where it ends. The result is UTF-8 without blanks at its ends, NULs or invisible marks; wide and
 * no-break spaces and full-width forms become ASCII, and Latin letters join their accents.
 * Text that is not UTF-8 is taken for Windows-1252, which sets *legacy. */
char *nn_unicode_tidy(const char *text, size_t size, char *out, bool *legacy);

/* Whether two names differ at most in ASCII letter case, spacing and punctuation. The hash is equal
 * for any two that do. */
bool nn_names_alike(const char *a, const char *b);
uint64_t nn_name_hash(const char *name);

/* Equality regardless of ASCII letter case, and of the locale. */
bool nn_equal_ignoring_case(const char *a, const char *b);

/* Whether a word is true or false, in any case. */
bool nn_is_truth(const char *word);

/* The start of a user's text, safe to show on a terminal: use as nn_excerpt_of(word).text. */
typedef struct {
    char text[64];
} nn_excerpt;

nn_excerpt nn_excerpt_of(const char *text);

#endif
