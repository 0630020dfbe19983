/* The reader class. A format is a subclass that embeds nn_reader first, and a row in format.c. */
#ifndef NN_READ_READER_IMPL_H
#define NN_READ_READER_IMPL_H

#include "nn/read/lines_impl.h"
#include "nn/read/log_impl.h"
#include "nn/read/reader.h"

/* What a stored schema knows about a file. It settles only what the content leaves open. */
typedef struct {
    const char *const *names; /* of its columns, as far as they have any */
    size_t name_count;
    size_t columns, inputs; /* of the training file: all columns, and those used as inputs */
    bool counts_from_zero;  /* its LIBSVM indices did */
    nn_header header;       /* what to assume if nothing tells */
    char decimal;           /* likewise */
} nn_expectation;

/* Where a field is, for messages: "a.csv, line 7, column 2 (age)". */
typedef struct {
    char text[400];
} nn_place;

enum { NN_HEAD_SIZE = 16 };

typedef struct {
    const char *name; /* as --format spells it */
    size_t size;      /* of the subclass */

    /* A binary format knows its files by their first bytes, and a text format by its first lines.
     * Either is optional. */
    bool (*has_magic)(const unsigned char *head, size_t size);
    arch_status (*recognise)(nn_lines *lines, bool *recognised);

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
    size_t known_rows; /* 0 if only reading them all tells */
    size_t most_rows;  /* that fit in memory; 0 if they need not */
    size_t targets;    /* the last so many columns are targets, by the format's own account */
    char **names;      /* NULL, or one for each column, which may be NULL */
    bool is_image;     /* rows have several dimensions, so none of their elements is a target */
    bool counts_from_zero;
    char decimal; /* of a table, if it is known */

    nn_record record;
    double *numbers;
    size_t row; /* records so far */

    char **marks;         /* the user's, for a missing value; ends in NULL */
    double *mark_numbers; /* those among them that are numbers */
    size_t mark_number_count;

    size_t *truths; /* the columns in which true and false are numbers */
    size_t truth_count;

    nn_log about;   /* such as "comma-separated, with a header" */
    nn_log remarks; /* lines for the user */
};

extern const nn_reader_ops nn_table_reader, nn_fann_reader, nn_libsvm_reader, nn_idx_reader,
    nn_npy_reader;

/* A field's word, or its text as it was written. Either is NULL if there is none. */
static inline const char *nn_record_word(const nn_record *record, size_t column)
{
    return record->words ? record->words[column] : NULL;
}

static inline const char *nn_record_text(const nn_record *record, size_t column)
{
    return record->texts ? record->texts[column] : NULL;
}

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
                                  nn_reader **reader);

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

/* The user's marks of a missing value, tidied as fields are: NULL, or a list that ends in NULL. */
char *const *nn_reader_marks(const nn_reader *reader);

/* The name of the file that a column comes from. */
const char *nn_reader_file(const nn_reader *reader, size_t column);

/* The place of a field in the current record. */
nn_place nn_reader_place(const nn_reader *reader, size_t column);

/* "column 2 (age)". */
nn_place nn_column_title(size_t column, const char *name);

/* Append what the files are ("a.csv (comma-separated)"), and what was noticed in reading them. */
void nn_reader_describe(const nn_reader *reader, nn_log *log);
void nn_reader_add_remarks(const nn_reader *reader, nn_log *log);

/* For subclasses. */
arch_status nn_reader_allocate(const nn_reader_ops *ops, nn_reader **reader);
arch_status nn_reader_shape(nn_reader *reader, size_t columns);
arch_status nn_reader_set_name(nn_reader *reader, size_t column, const char *name);

#endif
