/* Writes a user's text so that its reader takes it for text, and for nothing else.
 * Texts are UTF-8. Errors of writing stay in the stream. */
#ifndef NN_REPORT_TEXT_IMPL_H
#define NN_REPORT_TEXT_IMPL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* One CSV field, in quotes if it needs them. Unless verbatim, what a spreadsheet would run as a
 * formula gets an apostrophe in front. Signed numbers and lone signs never do. */
void nn_text_put_csv(FILE *out, const char *text, bool verbatim);

/* The content of an XML element or attribute. What XML cannot hold becomes U+FFFD. */
void nn_text_put_xml(FILE *out, const char *text);

/* The content of a cell in a Markdown table. */
void nn_text_put_markdown(FILE *out, const char *text);

/* For a terminal: control characters and invalid bytes become U+FFFD. */
void nn_text_put_plain(FILE *out, const char *text);

/* A C string literal in ASCII, which is also safe inside a comment. */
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

#endif
