/* The sample of a table, once its width and its columns of numbers are known. */
#ifndef NN_READ_TABLE_VIEW_IMPL_H
#define NN_READ_TABLE_VIEW_IMPL_H

#include "nn/read/table_impl.h"

#include <math.h>

#define NN_NO_ROW SIZE_MAX

typedef struct {
    const nn_sample *sample;
    const char *file;
    size_t width;
    bool *numeric; /* for each column */
    size_t numeric_count;
} nn_table_view;

/* What a row has in the columns of numbers. */
typedef struct {
    size_t numbers, words;
    size_t last_word; /* its column */
} nn_tally;

static inline const nn_sample_row *row_at(const nn_table_view *v, size_t index)
{
    return &v->sample->rows[index];
}

static inline bool fits(const nn_table_view *v, const nn_sample_row *row)
{
    return row->count >= v->width && row->filled <= v->width;
}

static inline bool is_comment(const nn_table_view *v, const nn_sample_row *row)
{
    return row->marked && (!fits(v, row) || (v->numeric[0] && row->numbers > 0));
}

static inline nn_tally tally_of(const nn_table_view *v, const nn_sample_row *row)
{
    nn_tally found = {0};
    for (size_t j = 0; fits(v, row) && j < v->width; j++) {
        found.numbers += v->numeric[j] && !isnan(row->cells[j].number);
        if (v->numeric[j] && row->cells[j].word) {
            found.words++;
            found.last_word = j;
        }
    }
    return found;
}

/* Sets *header to the row of names, or to NN_NO_ROW. first is the first row below any titles.
 * *doubtful is set if that row could as well be data. */
arch_status nn_table_find_header(const nn_table_view *v, size_t first, nn_header wanted,
                                 const nn_expectation *expected, size_t *header, bool *doubtful);

#endif
