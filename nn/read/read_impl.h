/* Inside the readers. A text format splits its lines into fields, and reads each as a cell. */
#ifndef NN_READ_READ_IMPL_H
#define NN_READ_READ_IMPL_H

#include "nn/read/lines_impl.h"

/* ---- Cells ---- */

/* How cells are spelled. Starts as all zeros. */
typedef struct {
    char decimal; /* 0 accepts either, and prefers the point */

    /* The user's marks of a missing value, and each as a number or NaN. */
    char **marks;
    double *mark_numbers;
    size_t mark_count;
} nn_notation;

/* Adds tidied copies of a mark, or of a list that is NULL or ends in NULL. Fail with ARCH_ENOMEM.
 */
arch_status nn_notation_add_mark(nn_notation *notation, const char *mark);
arch_status nn_notation_add_marks(nn_notation *notation, const char *const *marks);
void nn_notation_release(nn_notation *notation);

/* Makes NaN of the numbers that are marks, such as -999. This is a step of its own because it also
 * applies to binary numbers. */
void nn_notation_blank_marks(const nn_notation *notation, double *numbers, size_t count);

/* A number, a word or a missing value, as in nn_record. A binary number has no text. */
typedef struct {
    double number;
    const char *word, *text;
} nn_cell;

/* Reads a text that nn_unicode_tidy has spelled. Unless doubtful is NULL, sets it for a number such
 * as 1,234, which the other decimal mark reads differently. */
nn_cell nn_cell_read(const nn_notation *notation, const char *text, bool *doubtful);

/* The same for a text that is known to be no number. */
nn_cell nn_cell_of_word(const nn_notation *notation, const char *text);

/* The texts that always mean a missing value, and the words in lower case, such as "none", that
 * mean it among numbers only. Both lists end in NULL. */
extern const char *const nn_usual_marks[], *const nn_number_marks[];
bool nn_is_missing_number(const char *word);

/* A shortcut for the many words of a large table: in both lists, the only first letter is N. */
static inline bool nn_may_be_mark(const char *text)
{
    return !nn_is_letter(*text) || (*text | 0x20) == 'n';
}

/* NA is a usual mark, but also a region, a country and more. It reads as missing, and the survey of
 * a column may find that it is a word there. Where it stood in quotes, its text is this array. */
extern const char nn_quoted_na[];

static inline bool nn_cell_is_na(nn_cell cell)
{
    return cell.text && cell.text[0] == 'N' && cell.text[1] == 'A' && cell.text[2] == '\0';
}

/* Whether a cell is missing in any column, and whether it is in a column of numbers. */
static inline bool nn_cell_is_missing(nn_cell cell)
{
    return !cell.word && isnan(cell.number);
}

static inline bool nn_cell_is_missing_number(nn_cell cell)
{
    return cell.word ? nn_may_be_mark(cell.word) && nn_is_missing_number(cell.word)
                     : isnan(cell.number);
}

static inline nn_cell nn_record_cell(const nn_record *record, size_t column)
{
    return record->words
               ? (nn_cell){record->numbers[column], record->words[column], record->texts[column]}
               : (nn_cell){.number = record->numbers[column]};
}

/* ---- Dates and times ---- */

enum { NN_DAY = 86400, NN_DATE_ORDERS = NN_DATES_YMD + 1 };

/* Seconds since 1970, for each order of day and month; NaN for an order that gives no date. That
 * for NN_DATES_AUTO is NaN unless the spelling shows its order, as 2024-01-31 and 31 Jan 2024 do.
 * A time with a zone becomes UTC. */
typedef struct {
    double seconds[NN_DATE_ORDERS];
    bool is_clock;          /* it is only a time of day, and counts from midnight */
    bool rarely_year_first; /* as in 01/02/03, but not in 01-02-03 */
} nn_date;

/* Whether a whole text is a date, a time of day or both. */
bool nn_date_read(const char *text, nn_date *date);

/* The seconds in that order or, if it gives none, in the only one that does. Otherwise NaN. */
double nn_date_seconds(const nn_date *date, nn_date_order order);

/* From 0 for Monday, for days since 1970. */
static inline double nn_weekday(double days)
{
    return floor(days) + 3 - 7 * floor((floor(days) + 3) / 7);
}

/* What the dates of a column show of their order. Starts as all zeros. */
typedef struct {
    size_t count; /* of the dates that need an order */
    bool ruled_out[NN_DATE_ORDERS];
    bool day_and_month_differ, year_first_is_likely;
} nn_order_clues;

void nn_order_clues_add(nn_order_clues *clues, const nn_date *date);

/* The order that they leave, or NN_DATES_AUTO if they leave several, or none: a conflict. */
nn_date_order nn_order_clues_verdict(const nn_order_clues *clues);
bool nn_order_clues_conflict(const nn_order_clues *clues);

/* ---- Fields ---- */

typedef struct {
    char separator; /* ' ' stands for any run of blanks */
    const nn_notation *notation;
    nn_quotes quotes;

    /* Which of a table's columns hold numbers, to tell stray quotes by; NULL if that is unknown. */
    const bool *numeric;
    size_t width;

    /* The last row, as in nn_record. */
    size_t count;
    double *numbers;
    const char **words, **texts;
    size_t doubtful; /* 1 + a field like 1,234, which the other decimal mark reads differently */

    size_t capacity;
    char *scratch;
    size_t scratch_capacity;
} nn_fields;

/* Splits the current line, overwriting it, and takes in more lines while a quote is open. */
arch_status nn_fields_split(nn_fields *fields, nn_lines *lines);
void nn_fields_release(nn_fields *fields);

/* For lines that a quote has joined: fails if they could as well be rows of their own. */
arch_status nn_refuse_stray_quotes(const nn_fields *fields, const nn_lines *lines);

/* The number of fields up to the last that is not empty. */
size_t nn_fields_filled(const nn_fields *fields);

/* ---- Readers ---- */

/* The reader class. A format is a subclass that embeds nn_reader first, and a row in format.c. */

/* What a stored schema knows about a file. It settles only what the content leaves open. */
typedef struct {
    const char *const *names; /* of its columns, as far as they have any */
    size_t name_count;
    size_t columns, inputs;  /* of the training file: all columns, and those used as inputs */
    size_t targets;          /* and those used as targets */
    bool only_targets_named; /* so that the names are theirs, in order */
    bool counts_from_zero;   /* its LIBSVM indices did */
    const bool *unseen;      /* NULL, or for each of its columns whether no row had that index */
    nn_header header;        /* what to assume if nothing tells */
    char decimal;            /* likewise */
} nn_expectation;

/* Where a field is, for messages: "a.csv, line 7, column 2 (age)". */
typedef struct {
    char text[400];
} nn_place;

/* What a format says that a column holds. Where it says nothing, the values decide. */
typedef enum {
    NN_DECLARED_NOTHING,
    NN_DECLARED_NUMBERS,
    NN_DECLARED_CATEGORIES,
    NN_DECLARED_DATES /* its numbers are seconds since 1970 */
} nn_declared;

enum { NN_HEAD_SIZE = 16 };

typedef struct {
    size_t size; /* of the subclass */

    /* A binary format knows its files by their first bytes, and a text format by its first lines.
     * Either is optional. */
    bool (*has_magic)(const unsigned char *head, size_t size);
    arch_status (*recognise)(nn_lines *lines, bool *recognised);
    bool is_unmistakable; /* no table looks like it, so the options for tables do not overrule it */

    /* Finds the shape and calls nn_reader_shape. */
    arch_status (*open)(nn_reader *reader, const nn_reader_options *options,
                        const nn_expectation *expected);
    /* Moves to the first record. */
    arch_status (*start)(nn_reader *reader);
    /* Fills reader->record, unless there is no more. */
    arch_status (*next)(nn_reader *reader, bool *found);
    /* Optional: the reader that a column really comes from, and its index there. */
    const nn_reader *(*origin)(const nn_reader *reader, size_t *column);
    void (*release)(nn_reader *reader); /* optional */
} nn_reader_ops;

struct nn_reader {
    const nn_reader_ops *ops;
    nn_source *source; /* NULL if it reads no file itself */
    nn_lines lines;    /* for a text format */

    size_t columns;
    size_t known_rows;     /* 0 if only reading them all tells */
    size_t most_rows;      /* that fit in memory; 0 if they need not */
    size_t targets;        /* the last so many columns are targets, by the format's own account */
    char **names;          /* NULL, or one for each column, which may be NULL */
    bool is_sparse;        /* it lists only the values that are not zero */
    bool is_image;         /* rows have several dimensions, so none of their elements is a target */
    nn_declared *declared; /* NULL, or one for each column */
    bool several_labels;   /* each target stands for a label, of which a row may have any number */
    bool counts_from_zero;
    bool *unseen; /* as in nn_expectation */
    nn_notation notation;
    nn_date_order date_order; /* as the options give it */

    nn_record record;
    double *numbers;
    const char **words, **texts; /* NULL without nn_reader_shape_texts */
    size_t row;                  /* records so far */
    size_t gap;                  /* the rows of empty cells just above the record */
    bool keeps_gaps; /* the caller gives those their place, so that they need no remark */

    size_t *truths; /* the columns in which true and false are numbers */
    size_t truth_count;

    nn_buffer about; /* such as "comma-separated, with a header" */
    nn_remarks remarks;
};

extern const nn_reader_ops nn_table_reader;

/* The binary format that these first bytes show, or NULL. */
const nn_reader_ops *nn_format_by_magic(const unsigned char *head, size_t size);

/* Finds the class for a source, and for a text format readies the lines. nn_lines_release follows,
 * also after a failure. */
arch_status nn_format_find(nn_source *source, const nn_reader_options *options, nn_lines *lines,
                           const nn_reader_ops **ops);

/* As nn_reader_open. With a path for targets, their columns follow those of the first file.
 * expected may be NULL. */
arch_status nn_reader_open_both(const char *path, const char *targets,
                                const nn_reader_options *options, const nn_expectation *expected,
                                nn_reader **reader);

/* As nn_reader_open, from a source at its start, which the reader owns, also if it fails. */
arch_status nn_reader_open_source(nn_source *source, const nn_reader_options *options,
                                  const nn_expectation *expected, nn_reader **reader);

/* Reads an array of floats or doubles, stored by rows, which must outlive the reader. */
arch_status nn_reader_open_array(const char *name, const void *array, arch_type type, size_t rows,
                                 size_t columns, nn_reader **reader);

/* Joins two readers side by side, and owns them from now on, also if it fails. */
arch_status nn_reader_pair(nn_reader *inputs, nn_reader *targets, nn_reader **reader);

/* Goes back to the first record. */
arch_status nn_reader_restart(nn_reader *reader);

/* From now on, reads true and false as 1 and 0 in these columns. Fails with ARCH_ENOMEM. */
arch_status nn_reader_count_truths(nn_reader *reader, const size_t *columns, size_t count);

/* Promises that there will be no restart, so that a pipe need not be copied. */
void nn_reader_read_once(nn_reader *reader);

nn_declared nn_reader_declared(const nn_reader *reader, size_t column);

/* Whether all of its input is there, so that reading ahead waits for nobody. */
bool nn_reader_is_finite(const nn_reader *reader);

/* That of its first file. */
const nn_notation *nn_reader_notation(const nn_reader *reader);

/* Whether the user has named a text as a mark of a missing value. */
bool nn_reader_has_mark(const nn_reader *reader, const char *text);

/* The name of the file that a column comes from. */
const char *nn_reader_file(const nn_reader *reader, size_t column);

/* The place of a field in the current record, and only its line, which is 0 in a binary file. */
size_t nn_reader_line(const nn_reader *reader, size_t column);
nn_place nn_reader_place(const nn_reader *reader, size_t column);

/* "column 2 (age)". */
nn_place nn_column_title(size_t column, const char *name);

/* Append what the files are ("a.csv (comma-separated)"), and what was noticed in reading them. */
void nn_reader_describe(const nn_reader *reader, nn_buffer *text);
void nn_reader_add_remarks(const nn_reader *reader, nn_remarks *remarks);

/* For subclasses. */
arch_status nn_reader_allocate(const nn_reader_ops *ops, nn_reader **reader);
arch_status nn_reader_close_on_failure(arch_status status, nn_reader **reader);
arch_status nn_reader_shape(nn_reader *reader, size_t columns);
arch_status nn_reader_shape_texts(nn_reader *reader); /* then, if its records have texts */
arch_status nn_reader_set_name(nn_reader *reader, size_t column, const char *name);
arch_status nn_reader_declare(nn_reader *reader, size_t column, nn_declared type);

#endif
