/* A table of results, written for a terminal, as Markdown or as CSV. Needs no run. */
#ifndef NN_REPORT_TABLE_H
#define NN_REPORT_TABLE_H

#include "arch/arch.h"

#include <stdio.h>

ARCH_BEGIN_API

/* Cells are added row by row, and the first row is the header. A failure to add one is kept for
 * nn_table_write to report. */
typedef struct nn_table nn_table;

typedef enum { NN_TABLE_TEXT, NN_TABLE_MARKDOWN, NN_TABLE_CSV } nn_table_format;

/* Makes an empty table. Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_table_create(size_t columns, nn_table **out);

/* The same with a header already added, from headings given as in "layers|patterns|MCUPS". */
arch_status nn_table_create_headed(const char *headings, nn_table **out);

/* Frees the table. Accepts NULL. */
void nn_table_destroy(nn_table *table);

/* Adds a copy of UTF-8 text, which no format takes for a formula, markup or a control code. */
void nn_table_add_text(nn_table *table, const char *text);

/* Adds a number, with a decimal point in any locale and as many decimals as given or, if that is
 * negative, as many significant digits. NaN leaves the cell blank. Its column is aligned right. */
void nn_table_add_number(nn_table *table, double value, int decimals);

/* Ends any line of progress and writes the table, with blanks to fill the last row. Text that is
 * wider than its terminal is written in parts, which each repeat the first column.
 * Fails with ARCH_ENOMEM or ARCH_EIO. */
arch_status nn_table_write(const nn_table *table, FILE *out, nn_table_format format);

ARCH_END_API

#endif
