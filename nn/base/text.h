/* Writing a user's text, such as a label, so that its reader takes it for text and for nothing
 * else. Texts are UTF-8. Errors of writing stay in the stream. Needs no run. */
#ifndef NN_BASE_TEXT_H
#define NN_BASE_TEXT_H

#include "arch/arch.h"

#include <stdio.h>

ARCH_BEGIN_API

/* For a terminal: control characters and invalid bytes become U+FFFD. */
void nn_text_put_plain(FILE *out, const char *text);

/* One CSV field, in quotes if it needs them. Unless verbatim, what a spreadsheet would run as a
 * formula gets an apostrophe in front. Signed numbers and lone signs never do. */
void nn_text_put_csv(FILE *out, const char *text, bool verbatim);

/* The content of a cell in a Markdown table. */
void nn_text_put_markdown(FILE *out, const char *text);

ARCH_END_API

#endif
