#include "nn/read/reader_impl.h"

#include "nn/read/number_impl.h"
#include "nn/read/unicode_impl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* In the order of recognition. The last takes any text. */
static const nn_reader_ops *const formats[] = {&nn_npy_reader, &nn_idx_reader, &nn_libsvm_reader,
                                               &nn_fann_reader, &nn_table_reader};

/* What people may try, and what to tell them. */
static const struct {
    const char *magic, *verdict;
} foreign_formats[] = {
    {"PK\3\4", "a ZIP archive, such as .xlsx or .npz; unpack it, or save it as CSV or .npy"},
    {"\xD0\xCF\x11\xE0", "an Office document; save it as CSV"},
    {"\x80\2", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"\x80\3", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"\x80\4", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"\x80\5", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"PAR1\x15", "a Parquet file; save it as CSV or .npy"},
    {"\x89HDF", "an HDF5 file; save it as CSV or .npy"},
    {"BZh9", "packed with bzip2; unpack it, or pack it with gzip"},
    {"\xFD\x37zXZ", "packed with xz; unpack it, or pack it with gzip"},
    {"\x28\xB5\x2F\xFD", "packed with zstd; unpack it, or pack it with gzip"},
    {"\x1F\x8B", "packed with gzip twice; unpack it once"},
    {"{\"", "JSON; save it as CSV"},
    {"[{", "JSON; save it as CSV"},
    {"<!DOCTYPE", "a web page, as a failed download leaves"},
    {"<html", "a web page, as a failed download leaves"},
    {"%%MatrixMarket", "a Matrix Market file; save it as CSV or .npy"},
};

arch_status nn_reader_allocate(const nn_reader_ops *ops, nn_reader **reader)
{
    *reader = calloc(1, ops->size);
    if (!*reader)
        return NN_OUT_OF_MEMORY();
    (*reader)->ops = ops;
    return ARCH_OK;
}

arch_status nn_reader_shape(nn_reader *reader, size_t columns)
{
    if (columns == 0 || columns > NN_MAX_COLUMNS)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has %zu columns; it needs from 1 to %d",
                         nn_reader_file(reader, 0), columns, NN_MAX_COLUMNS);
    reader->columns = columns;
    reader->record.numbers = reader->numbers = calloc(columns, sizeof *reader->numbers);
    return reader->numbers ? ARCH_OK : NN_OUT_OF_MEMORY();
}

arch_status nn_reader_set_name(nn_reader *reader, size_t column, const char *name)
{
    if (!name || !*name)
        return ARCH_OK;
    if (!reader->names)
        reader->names = calloc(reader->columns, sizeof *reader->names);
    if (reader->names)
        reader->names[column] = strdup(name);
    return reader->names && reader->names[column] ? ARCH_OK : NN_OUT_OF_MEMORY();
}

static arch_status check_options(const nn_reader_options *options)
{
    if (options->decimal != 0 && options->decimal != '.' && options->decimal != ',')
        return ARCH_FAIL(ARCH_EINVAL, "--decimal must be '.' or ',', not '%c'", options->decimal);
    char separator[] = {options->separator, '\0'};
    if (*separator && (strpbrk(separator, "\"\r\n.+-0123456789") || *separator & 0x80))
        return ARCH_FAIL(ARCH_EINVAL, "--separator cannot be '%s'", nn_excerpt_of(separator).text);
    return ARCH_OK;
}

static arch_status keep_marks(nn_reader *reader, const char *const *marks)
{
    size_t count = 0;
    while (marks && marks[count])
        count++;
    reader->marks = calloc(count + 1, sizeof *reader->marks);
    reader->mark_numbers = calloc(count + 1, sizeof *reader->mark_numbers);
    if (!reader->marks || !reader->mark_numbers)
        return NN_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(marks[i]);
        bool legacy = false;
        reader->marks[i] = malloc(3 * size + 1);
        if (!reader->marks[i])
            return NN_OUT_OF_MEMORY();
        nn_unicode_tidy(marks[i], size, reader->marks[i], &legacy);
        double *number = &reader->mark_numbers[reader->mark_number_count];
        reader->mark_number_count += nn_number_read(reader->marks[i], '.', number) ||
                                     nn_number_read(reader->marks[i], ',', number);
    }
    return ARCH_OK;
}

static arch_status find_format(const char *name, const nn_reader_ops **ops)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *ops = formats[i];
        if (strcmp(name, formats[i]->name) == 0)
            return ARCH_OK;
    }
    return ARCH_FAIL(ARCH_EINVAL, "--format must be table, fann, libsvm, npy or idx, not '%s'",
                     nn_excerpt_of(name).text);
}

/* Sets *ops if the first bytes show a binary format. */
static arch_status recognise_bytes(nn_source *source, const nn_reader_ops **ops)
{
    unsigned char head[NN_HEAD_SIZE];
    size_t size;
    arch_status status = nn_source_read(source, head, sizeof head, &size);
    if (status != ARCH_OK)
        return status;
    if (size == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is empty", nn_source_name(source));
    for (size_t i = 0; !*ops && i < COUNT_OF(formats); i++)
        if (formats[i]->has_magic && formats[i]->has_magic(head, size))
            *ops = formats[i];
    if (*ops && (*ops)->has_magic && !(*ops)->has_magic(head, size))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is not in the format %s", nn_source_name(source),
                         (*ops)->name);
    /* Safetensors starts with the length of its JSON, in 64 bits. */
    if (!*ops && size >= 10 && memcmp(head + 4, "\0\0\0\0{\"", 6) == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is a safetensors file, such as a model, and not data",
                         nn_source_name(source));
    for (size_t i = 0; !*ops && i < COUNT_OF(foreign_formats); i++) {
        size_t length = strlen(foreign_formats[i].magic);
        if (size >= length && memcmp(head, foreign_formats[i].magic, length) == 0)
            return ARCH_FAIL(ARCH_EFORMAT, "%s is %s", nn_source_name(source),
                             foreign_formats[i].verdict);
    }
    return nn_source_rewind(source);
}

static arch_status recognise_lines(nn_lines *lines, const nn_reader_ops **ops)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!formats[i]->recognise)
            continue;
        bool recognised = false;
        arch_status status = formats[i]->recognise(lines, &recognised);
        if (status == ARCH_OK)
            status = nn_lines_rewind(lines);
        *ops = formats[i];
        if (status != ARCH_OK || recognised)
            return status;
    }
    *ops = &nn_table_reader;
    return ARCH_OK;
}

/* Makes a reader of the right class, which owns the source; if that fails, closes the source. */
static arch_status create(nn_source *source, const nn_reader_options *options, nn_reader **reader)
{
    const nn_reader_ops *ops = NULL;
    nn_lines lines = {0};
    arch_status status = check_options(options);
    if (status == ARCH_OK && options->format)
        status = find_format(options->format, &ops);
    if (status == ARCH_OK)
        status = recognise_bytes(source, &ops);
    if (status == ARCH_OK && !(ops && ops->has_magic))
        status = nn_lines_init(&lines, source, options->skip);
    if (!ops && (options->header || options->separator))
        ops = &nn_table_reader;
    if (status == ARCH_OK && !ops)
        status = recognise_lines(&lines, &ops);
    if (status == ARCH_OK)
        status = nn_reader_allocate(ops, reader);
    if (status != ARCH_OK) {
        nn_lines_release(&lines);
        nn_source_close(source);
        return status;
    }
    (*reader)->source = source;
    (*reader)->lines = lines;
    return ARCH_OK;
}

static arch_status open_source(nn_source *source, const nn_reader_options *options,
                               const nn_expectation *expected, nn_reader **out)
{
    static const nn_reader_options defaults;
    static const nn_expectation nothing;
    options = options ? options : &defaults;
    nn_reader *reader = NULL;
    arch_status status = create(source, options, &reader);
    if (status != ARCH_OK)
        return status;
    bool packed = nn_source_is_gzip(source);
    status = keep_marks(reader, options->missing);
    if (status == ARCH_OK)
        status = reader->ops->open(reader, options, expected ? expected : &nothing);
    if (status == ARCH_OK)
        status = nn_reader_restart(reader);
    if (status != ARCH_OK) {
        nn_reader_close(reader);
        return status;
    }
    if (reader->lines.encoding)
        nn_log_add(&reader->about, ", %s", reader->lines.encoding);
    if (packed)
        nn_log_add(&reader->about, ", gzip");
    *out = reader;
    return ARCH_OK;
}

static arch_status open_path(const char *path, const nn_reader_options *options,
                             const nn_expectation *expected, nn_reader **reader)
{
    *reader = NULL;
    if (!path)
        return ARCH_FAIL(ARCH_EINVAL, "no data file was named");
    nn_source *source;
    arch_status status = nn_source_open(path, &source);
    return status == ARCH_OK ? open_source(source, options, expected, reader) : status;
}

arch_status nn_reader_open(const char *path, const nn_reader_options *options, nn_reader **reader)
{
    return open_path(path, options, NULL, reader);
}

arch_status nn_reader_open_source(nn_source *source, const nn_reader_options *options,
                                  nn_reader **reader)
{
    *reader = NULL;
    return open_source(source, options, NULL, reader);
}

arch_status nn_reader_open_memory(const void *bytes, size_t size, const nn_reader_options *options,
                                  nn_reader **reader)
{
    *reader = NULL;
    nn_source *source;
    arch_status status = nn_source_open_memory(bytes, size, &source);
    return status == ARCH_OK ? nn_reader_open_source(source, options, reader) : status;
}

arch_status nn_reader_open_both(const char *path, const char *targets,
                                const nn_reader_options *options, const nn_expectation *expected,
                                nn_reader **reader)
{
    if (!targets)
        return open_path(path, options, expected, reader);
    *reader = NULL;
    if (path && strcmp(path, "-") == 0 && strcmp(targets, "-") == 0)
        return ARCH_FAIL(ARCH_EINVAL, "the data and --targets cannot both be standard input");

    /* The options describe the first file. The second follows them only as far as they must hold
     * for both, or where it is unclear itself. */
    nn_reader_options shared = {.decimal = options->decimal, .missing = options->missing};
    nn_expectation of_targets = {.header = options->header};
    if (expected) {
        of_targets.names = expected->names;
        of_targets.name_count = expected->name_count;
        of_targets.header = options->header ? options->header : expected->header;
    }
    nn_reader *first, *second;
    arch_status status = open_path(path, options, expected, &first);
    if (status != ARCH_OK)
        return status;
    of_targets.decimal = first->decimal;
    status = open_path(targets, &shared, &of_targets, &second);
    if (status == ARCH_OK)
        return nn_reader_pair(first, second, reader);
    nn_reader_close(first);
    return status;
}

void nn_reader_close(nn_reader *reader)
{
    if (!reader)
        return;
    if (reader->ops->release)
        reader->ops->release(reader);
    for (size_t i = 0; reader->names && i < reader->columns; i++)
        free(reader->names[i]);
    for (size_t i = 0; reader->marks && reader->marks[i]; i++)
        free(reader->marks[i]);
    free(reader->names);
    free(reader->marks);
    free(reader->mark_numbers);
    free(reader->truths);
    free(reader->numbers);
    nn_log_release(&reader->about);
    nn_log_release(&reader->remarks);
    nn_lines_release(&reader->lines);
    nn_source_close(reader->source);
    free(reader);
}

size_t nn_reader_columns(const nn_reader *reader)
{
    return reader->columns;
}

const char *nn_reader_name(const nn_reader *reader, size_t column)
{
    return reader->names && column < reader->columns ? reader->names[column] : NULL;
}

arch_status nn_reader_restart(nn_reader *reader)
{
    reader->row = 0;
    return reader->ops->start(reader);
}

arch_status nn_reader_count_truths(nn_reader *reader, const size_t *columns, size_t count)
{
    size_t *truths = realloc(reader->truths, count * sizeof *truths);
    if (!truths)
        return NN_OUT_OF_MEMORY();
    reader->truths = memcpy(truths, columns, count * sizeof *truths);
    reader->truth_count = count;
    return ARCH_OK;
}

static void count_truths(const nn_reader *reader, double *numbers, const char **words)
{
    for (size_t i = 0; words && i < reader->truth_count; i++) {
        size_t column = reader->truths[i];
        if (words[column] && nn_is_truth(words[column])) {
            numbers[column] = nn_equal_ignoring_case(words[column], "true");
            words[column] = NULL;
        }
    }
}

arch_status nn_reader_next(nn_reader *reader, const nn_record **record)
{
    *record = NULL;
    bool found = false;
    reader->row++;
    arch_status status = reader->ops->next(reader, &found);
    if (status != ARCH_OK || !found) {
        reader->row--;
        return status;
    }
    double *numbers = (double *)reader->record.numbers; /* constant for the caller only */
    for (size_t mark = 0; mark < reader->mark_number_count; mark++)
        for (size_t i = 0; i < reader->columns; i++)
            if (numbers[i] == reader->mark_numbers[mark])
                numbers[i] = NAN;
    count_truths(reader, numbers, (const char **)reader->record.words);
    *record = &reader->record;
    return ARCH_OK;
}

static const nn_reader *origin(const nn_reader *reader, size_t *column)
{
    return reader->ops->origin ? reader->ops->origin(reader, column) : reader;
}

/* The readers of the files behind a reader; the second is NULL if there is only one. */
static void find_parts(const nn_reader *reader, const nn_reader *parts[2])
{
    size_t first = 0, last = reader->columns - 1;
    parts[0] = origin(reader, &first);
    parts[1] = parts[0] == reader ? NULL : origin(reader, &last);
}

void nn_reader_read_once(nn_reader *reader)
{
    const nn_reader *parts[2];
    find_parts(reader, parts);
    for (int i = 0; i < 2 && parts[i]; i++)
        if (parts[i]->source)
            nn_source_read_once(parts[i]->source);
}

void nn_reader_describe(const nn_reader *reader, nn_log *log)
{
    const nn_reader *parts[2];
    find_parts(reader, parts);
    for (int i = 0; i < 2 && parts[i]; i++) {
        nn_log_add(log, "%s", i > 0 ? " and " : "");
        if (parts[i]->source)
            nn_log_add(log, "%s (", nn_source_name(parts[i]->source));
        nn_log_append(log, &parts[i]->about);
        nn_log_add(log, "%s", parts[i]->source ? ")" : "");
    }
}

void nn_reader_add_remarks(const nn_reader *reader, nn_log *log)
{
    const nn_reader *parts[2];
    find_parts(reader, parts);
    for (int i = 0; i < 2 && parts[i]; i++)
        nn_log_append(log, &parts[i]->remarks);
}

char *const *nn_reader_marks(const nn_reader *reader)
{
    size_t column = 0;
    return origin(reader, &column)->marks;
}

const char *nn_reader_file(const nn_reader *reader, size_t column)
{
    reader = origin(reader, &column);
    return reader->source ? nn_source_name(reader->source) : nn_log_text(&reader->about);
}

nn_place nn_column_title(size_t column, const char *name)
{
    nn_place title;
    if (name)
        snprintf(title.text, sizeof title.text, "column %zu (%s)", column + 1,
                 nn_excerpt_of(name).text);
    else
        snprintf(title.text, sizeof title.text, "column %zu", column + 1);
    return title;
}

nn_place nn_reader_place(const nn_reader *reader, size_t column)
{
    reader = origin(reader, &column);
    bool is_text = reader->lines.source != NULL;
    nn_place place;
    snprintf(place.text, sizeof place.text, "%.256s, %s %zu, %.100s", nn_reader_file(reader, 0),
             is_text ? "line" : "row", is_text ? reader->lines.number : reader->row,
             nn_column_title(column, nn_reader_name(reader, column)).text);
    return place;
}
