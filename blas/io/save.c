
#include <string.h>
#include <strings.h>

#include "blas/io/io_impl.h"

/* Node 0's state. */
typedef struct {
    arch_outfile file;
    double values[SPREAD_CHUNK];
} writer;

static void discard_writer(void *memory)
{
    arch_outfile_discard(&((writer *)memory)->file);
}

/* Both formats leave errors to the commit, and stop early once there is one. */

static void write_npy(writer *out, const spread_matrix *a)
{
    size_t shape[] = {SPREAD_SHAPE(a)};
    char header[SPREAD_NPY_WRITTEN_HEADER];
    spread_npy_format(a->type, a->storage->is_vector && shape[1] == 1 ? 1 : 2, shape, header);
    arch_outfile_write(&out->file, header, sizeof header);
    for (size_t done = 0, count; done < shape[0] * shape[1] && !out->file.error; done += count) {
        spread_patch chunk = spread_chunk_at(shape[0], shape[1], done);
        count = chunk.rows.count * chunk.columns.count;
        spread_patch_get(a, chunk, out->values, chunk.columns.count, NULL);
        arch_outfile_write(&out->file, out->values, count * a->element_size);
    }
}

/* The format's arrays run down the columns. */
static void write_market(writer *out, const spread_matrix *a)
{
    size_t rows = spread_rows(a), columns = spread_columns(a);
    int digits = spread_element_of(a->type)->decimal_digits;
    FILE *stream = out->file.stream;
    fprintf(stream, "%%%%MatrixMarket matrix array real general\n%zu %zu\n", rows, columns);
    for (size_t done = 0, count; rows > 0 && done < rows * columns && !ferror(stream);
         done += count) {
        spread_patch chunk = spread_chunk_at(columns, rows, done);
        size_t height = chunk.columns.count, width = chunk.rows.count;
        count = height * width;
        spread_patch_get(a, (spread_patch){chunk.columns, chunk.rows}, out->values, width, NULL);
        locale_t locale = spread_locale_enter();
        for (size_t j = 0; j < width; j++)
            for (size_t i = 0; i < height; i++)
                fprintf(stream, "%.*g\n", digits, spread_load(a->type, out->values, i * width + j));
        spread_locale_leave(locale);
    }
}

static bool is_among(const char *ending, const char *const *endings)
{
    while (*endings && strcasecmp(ending, *endings) != 0)
        endings++;
    return *endings != NULL;
}

static arch_status choose_by_name(const char *path, spread_format *format)
{
    static const char *const market[] = {".mtx", ".mm", NULL};
    static const char *const foreign[] = {
        ".arrow", ".bz2", ".csv",     ".feather", ".gz", ".h5",          ".hdf5", ".json", ".mat",
        ".nc",    ".npz", ".parquet", ".pkl",     ".pt", ".safetensors", ".tsv",  ".txt",  ".xls",
        ".xlsx",  ".xz",  ".zip",     ".zst",     NULL};
    const char *ending = strrchr(path, '.');
    if (ending && is_among(ending, foreign))
        return ARCH_FAIL(ARCH_EINVAL,
                         "cannot write %s: a matrix is saved as .npy or .mtx, and not as %s", path,
                         ending);
    *format = ending && is_among(ending, market) ? SPREAD_FORMAT_MATRIX_MARKET : SPREAD_FORMAT_NPY;
    return ARCH_OK;
}

static arch_status write_file(const spread_matrix *a, const char *path, spread_format format)
{
    if (format == SPREAD_FORMAT_BY_NAME)
        ARCH_TRY(choose_by_name(path, &format));
    writer *out = arch_alloc(a->node, 1, sizeof *out);
    if (!out)
        return ARCH_ENOMEM;
    arch_on_free(out, discard_writer);
    arch_status status = arch_outfile_open(&out->file, path);
    if (status == ARCH_OK) {
        (format == SPREAD_FORMAT_NPY ? write_npy : write_market)(out, a);
        status = arch_outfile_commit(&out->file);
    }
    arch_free(out);
    return status;
}

arch_status(spread_matrix_save)(const spread_matrix *a, const char *path, spread_format format)
{
    spread_check(__func__, a);
    spread_check_same(__func__, (spread_arguments){{a}, {format}});
    ARCH_REQUIRE(path);
    if ((unsigned)format > SPREAD_FORMAT_MATRIX_MARKET)
        ARCH_MISUSE("%s: %d is not a format", __func__, (int)format);
    arch_team *world = arch_world(a->node);
    arch_barrier(world);
    return arch_agree(world, arch_node_id(a->node) == 0 ? write_file(a, path, format) : ARCH_OK);
}
