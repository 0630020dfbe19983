/* Telling the format of a file by its content. */
#include "nn/base/text_impl.h"
#include "nn/read/read_impl.h"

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

static arch_status find_format(const char *name, const nn_reader_ops **ops)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *ops = formats[i];
        if (strcmp(name, formats[i]->name) == 0)
            return ARCH_OK;
    }
    return ARCH_FAIL(ARCH_EINVAL, "the format must be table, fann, libsvm, npy or idx, not '%s'",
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
    nn_source_rewind(source);
    return ARCH_OK;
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

arch_status nn_format_find(nn_source *source, const nn_reader_options *options, nn_lines *lines,
                           const nn_reader_ops **ops)
{
    *ops = NULL;
    arch_status status = options->format ? find_format(options->format, ops) : ARCH_OK;
    if (status == ARCH_OK)
        status = recognise_bytes(source, ops);
    if (status == ARCH_OK && !(*ops && (*ops)->has_magic))
        status = nn_lines_init(lines, source, options->skip);
    if (!*ops && (options->header || options->separator))
        *ops = &nn_table_reader;
    return status == ARCH_OK && !*ops ? recognise_lines(lines, ops) : status;
}
