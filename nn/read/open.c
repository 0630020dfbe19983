/* The ways to open a reader. */
#include "nn/read/read_impl.h"

#include <stdlib.h>
#include <string.h>

static arch_status check_options(const nn_reader_options *options)
{
    if (options->decimal != 0 && options->decimal != '.' && options->decimal != ',')
        return ARCH_FAIL(ARCH_EINVAL, "the decimal mark must be '.' or ',', not '%c'",
                         options->decimal);
    if ((unsigned)options->first_index > NN_FIRST_INDEX_ONE)
        return ARCH_FAIL(ARCH_EINVAL, "there is no nn_first_index %d", (int)options->first_index);
    if ((unsigned)options->quotes > NN_QUOTES_NO || (unsigned)options->totals > NN_TOTALS_KEEP)
        return ARCH_FAIL(ARCH_EINVAL, "there is no choice %d of quotes, or none %d of totals",
                         (int)options->quotes, (int)options->totals);
    if ((unsigned)options->dates >= NN_DATE_ORDERS)
        return ARCH_FAIL(ARCH_EINVAL, "there is no order of dates %d", (int)options->dates);
    char separator[] = {options->separator, '\0'};
    if (*separator && (strpbrk(separator, "\"\r\n.+-0123456789") || *separator & 0x80))
        return NN_FAIL(ARCH_EINVAL, NN_REMEDY(NN_REMEDY_SEPARATOR),
                       "fields cannot be separated by '%s'", nn_excerpt_of(separator).text);
    return ARCH_OK;
}

/* Readies a reader that has its class, its source and its lines. */
static arch_status prepare(nn_reader *reader, const nn_reader_options *options,
                           const nn_expectation *expected)
{
    static const nn_expectation nothing;
    reader->date_order = options->dates;
    ARCH_TRY(nn_notation_add_marks(&reader->notation, options->missing));
    ARCH_TRY(reader->ops->open(reader, options, expected ? expected : &nothing));
    if (reader->lines.source && !reader->lines.decoder.is_utf8)
        nn_buffer_add(&reader->about, ", %s", reader->lines.decoder.name.text);
    if (nn_source_container(reader->source))
        nn_buffer_add(&reader->about, ", %s", nn_source_container(reader->source));
    return nn_reader_restart(reader);
}

static arch_status allocate_for(nn_source *source, const nn_reader_options *options,
                                nn_lines *lines, nn_reader **reader)
{
    const nn_reader_ops *ops;
    ARCH_TRY(check_options(options));
    ARCH_TRY(nn_format_find(source, options, lines, &ops));
    return nn_reader_allocate(ops, reader);
}

arch_status nn_reader_open_source(nn_source *source, const nn_reader_options *options,
                                  const nn_expectation *expected, nn_reader **reader)
{
    static const nn_reader_options defaults;
    options = options ? options : &defaults;
    *reader = NULL;
    nn_lines lines = {0};
    arch_status status = allocate_for(source, options, &lines, reader);
    if (!*reader) {
        nn_lines_release(&lines);
        nn_source_close(source);
        return status;
    }
    (*reader)->source = source;
    (*reader)->lines = lines;
    return nn_reader_close_on_failure(prepare(*reader, options, expected), reader);
}

static arch_status open_path(const char *path, const nn_reader_options *options,
                             const nn_expectation *expected, nn_reader **reader)
{
    *reader = NULL;
    if (!path)
        return ARCH_FAIL(ARCH_EINVAL, "no data file was named");
    nn_source *source;
    ARCH_TRY(nn_source_open(path, &source));
    return nn_reader_open_source(source, options, expected, reader);
}

arch_status nn_reader_open(const char *path, const nn_reader_options *options, nn_reader **reader)
{
    return open_path(path, options, NULL, reader);
}

arch_status nn_reader_open_memory(const void *bytes, size_t size, const nn_reader_options *options,
                                  nn_reader **reader)
{
    *reader = NULL;
    nn_source *source;
    ARCH_TRY(nn_source_open_memory(bytes, size, &source));
    return nn_reader_open_source(source, options, NULL, reader);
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

    /* The options describe the first file. The second shares those that say how it was saved, and
     * takes the option `header` only where its own content leaves a doubt. */
    nn_reader_options shared = {.decimal = options->decimal,
                                .missing = options->missing,
                                .encoding = options->encoding,
                                .quotes = options->quotes,
                                .totals = options->totals};
    nn_expectation of_targets = {.header = options->header};
    if (expected) {
        of_targets.names = expected->names;
        of_targets.name_count = expected->name_count;
        of_targets.header = options->header ? options->header : expected->header;
    }
    nn_reader *first, *second;
    ARCH_TRY(open_path(path, options, expected, &first));
    of_targets.decimal = first->notation.decimal;
    arch_status status = open_path(targets, &shared, &of_targets, &second);
    if (status == ARCH_OK)
        return nn_reader_pair(first, second, reader);
    nn_reader_close(first);
    return status;
}
