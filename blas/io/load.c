#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "blas/io/io_impl.h"

enum {
    BATCH = 1 << 11, /* Matrix Market entries that are sent at a time */
    PIPE_AHEAD = 1 << 24
};

/* Node 0's state. */
typedef struct {
    FILE *stream;
    const char *path;
    spread_npy npy;
    spread_market market;
    double stored[SPREAD_CHUNK], values[SPREAD_CHUNK];
    spread_entry entries[BATCH];
} reader;

/* What node 0 tells the others about the file. */
typedef struct {
    size_t rows, columns;
    int is_npy, is_vector;
} summary;

static void close_reader(void *memory)
{
    reader *file = memory;
    if (file->stream)
        fclose(file->stream);
}

static arch_status read_exactly(reader *file, void *bytes, size_t size)
{
    if (fread(bytes, 1, size, file->stream) == size)
        return ARCH_OK;
    if (ferror(file->stream))
        return ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", file->path, strerror(errno));
    return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off", file->path);
}

/* Sets *left to the bytes that follow. Of a pipe it tells only whether they are fewer than wanted,
 * and only if they are few; otherwise it is SIZE_MAX. */
static arch_status measure_rest(reader *file, size_t wanted, size_t *left)
{
    struct stat info;
    off_t start = ftello(file->stream);
    if (start >= 0 && fstat(fileno(file->stream), &info) == 0 && S_ISREG(info.st_mode)) {
        *left = (size_t)(info.st_size - start);
        return ARCH_OK;
    }
    size_t size = wanted < PIPE_AHEAD ? wanted : PIPE_AHEAD;
    FILE *joined = spread_read_ahead(file->stream, size, left);
    if (!joined)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory to read %s", file->path);
    file->market.stream = file->stream = joined;
    *left = *left < size ? *left : SIZE_MAX;
    return ARCH_OK;
}

/* Refuses a header that promises more than the file holds, before any memory is spent on it. */
static arch_status check_length(reader *file, size_t elements, size_t least_size)
{
    size_t left;
    ARCH_TRY(measure_rest(file, elements * least_size, &left));
    if (left / least_size >= elements)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT,
                     "%s is cut off: its header promises %zu elements, but only %zu bytes follow",
                     file->path, elements, left);
}

static arch_status open_npy(reader *file, summary *shape)
{
    _Static_assert(sizeof file->stored >= SPREAD_NPY_MAX_HEADER, "a header fits in a chunk");
    char *header = (char *)file->stored;
    spread_npy *npy = &file->npy;
    size_t size = 0;
    ARCH_TRY(read_exactly(file, header, SPREAD_NPY_PREFIX));
    ARCH_TRY(spread_npy_header_size(file->path, header, &size));
    ARCH_TRY(read_exactly(file, header + SPREAD_NPY_PREFIX, size - SPREAD_NPY_PREFIX));
    ARCH_TRY(spread_npy_parse(file->path, header, size, npy));
    if (npy->dimensions > 2)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has %d dimensions, but a matrix has two", file->path,
                         npy->dimensions);
    *shape = (summary){npy->rows, npy->columns, true, npy->dimensions < 2};
    return check_length(file, npy->rows * npy->columns, npy->item_size);
}

static arch_status open_market(reader *file, summary *shape)
{
    const spread_market *market = &file->market;
    ARCH_TRY(spread_market_open(&file->market, file->stream, file->path));
    *shape = (summary){.rows = market->rows, .columns = market->columns};
    return check_length(file, market->promised, 1);
}

static arch_status open_reader(reader *file, const char *path, summary *shape)
{
    file->path = path;
    file->stream = fopen(path, "rbe");
    if (!file->stream)
        return ARCH_FAIL(ARCH_EIO, "cannot open %s: %s", path, strerror(errno));
    arch_on_free(file, close_reader);

    int first = getc(file->stream);
    if (ferror(file->stream))
        return ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", path, strerror(errno));
    ungetc(first, file->stream);
    if (first == 0x1f || first == 'P')
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s is neither .npy nor Matrix Market; if it is %s, unpack it", path,
                         first == 'P' ? "a .npz or .zip archive" : "compressed with gzip");
    return first == 0x93 ? open_npy(file, shape) : open_market(file, shape);
}

/* The arguments count from 1. */
static arch_status refuse_as_float(const reader *file, size_t row, size_t column)
{
    return ARCH_FAIL(ARCH_EFORMAT,
                     "%s: the element in row %zu, column %zu is too large for a float; load it as "
                     "double",
                     file->path, row, column);
}

/* The first of a chunk's floats that was finite in the file and is not now, or else `count`. */
static size_t find_overflow(const reader *file, size_t count)
{
    for (size_t i = 0; file->npy.item_size == sizeof(double) && i < count; i++) {
        if (!isinf(spread_load(ARCH_FLOAT, file->values, i)))
            continue;
        double exact;
        spread_npy_convert(&file->npy, &file->stored[i], 1, ARCH_DOUBLE, &exact);
        if (isfinite(exact))
            return i;
    }
    return count;
}

/* Runs on node 0 alone. */
static arch_status read_npy(reader *file, spread_matrix *a)
{
    bool by_columns = file->npy.fortran_order;
    size_t lines = by_columns ? spread_columns(a) : spread_rows(a);
    size_t length = by_columns ? spread_rows(a) : spread_columns(a);
    for (size_t done = 0, count; done < lines * length; done += count) {
        spread_patch chunk = spread_chunk_at(lines, length, done);
        size_t height = chunk.rows.count, width = chunk.columns.count;
        count = height * width;
        ARCH_TRY(read_exactly(file, file->stored, count * file->npy.item_size));
        spread_npy_convert(&file->npy, file->stored, count, a->type, file->values);
        size_t bad = a->type == ARCH_FLOAT ? find_overflow(file, count) : count;
        if (bad < count) {
            size_t line = (done + bad) / length + 1, place = (done + bad) % length + 1;
            return refuse_as_float(file, by_columns ? place : line, by_columns ? line : place);
        }
        if (by_columns) {
            a->kernels->transpose(height, width, file->values, width, file->stored, height);
            spread_patch_put(a, (spread_patch){chunk.columns, chunk.rows}, file->stored, height);
        } else {
            spread_patch_put(a, chunk, file->values, width);
        }
    }
    return ARCH_OK;
}

/* Entries come in any order, so every node sees them all and keeps its own. */
typedef struct {
    size_t count;
    struct addressed {
        size_t owner, offset;
        double value;
    } entries[BATCH];
} batch;

static arch_status read_batch(reader *file, const spread_matrix *a, batch *next)
{
    ARCH_TRY(spread_market_read(&file->market, file->entries, BATCH, &next->count));
    for (size_t i = 0; i < next->count; i++) {
        const spread_entry *entry = &file->entries[i];
        arch_address address = spread_element_address(a, entry->row, entry->column);
        next->entries[i] = (struct addressed){(size_t)address.owner, address.offset, entry->value};
        if (a->type == ARCH_FLOAT && isfinite(entry->value) && isinf((float)entry->value))
            return refuse_as_float(file, entry->row + 1, entry->column + 1);
    }
    return ARCH_OK;
}

static void keep_own(spread_matrix *a, const batch *next)
{
    size_t self = (size_t)arch_node_id(a->node);
    char *block = arch_segment_local(a->storage->segment);
    for (const struct addressed *entry = next->entries; entry < next->entries + next->count;
         entry++) {
        if (entry->owner != self)
            continue;
        /* A sum with the initial zero would lose the sign of -0. */
        double old = spread_load(a->type, block + entry->offset, 0);
        spread_store(a->type, block + entry->offset, 0,
                     old == 0 ? entry->value : old + entry->value);
    }
}

static arch_status read_market(reader *file, spread_matrix *a, batch *next)
{
    arch_team *world = arch_world(a->node);
    do {
        ARCH_TRY(arch_agree(world, file ? read_batch(file, a, next) : ARCH_OK));
        arch_broadcast(world, next, sizeof *next, 0);
        keep_own(a, next);
    } while (next->count > 0);
    return ARCH_OK;
}

/* What a node holds while it loads. */
typedef struct {
    const char *path;
    reader *file; /* NULL but on node 0 */
    batch *next;
    spread_matrix *matrix;
} loading;

static arch_status load(arch_node *node, arch_type type, const spread_options *options,
                        loading *job)
{
    arch_team *world = arch_world(node);
    summary shape = {0};
    arch_status status = ARCH_OK;
    if (arch_node_id(node) == 0) {
        job->file = arch_alloc(node, 1, sizeof *job->file);
        status = job->file ? open_reader(job->file, job->path, &shape) : ARCH_ENOMEM;
    }
    ARCH_TRY(arch_agree(world, status));
    arch_broadcast(world, &shape, sizeof shape, 0);

    status =
        shape.is_vector && !options
            ? spread_vector_create(node, type, shape.rows, &job->matrix)
            : spread_matrix_create(node, type, shape.rows, shape.columns, options, &job->matrix);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "cannot load %s: %s", job->path, arch_error_message());
    job->matrix->storage->is_vector = shape.is_vector;
    if (shape.is_npy)
        return arch_agree(world, job->file ? read_npy(job->file, job->matrix) : ARCH_OK);

    job->next = arch_alloc(node, 1, sizeof *job->next);
    ARCH_TRY(arch_agree(world, job->next ? ARCH_OK : ARCH_ENOMEM));
    return read_market(job->file, job->matrix, job->next);
}

arch_status(spread_matrix_load)(arch_node *node, const char *path, arch_type type,
                                const spread_options *options, spread_matrix **out)
{
    ARCH_REQUIRE(node);
    ARCH_REQUIRE(path);
    ARCH_REQUIRE(out);
    loading job = {.path = path};
    arch_status status = load(node, type, options, &job);
    *out = status == ARCH_OK ? job.matrix : NULL;
    if (!*out)
        spread_matrix_destroy(job.matrix);
    arch_free(job.next);
    arch_free(job.file);
    return status;
}
