/* Working out how a table of text is written, from a sample of its first rows. */
#ifndef NN_READ_TABLE_TABLE_IMPL_H
#define NN_READ_TABLE_TABLE_IMPL_H

#include "nn/read/read_impl.h"

#include <math.h>

/* ---- The sample ---- */

typedef enum {
    NN_LINE_ROW,
    NN_LINE_COMMENT,
    NN_LINE_MARKED /* starts like a comment, but could be a row: "#ff0000,1" or "#id,x" */
} nn_line_kind;

nn_line_kind nn_line_kind_of(const nn_lines *lines);

/* A cell is a number, a word, or missing (NaN and 0). */
typedef struct {
    float number;
    uint32_t word;      /* its hash, which is never 0 */
    bool bare_hundreds; /* a whole number of three digits */
} nn_sample_cell;

typedef struct {
    size_t line;
    size_t top_line;      /* the same, or that of the first of the empty rows just above it */
    size_t count, filled; /* its fields, and those up to the last that is not empty */
    size_t numbers, words, dashes;
    bool marked, quoted;       /* how it starts */
    bool has_point, has_comma; /* a number in it can only be read with that decimal mark */
    nn_sample_cell *cells;
} nn_sample_row;

enum { NN_SAMPLE_ROWS = 200 };

/* The first rows that are neither empty nor comments. */
typedef struct {
    char separator;
    size_t count;
    nn_sample_row rows[NN_SAMPLE_ROWS];
    size_t width;        /* the most common count of fields */
    bool unreadable;     /* reading failed, as it would with any separator */
    size_t comment_line; /* of the last comment above them, or 0 */
    size_t empty_line;   /* of the first empty row since the last of them, or 0 */
} nn_sample;

/* Takes the sample with the separator that the options name, or else with the one that suits best.
 */
arch_status nn_sample_take(nn_reader *reader, const nn_reader_options *options,
                           const nn_expectation *expected, nn_sample **sample);
void nn_sample_destroy(nn_sample *sample);

uint32_t nn_sample_hash(const char *word);

/* ---- The plan: where the parts of a table are ---- */

typedef struct {
    size_t width;
    size_t header_line; /* 0 if there is none */
    size_t first_line;  /* of the data */
    size_t passed_over; /* rows above that, other than the header and comments */
    size_t first_passed_line;
    bool header_in_comment; /* and so perhaps none at all */
    bool header_is_short;   /* it has no name for the first column, as R writes it */
    bool header_in_doubt;   /* it could be data; the user must say */
    size_t telling_column;  /* of a word that shows the doubt */
    bool *numeric;          /* for each column; the caller frees it, also after a failure */
} nn_table_plan;

arch_status nn_table_plan_make(const nn_sample *sample, const char *file, nn_header header,
                               const nn_expectation *expected, nn_table_plan *plan);

/* ---- Rows of totals ---- */

enum { NN_TOTALS_COLUMNS = 3 };

typedef struct {
    size_t columns[NN_TOTALS_COLUMNS];
    double sums[NN_TOTALS_COLUMNS], last[NN_TOTALS_COLUMNS];
    double subtotalled[NN_TOTALS_COLUMNS]; /* the sums at the last row of totals */
    size_t rows;
    size_t labelled; /* the first row of data that starts like one of totals, from 1; or 0 */
} nn_totals_watch;

void nn_totals_watch_init(nn_totals_watch *watch, const bool *numeric, size_t width);

/* Takes in the next row, and returns whether it is one of totals. */
bool nn_totals_watch_row(nn_totals_watch *watch, nn_totals wanted, const nn_fields *fields);

/* Whether the last row of data could be one of totals after all. */
bool nn_totals_watch_doubts(const nn_totals_watch *watch);

/* ---- The decimal mark ---- */

/* Starts as all zeros. Its owner frees `columns`. */
typedef struct {
    size_t *columns; /* those in which 1.234 could be thousands, while nothing shows otherwise */
    size_t count;
    bool told; /* the user knows how 1,234 is read */
} nn_decimal_watch;

/* Notes what a number, whose cell is filled in, shows of the mark. */
void nn_sample_note_number(nn_sample_row *row, size_t column, const char *text);

/* Sets the reader's mark. given and expected are 0 if there is none. Fails with ARCH_ENOMEM. */
arch_status nn_decimal_choose(nn_decimal_watch *watch, nn_reader *reader, const nn_sample *sample,
                              const nn_table_plan *plan, char given, char expected);

/* Fails for a row with a number in doubt. has_point says that its line has a point. */
arch_status nn_decimal_check(nn_decimal_watch *watch, nn_reader *reader, const nn_fields *fields,
                             bool has_point);

/* ---- The view: the sample, once its width and its columns of numbers are known ---- */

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
