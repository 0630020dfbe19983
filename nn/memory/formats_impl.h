/* The formats that only patterns come in. The readers append to the list. */
#ifndef NN_MEMORY_FORMATS_IMPL_H
#define NN_MEMORY_FORMATS_IMPL_H

#include "nn/memory/patterns.h"
#include "nn/read/lines_impl.h"

/* The digit of the Netpbm format that text starts with, such as '4', or 0. */
char nn_pbm_format(const char *text);

/* Reads images: plain ones from the lines or, if that is NULL, raw ones from the source. */
arch_status nn_pbm_read(nn_source *source, nn_lines *lines, nn_bit_list *patterns);

#define NN_STRING_ALONE "a string of bits must be alone on its line; a remark may follow a #"

/* Whether a line is a pattern written as a string, as 0110 or 0110 1001. */
bool nn_strings_match(const char *line);

/* Reads a pattern from each line, below any titles. */
arch_status nn_strings_read(nn_lines *lines, nn_bit_list *patterns);

#endif
