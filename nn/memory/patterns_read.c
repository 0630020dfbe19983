/* Recognises a file of patterns. Tables and arrays go through the readers of data files. */
#include "nn/memory/memory_impl.h"

enum { TOP_LINES = 10 }; /* among which a string of bits is looked for */

/* How a file writes a bit that is off. One that has both 0 and -1 does not hold bits. */
typedef struct {
    bool zero, minus_one;
} spelling;

static arch_status refuse_field(const nn_reader *reader, size_t column)
{
    nn_cell cell = nn_record_cell(&reader->record, column);
    nn_place place = nn_reader_place(reader, column);
    if (cell.text ? !*cell.text : isnan(cell.number))
        return ARCH_FAIL(ARCH_EFORMAT, "%s: a bit is missing", place.text);
    if (cell.text && nn_strings_match(cell.text))
        return ARCH_FAIL(ARCH_EFORMAT, "%s: " NN_STRING_ALONE, place.text);
    if (cell.text)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: '%s' is not a bit, which is 1, or else 0 or -1",
                         place.text, nn_excerpt_of(cell.text).text);
    return ARCH_FAIL(ARCH_EFORMAT, "%s: %g is not a bit, which is 1, or else 0 or -1", place.text,
                     cell.number);
}

/* The bits of a record are its last columns. */
static arch_status append_record(const nn_reader *reader, spelling *seen, nn_bit_list *patterns)
{
    size_t first = reader->columns - patterns->bits;
    ARCH_TRY(nn_bit_list_grow(patterns, 1));
    for (size_t column = first; column < reader->columns; column++) {
        nn_cell cell = nn_record_cell(&reader->record, column);
        double value = cell.word ? nn_truth_value(cell.word) : cell.number;
        seen->zero |= value == 0;
        seen->minus_one |= value == -1;
        if (value == 1)
            nn_bits_flip(nn_bit_list_at(patterns, patterns->count - 1), column - first);
        else if (value != 0 && value != -1)
            return refuse_field(reader, column);
        else if (seen->zero && seen->minus_one)
            return ARCH_FAIL(ARCH_EFORMAT, "%s: there are both 0 and -1, and a bit has two values",
                             nn_reader_place(reader, column).text);
    }
    return ARCH_OK;
}

/* pandas calls nameless columns 0, 1, 2 and so on, which cannot be bits. */
static bool numbers_the_columns(const nn_reader *reader)
{
    for (size_t column = 0; column < reader->columns; column++)
        if (reader->record.numbers[column] != (double)column)
            return false;
    return reader->columns > 2 && reader->ops == &nn_table_reader;
}

static arch_status require_length(const nn_reader *reader, size_t bits, nn_bit_list *patterns)
{
    if (patterns->bits && bits != patterns->bits)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: its patterns have %zu bits, and %zu are needed",
                         nn_reader_file(reader, 0), bits, patterns->bits);
    patterns->bits = bits;
    return ARCH_OK;
}

static arch_status append_rows(nn_reader *reader, nn_bit_list *patterns)
{
    /* pandas and R put the labels of rows first, under an empty name. */
    bool labelled = reader->columns > 1 && !nn_reader_name(reader, 0) && nn_reader_name(reader, 1);
    ARCH_TRY(require_length(reader, reader->columns - labelled, patterns));
    size_t before = patterns->count;
    for (spelling seen = {0};;) {
        const nn_record *record;
        ARCH_TRY(nn_reader_next(reader, &record));
        if (!record)
            break;
        if (patterns->count > before || !numbers_the_columns(reader))
            ARCH_TRY(append_record(reader, &seen, patterns));
    }
    if (patterns->count == before)
        return ARCH_FAIL(ARCH_EFORMAT, "%s holds no patterns", nn_reader_file(reader, 0));
    return ARCH_OK;
}

/* NumPy saves a single pattern as a column, both in text and in an array of one dimension. */
static arch_status append_column(nn_reader *reader, nn_bit_list *column, nn_bit_list *patterns)
{
    ARCH_TRY(append_rows(reader, column));
    ARCH_TRY(require_length(reader, column->count, patterns));
    ARCH_TRY(nn_bit_list_grow(patterns, 1));
    for (size_t i = 0; i < column->count; i++)
        if (column->words[i])
            nn_bits_flip(nn_bit_list_at(patterns, patterns->count - 1), i);
    return ARCH_OK;
}

/* Takes over the source. */
static arch_status read_rows(nn_source *source, const nn_reader_options *options,
                             nn_bit_list *patterns)
{
    nn_reader *reader;
    ARCH_TRY(nn_reader_open_source(source, options, NULL, &reader));
    nn_bit_list column = {0};
    arch_status status = reader->columns == 1 && patterns->bits != 1
                             ? append_column(reader, &column, patterns)
                             : append_rows(reader, patterns);
    nn_bit_list_release(&column);
    nn_reader_close(reader);
    return status;
}

typedef enum { ARRAY, TABLE, STRINGS, PLAIN_PBM, RAW_PBM } format;

static arch_status recognise_text(nn_lines *lines, format *found)
{
    *found = TABLE;
    for (int i = 0; i < TOP_LINES && *found == TABLE; i++) {
        ARCH_TRY(nn_lines_next_with_content(lines));
        if (!lines->text)
            break;
        if (i == 0 && nn_pbm_format(nn_skip_blanks(lines->text)) == '1')
            *found = PLAIN_PBM;
        else if (nn_strings_match(lines->text))
            *found = STRINGS;
    }
    return nn_lines_rewind(lines);
}

static arch_status recognise(nn_source *source, const nn_reader_options *options, nn_lines *lines,
                             format *found)
{
    char head[NN_HEAD_SIZE + 1] = "";
    size_t size;
    ARCH_TRY(nn_source_read(source, head, NN_HEAD_SIZE, &size));
    char netpbm = nn_pbm_format(head);
    if ((netpbm && netpbm != '1' && netpbm != '4') || strncmp(head, "\x89PNG", 4) == 0 ||
        strncmp(head, "GIF8", 4) == 0 || strncmp(head, "\xFF\xD8\xFF", 3) == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is an image, but not PBM; convert it to that",
                         nn_source_name(source));

    *found = netpbm == '4' ? RAW_PBM : ARRAY;
    bool binary = netpbm == '4' || nn_format_by_magic((unsigned char *)head, size);
    /* The readers of data files know best what to say of other files that are not text. */
    arch_status as_text = binary ? ARCH_EFORMAT : nn_lines_init(lines, source, options);
    if (as_text != ARCH_EFORMAT)
        ARCH_TRY(as_text == ARCH_OK ? recognise_text(lines, found) : as_text);
    if (*found != STRINGS && *found != PLAIN_PBM)
        nn_source_rewind(source);
    return ARCH_OK;
}

/* Sets *source to NULL if a reader has taken it over. */
static arch_status read_source(nn_source **source, nn_lines *lines, nn_reader_options options,
                               nn_bit_list *patterns)
{
    format found = ARRAY;
    if (!options.format || strcmp(options.format, "auto") == 0)
        ARCH_TRY(recognise(*source, &options, lines, &found));
    if (found == STRINGS)
        return nn_strings_read(lines, patterns);
    if (found == PLAIN_PBM || found == RAW_PBM)
        return nn_pbm_read(*source, found == PLAIN_PBM ? lines : NULL, patterns);
    /* Three bits in a row could pass for the counts that start a FANN file. */
    options.format = found == TABLE ? "table" : options.format;
    arch_status status = read_rows(*source, &options, patterns);
    *source = NULL;
    return status;
}

arch_status nn_bit_list_read(nn_bit_list *patterns, const char *path,
                             const nn_reader_options *options)
{
    nn_source *source;
    ARCH_TRY(nn_source_open(path, &source));
    nn_bit_list before = *patterns;
    nn_lines lines = {0};
    arch_status status =
        read_source(&source, &lines, options ? *options : (nn_reader_options){0}, patterns);
    nn_lines_release(&lines);
    nn_source_close(source);
    if (status == ARCH_OK)
        return ARCH_OK;
    if (!before.bits)
        nn_bit_list_release(patterns);
    patterns->count = before.count;
    patterns->width = before.width;
    return status;
}
