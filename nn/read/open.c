/* The ways to open a reader. */
#include "nn/base/text_impl.h"
#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

static arch_status check_options(const nn_reader_options *options)
{
    if (options->decimal != 0 && options->decimal != '.' && options->decimal != ',')
        return ARCH_FAIL(ARCH_EINVAL, "the decimal mark must be '.' or ',', not '%c'",
                         options->decimal);
    char separator[] = {options->separator, '\0'};
    if (*separator && (strpbrk(separator, "\"\r\n.+-0123456789") || *separator & 0x80))
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_SEPARATOR),
                       "fields cannot be separated by '%s'", nn_excerpt_of(separator).text);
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

/* Makes a reader of the right class, which owns the source; if that fails, closes the source. */
static arch_status create(nn_source *source, const nn_reader_options *options, nn_reader **reader)
{
    const nn_reader_ops *ops = NULL;
    nn_lines lines = {0};
    arch_status status = check_options(options);
    if (status == ARCH_OK)
        status = nn_format_find(source, options, &lines, &ops);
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
        nn_buffer_add(&reader->about, ", %s", reader->lines.encoding);
    if (nn_source_is_gzip(source))
        nn_buffer_add(&reader->about, ", gzip");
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
        return ARCH_FAIL(ARCH_EINVAL, "the data and its targets cannot both be standard input");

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
