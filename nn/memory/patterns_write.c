/* Writes patterns. Errors stay in the stream until the file is committed. */
#include "blas/file/file_impl.h"
#include "nn/memory/patterns.h"

enum { PLAIN_LINE = 70 }; /* the longest that PBM allows */

static void put_line(FILE *out, const uint64_t *pattern, size_t first, size_t count,
                     const char *separator)
{
    for (size_t i = 0; i < count; i++) {
        putc(nn_bits_get(pattern, first + i) ? '1' : '0', out);
        fputs(i + 1 < count ? separator : "\n", out);
    }
}

static void put_plain_image(FILE *out, const uint64_t *image, size_t bits, size_t width)
{
    fprintf(out, "P1\n%zu %zu\n", width, bits / width);
    for (size_t row = 0; row < bits; row += width)
        for (size_t x = 0; x < width; x += PLAIN_LINE)
            put_line(out, image, row + x, width - x < PLAIN_LINE ? width - x : PLAIN_LINE, "");
}

static void put_raw_image(FILE *out, const uint64_t *image, size_t bits, size_t width)
{
    fprintf(out, "P4\n%zu %zu\n", width, bits / width);
    for (size_t row = 0; row < bits; row += width) {
        for (size_t x = 0; x < width; x += 8) {
            int byte = 0;
            for (size_t i = 0; i < 8 && x + i < width; i++)
                byte |= nn_bits_get(image, row + x + i) ? 0x80 >> i : 0;
            putc(byte, out);
        }
    }
}

static void put_floats(FILE *out, const uint64_t *pattern, size_t bits)
{
    for (size_t i = 0; i < bits; i++)
        fwrite(&(float){nn_bits_get(pattern, i)}, sizeof(float), 1, out);
}

arch_status nn_bit_list_save(const nn_bit_list *patterns, const char *path,
                             nn_bit_list_format format)
{
    size_t bits = patterns->bits, width = patterns->width ? patterns->width : bits;
    if ((unsigned)format > NN_BITS_PLAIN_PBM)
        return ARCH_FAIL(ARCH_EINVAL, "there is no format of patterns numbered %d", (int)format);
    if (bits == 0 || bits % width)
        return ARCH_FAIL(ARCH_EINVAL, "cannot write patterns of %zu bits and width %zu", bits,
                         width);
    arch_outfile file;
    ARCH_TRY(arch_outfile_open(&file, path));

    if (format == NN_BITS_NPY) {
        char header[SPREAD_NPY_WRITTEN_HEADER];
        spread_npy_format(ARCH_FLOAT, 2, (size_t[]){patterns->count, bits}, header);
        arch_outfile_write(&file, header, sizeof header);
    }
    for (size_t k = 0; k < patterns->count; k++) {
        const uint64_t *pattern = nn_bit_list_at(patterns, k);
        if (format == NN_BITS_NPY)
            put_floats(file.stream, pattern, bits);
        else if (format == NN_BITS_PBM)
            put_raw_image(file.stream, pattern, bits, width);
        else if (format == NN_BITS_PLAIN_PBM)
            put_plain_image(file.stream, pattern, bits, width);
        else
            put_line(file.stream, pattern, 0, bits, format == NN_BITS_CSV ? "," : "");
    }
    return arch_outfile_commit(&file);
}
