/* Telling the format of a file by its content. */
#include "nn/read/formats/formats_impl.h"

#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A row for each format, whose file defines nn_NAME_reader. They are tried in this order, and the
 * last takes any text. */
#define FORMATS(ROW) \
    ROW(npy)         \
    ROW(idx)         \
    ROW(arff)        \
    ROW(proben1)     \
    ROW(libsvm)      \
    ROW(fann)        \
    ROW(table)

#define DECLARE(name) extern const nn_reader_ops nn_##name##_reader;
#define ADDRESS(name) &nn_##name##_reader,
#define SPELL(name) #name,

FORMATS(DECLARE)
static const nn_reader_ops *const formats[] = {FORMATS(ADDRESS)};
const char *const nn_reader_formats[] = {"auto", FORMATS(SPELL) NULL};

/* What people may try, and what to tell them. */
static const struct {
    const char *magic, *description;
} foreign_formats[] = {
    {"\xD0\xCF\x11\xE0", "an Office document; save it as CSV"},
    {"\x80\2", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"\x80\3", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"\x80\4", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"\x80\5", "a Python pickle, which could run code; save it as CSV or .npy"},
    {"PAR1\x15", "a Parquet file; save it as CSV or .npy"},
    {"\x89HDF", "an HDF5 file; save it as CSV or .npy"},
    {"{\"", "JSON or JSON lines; save it as CSV"},
    {"[{", "JSON or JSON lines; save it as CSV"},
    {"[[", "JSON or JSON lines; save it as CSV"},
    {"<?xml", "XML; save it as CSV"},
    {"<!DOCTYPE", "a web page, as a failed download leaves"},
    {"<html", "a web page, as a failed download leaves"},
    {"%%MatrixMarket", "a Matrix Market file; save it as CSV or .npy"},
};

/* Leaves NULL for "auto". */
static arch_status find_by_name(const char *name, const nn_reader_ops **ops)
{
    int index = nn_name_find(nn_reader_formats, name);
    *ops = index > 0 ? formats[index - 1] : NULL;
    if (index >= 0)
        return ARCH_OK;
    char list[256] = "";
    for (size_t i = 0, used = 0; i < COUNT_OF(formats); i++, used = strlen(list))
        snprintf(list + used, sizeof list - used, ", %s", nn_reader_formats[i + 1]);
    return ARCH_FAIL(ARCH_EINVAL, "there is no format '%s'; there are %s", nn_excerpt_of(name).text,
                     list + 2);
}

const nn_reader_ops *nn_format_by_magic(const unsigned char *head, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->has_magic && formats[i]->has_magic(head, size))
            return formats[i];
    return NULL;
}

static arch_status refuse_foreign(const char *file, const unsigned char *head, size_t size)
{
    if (nn_container_name(head, size))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is packed twice, with %s inside; unpack it once", file,
                         nn_container_name(head, size));
    /* Safetensors starts with the length of its JSON, in 64 bits. */
    if (size >= 10 && memcmp(head + 4, "\0\0\0\0{\"", 6) == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is a safetensors file, such as a model, and not data",
                         file);
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++) {
        size_t length = strlen(foreign_formats[i].magic);
        if (size >= length && memcmp(head, foreign_formats[i].magic, length) == 0)
            return ARCH_FAIL(ARCH_EFORMAT, "%s is %s", file, foreign_formats[i].description);
    }
    return ARCH_OK;
}

/* is_described: the options describe a table, which settles any doubt. */
static arch_status find_by_lines(nn_lines *lines, bool is_described, const nn_reader_ops **ops)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *ops = formats[i];
        if (!formats[i]->recognise || (is_described && !formats[i]->is_unmistakable))
            continue;
        bool recognised = false;
        ARCH_TRY(formats[i]->recognise(lines, &recognised));
        ARCH_TRY(nn_lines_rewind(lines));
        if (recognised)
            return ARCH_OK;
    }
    ARCH_TRY(nn_refuse_foreign_text(lines, is_described));
    return nn_lines_rewind(lines);
}

arch_status nn_format_find(nn_source *source, const nn_reader_options *options, nn_lines *lines,
                           const nn_reader_ops **ops)
{
    const char *file = nn_source_name(source);
    unsigned char head[NN_HEAD_SIZE];
    size_t size;
    ARCH_TRY(find_by_name(options->format ? options->format : "auto", ops));
    ARCH_TRY(nn_source_read(source, head, sizeof head, &size));
    nn_source_rewind(source);
    if (size == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is empty", file);

    if (!*ops)
        *ops = nn_format_by_magic(head, size);
    if (*ops && (*ops)->has_magic)
        nn_source_follow(source, NULL, NULL); /* only text is read up to a pause */
    if (!*ops)
        ARCH_TRY(refuse_foreign(file, head, size));
    else if ((*ops)->has_magic)
        return (*ops)->has_magic(head, size)
                   ? ARCH_OK
                   : ARCH_FAIL(ARCH_EFORMAT, "%s is not in the format %s", file, options->format);

    ARCH_TRY(nn_lines_init(lines, source, options));
    return *ops ? ARCH_OK : find_by_lines(lines, options->header || options->separator, ops);
}
