/* Inside the readers. Bytes come from a source, which may unpack them. A text format decodes them,
 * takes them as lines and splits those into fields, each of which is read as a cell. */
#ifndef NN_READ_READ_IMPL_H
#define NN_READ_READ_IMPL_H

#include "nn/base/base_impl.h"
#include "nn/base/text_impl.h"
#include "nn/read/reader.h"

#include <iconv.h>

/* ---- Source ---- */

/* A source is the bytes of a file, a pipe or a block of memory, unpacked if they are packed. */

typedef struct nn_source nn_source;

/* The path "-" is standard input. */
arch_status nn_source_open(const char *path, nn_source **source);
arch_status nn_source_open_memory(const void *bytes, size_t size, nn_source **source);
void nn_source_close(nn_source *source);

/* What messages call it. */
const char *nn_source_name(const nn_source *source);

/* What it is packed with, such as "gzip"; NULL for plain bytes. */
const char *nn_source_container(const nn_source *source);

/* The most bytes that it can yield: exact for a plain file, UINT64_MAX for a long pipe. */
uint64_t nn_source_bound(const nn_source *source);

/* Whether it is a file, or a pipe that has ended. */
bool nn_source_is_finite(const nn_source *source);

/* Reads size bytes, or fewer at the end. A live source may yield fewer before that. */
arch_status nn_source_read(nn_source *source, void *bytes, size_t size, size_t *got);

/* Goes back to the start. For that a long pipe is copied to a temporary file, unless
 * nn_source_read_once has promised that there will be no going back. */
void nn_source_rewind(nn_source *source);
void nn_source_read_once(nn_source *source);

/* Tells the size that a header declares, and goes back to the start. With any_order, so many bytes
 * are fetched now, which makes the bound exact if there are fewer and allows nn_source_seek. */
arch_status nn_source_expect(nn_source *source, uint64_t size, bool any_order);
void nn_source_seek(nn_source *source, uint64_t offset);

/* A live source is a pipe whose writer may wait for an answer before it goes on. While a reader is
 * opened on it, it seems to end where the writer has paused; afterwards, reads yield what has come.
 * A file, a packed or binary source, or a pipe that does not pause is read as usual. */

typedef arch_status nn_wait_hook(void *arg);

arch_status nn_source_open_live(const char *path, nn_source **source);

/* Adds a holder, who will close it too. */
nn_source *nn_source_share(nn_source *source);

/* Waits for more bytes than it has shown so far, and goes back to the start. */
arch_status nn_source_await(nn_source *source);

/* Whether the last reads have met a pause, and not the real end. */
bool nn_source_met_pause(const nn_source *source);

/* Lets reads go past the pause. With a hook, they yield what has come, and call it before they wait
 * for more. Without one, the source is live no longer. */
void nn_source_follow(nn_source *source, nn_wait_hook *hook, void *arg);

/* ---- Unpacking ---- */

/* Unpacking gzip, bzip2, xz, zstd or a zip of one file, with a watch for bombs. */

typedef struct nn_unpacker nn_unpacker;

/* The name of the container that these first bytes show, or NULL. */
const char *nn_container_name(const unsigned char *head, size_t size);

/* Leaves NULL if the first bytes of the store, which must outlive it, show no container.
 * nn_unpacker_close follows, also after a failure. */
arch_status nn_unpacker_open(nn_store *store, const unsigned char *head, size_t size,
                             nn_unpacker **out);
void nn_unpacker_close(nn_unpacker *self);

const char *nn_unpacker_container(const nn_unpacker *self);

/* The most bytes that it can yield; UINT64_MAX if nothing tells. */
uint64_t nn_unpacker_bound(const nn_unpacker *self);

/* Says that the first size bytes are no bomb, however tightly they are packed. */
void nn_unpacker_trust(nn_unpacker *self, uint64_t size);

/* Takes an nn_unpacker. */
nn_feed nn_unpacker_read;

void nn_unpacker_rewind(nn_unpacker *self);

/* ---- Decoding ---- */

/* The bytes of a source as UTF-8. */
typedef struct {
    nn_excerpt name; /* of their encoding */
    bool is_utf8;

    nn_source *source;
    unsigned mark_size; /* of the byte-order mark */
    iconv_t converter;
    char *raw;
    size_t waiting; /* bytes there that have been read, but are not yet text */
    bool has_converter, ended, was_full;
    bool misfit;              /* the first of the waiting bytes is not of the encoding */
    uint64_t offset, checked; /* in UTF-8: the bytes yielded, and the most that ever were */
} nn_decoder;

/* The encoding is the one that a byte-order mark declares, or else the one named, or else UTF-8.
 * Refuses a source that does not hold text. nn_decoder_release follows, also after a failure. */
arch_status nn_decoder_init(nn_decoder *decoder, nn_source *source, const char *encoding);
void nn_decoder_release(nn_decoder *decoder);

/* Goes to the start of the text, as the first read needs. */
arch_status nn_decoder_rewind(nn_decoder *decoder);

/* Yields some text, or none at the end. All that precedes a fault is yielded before a call fails,
 * so that the caller can tell which line it is in. */
arch_status nn_decoder_read(nn_decoder *decoder, size_t line, char *text, size_t room,
                            size_t *size);

/* ---- Lines ---- */

/* The lines of a source in UTF-8, whatever their ends. */

typedef struct {
    /* The current line, which ends in a NUL and which the caller may overwrite; NULL at the end. */
    char *text;
    size_t size;
    size_t number; /* from 1 */

    nn_source *source;
    nn_decoder decoder;
    size_t skip;
    char *buffer;
    size_t capacity, next, filled;
    size_t last_number; /* of the lines that nn_lines_extend has joined */
    bool after_cr, drained;
} nn_lines;

/* Prepares to read the source in the options' encoding, below the lines that they skip. Refuses one
 * that does not hold text. nn_lines_release follows, also after a failure. */
arch_status nn_lines_init(nn_lines *lines, nn_source *source, const nn_reader_options *options);
void nn_lines_release(nn_lines *lines);

arch_status nn_lines_rewind(nn_lines *lines);
arch_status nn_lines_next(nn_lines *lines);

/* The same when no line after number `used` has held data. Refuses an absurd run of those. */
arch_status nn_lines_next_since(nn_lines *lines, size_t used);

/* Appends a line feed and the next line to the current one, which may move. The text is NULL at the
 * end, or once absurdly many lines have been joined. */
arch_status nn_lines_extend(nn_lines *lines);

/* As nn_lines_next, past blank lines and comments that start with '#'. */
arch_status nn_lines_next_with_content(nn_lines *lines);

static inline bool nn_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char *nn_skip_blanks(char *text)
{
    while (nn_is_blank(*text))
        text++;
    return text;
}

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

/* NA is a usual mark, but also a region, a country and more. It reads as missing, and the survey of
 * a column may find that it is a word there. Where it stood in quotes, its text is this array. */
extern const char nn_quoted_na[];

static inline bool nn_cell_is_na(nn_cell cell)
{
    return cell.text && strcmp(cell.text, "NA") == 0;
}

/* Whether a cell is missing in any column, and whether it is in a column of numbers. */
static inline bool nn_cell_is_missing(nn_cell cell)
{
    return !cell.word && isnan(cell.number);
}

static inline bool nn_cell_is_missing_number(nn_cell cell)
{
    return cell.word ? nn_is_missing_number(cell.word) : isnan(cell.number);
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
typedef enum { NN_DECLARED_NOTHING, NN_DECLARED_NUMBERS, NN_DECLARED_CATEGORIES } nn_declared;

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
    bool is_image;         /* rows have several dimensions, so none of their elements is a target */
    nn_declared *declared; /* NULL, or one for each column */
    bool several_labels;   /* each target stands for a label, of which a row may have any number */
    bool counts_from_zero;
    bool *unseen; /* as in nn_expectation */
    nn_notation notation;
    nn_date_order date_order; /* as the options give it */

    nn_record record;
    double *numbers;
    size_t row;      /* records so far */
    size_t gap;      /* the rows of empty cells just above the record */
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
arch_status nn_reader_set_name(nn_reader *reader, size_t column, const char *name);
arch_status nn_reader_declare(nn_reader *reader, size_t column, nn_declared type);

#endif
