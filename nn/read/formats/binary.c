/* Arrays of binary numbers: NumPy's .npy, the IDX of MNIST, and the caller's own memory. All three
 * are described as .npy describes them. */
#include "blas/file/file_impl.h"
#include "nn/read/read_impl.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 1 << 17,
    /* Each column of a block costs a read. Were those to shrink as rows get wider, the time would
     * grow with the square of the width. */
    FORTRAN_BLOCK_BYTES = 1 << 23,
    FORTRAN_LEAST_READ = 256
};

typedef struct {
    nn_reader base;
    spread_npy array;
    size_t header_size, row_size;
    const unsigned char *memory; /* all rows, if they are not in a file */
    unsigned char *block;        /* some rows of a file; by columns in Fortran order */
    unsigned char *gathered;     /* one of those rows, in Fortran order */
    size_t block_capacity, block_first, block_rows;
} binary;

static const char *file_of(const binary *self)
{
    return nn_reader_file(&self->base, 0);
}

static arch_status read_header(binary *self, void *bytes, size_t size)
{
    size_t got;
    ARCH_TRY(nn_source_read(self->base.source, bytes, size, &got));
    if (got < size)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off inside its header", file_of(self));
    return ARCH_OK;
}

static arch_status fail_short(const binary *self, const char *holds, uint64_t bytes)
{
    return ARCH_FAIL(
        ARCH_EFORMAT,
        "%s is cut off: its header promises %zu rows of %zu value%s, but it %s %" PRIu64,
        file_of(self), self->array.rows, self->array.columns, nn_plural(self->array.columns), holds,
        bytes / self->row_size);
}

static arch_status check_size(const binary *self, bool is_exact)
{
    uint64_t bytes = nn_source_bound(self->base.source) - self->header_size;
    if (bytes / self->row_size >= self->array.rows)
        return ARCH_OK;
    return fail_short(self, is_exact ? "holds" : "can hold at most", bytes);
}

static arch_status prepare(binary *self, const char *format)
{
    spread_npy *array = &self->array;
    nn_buffer_add(&self->base.about, "%s, ", format);
    for (int i = 0; i < array->dimensions; i++)
        nn_buffer_add(&self->base.about, "%s%zu", i > 0 ? "x" : "", array->shape[i]);
    self->base.is_image = array->dimensions > 2;
    self->base.known_rows = array->rows;
    self->row_size = array->columns * array->item_size;
    array->fortran_order &= array->columns > 1;

    ARCH_TRY(nn_reader_shape(&self->base, array->columns));
    ARCH_TRY(check_size(self, !nn_source_container(self->base.source)));
    ARCH_TRY(nn_source_expect(self->base.source, self->header_size + array->rows * self->row_size,
                              array->fortran_order));
    if (array->fortran_order)
        ARCH_TRY(check_size(self, true));
    size_t fit = BLOCK_BYTES / self->row_size;
    if (array->fortran_order)
        fit = FORTRAN_BLOCK_BYTES / self->row_size + FORTRAN_LEAST_READ / array->item_size;
    self->block_capacity = 1 + (fit < array->rows ? fit : array->rows);
    self->block = malloc(self->block_capacity * self->row_size);
    self->gathered = malloc(self->row_size);
    return self->block && self->gathered ? ARCH_OK : NN_OUT_OF_MEMORY();
}

static bool npy_has_magic(const unsigned char *head, size_t size)
{
    return spread_npy_recognise(head, size);
}

static arch_status read_npy_header(binary *self, unsigned char *header)
{
    ARCH_TRY(read_header(self, header, SPREAD_NPY_PREFIX));
    ARCH_TRY(spread_npy_header_size(file_of(self), header, &self->header_size));
    ARCH_TRY(read_header(self, header + SPREAD_NPY_PREFIX, self->header_size - SPREAD_NPY_PREFIX));
    return spread_npy_parse(file_of(self), header, self->header_size, &self->array);
}

static arch_status npy_open(nn_reader *reader, const nn_reader_options *options,
                            const nn_expectation *expected)
{
    (void)options;
    (void)expected;
    binary *self = (binary *)reader;
    unsigned char *header = malloc(SPREAD_NPY_MAX_HEADER);
    arch_status status = header ? read_npy_header(self, header) : NN_OUT_OF_MEMORY();
    free(header);
    return status == ARCH_OK ? prepare(self, ".npy") : status;
}

/* IDX starts with two zeros, one of these types, and the number of dimensions. */
static const struct {
    char kind;
    unsigned char size;
} idx_types[16] = {[0x08] = {'u', 1}, [0x09] = {'i', 1}, [0x0B] = {'i', 2},
                   [0x0C] = {'i', 4}, [0x0D] = {'f', 4}, [0x0E] = {'f', 8}};

static bool idx_has_magic(const unsigned char *head, size_t size)
{
    return size >= 4 && head[0] == 0 && head[1] == 0 && head[2] < 16 && idx_types[head[2]].size &&
           head[3] >= 1;
}

static arch_status idx_open(nn_reader *reader, const nn_reader_options *options,
                            const nn_expectation *expected)
{
    (void)options;
    (void)expected;
    binary *self = (binary *)reader;
    spread_npy *array = &self->array;
    unsigned char word[4];
    ARCH_TRY(read_header(self, word, sizeof word));
    if (word[3] > SPREAD_NPY_MAX_DIMENSIONS)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has %d dimensions, over the limit of %d", file_of(self),
                         word[3], SPREAD_NPY_MAX_DIMENSIONS);
    *array = (spread_npy){.kind = idx_types[word[2]].kind,
                          .item_size = idx_types[word[2]].size,
                          .big_endian = true,
                          .dimensions = word[3],
                          .columns = 1};
    for (int i = 0; i < array->dimensions; i++) {
        ARCH_TRY(read_header(self, word, sizeof word));
        for (size_t byte = 0; byte < sizeof word; byte++)
            array->shape[i] = array->shape[i] << 8 | word[byte];
        if (i > 0 && __builtin_mul_overflow(array->columns, array->shape[i], &array->columns))
            array->columns = SIZE_MAX;
    }
    array->rows = array->shape[0];
    self->header_size = sizeof word * (size_t)(1 + array->dimensions);
    return prepare(self, "IDX");
}

static arch_status binary_start(nn_reader *reader)
{
    binary *self = (binary *)reader;
    self->block_first = self->block_rows = 0;
    if (self->memory)
        return ARCH_OK;
    nn_source_rewind(reader->source);
    for (size_t left = self->header_size; left > 0;) {
        unsigned char skipped[128];
        size_t size = left < sizeof skipped ? left : sizeof skipped;
        ARCH_TRY(read_header(self, skipped, size));
        left -= size;
    }
    return ARCH_OK;
}

/* Where a column, numbered with the last index fastest, lies when the first index is fastest. */
static size_t fortran_position(const spread_npy *array, size_t column)
{
    size_t position = 0;
    for (int i = array->dimensions - 1; i > 0; i--) {
        position = position * array->shape[i] + column % array->shape[i];
        column /= array->shape[i];
    }
    return position;
}

static arch_status read_fortran_block(binary *self)
{
    const spread_npy *array = &self->array;
    size_t size = self->block_rows * array->item_size, got = size;
    for (size_t j = 0; got == size && j < array->columns; j++) {
        size_t element = fortran_position(array, j) * array->rows + self->block_first;
        nn_source_seek(self->base.source, self->header_size + element * array->item_size);
        ARCH_TRY(nn_source_read(self->base.source, self->block + j * size, size, &got));
    }
    return got < size ? fail_short(self, "now holds", 0) : ARCH_OK;
}

static arch_status read_block(binary *self, size_t first)
{
    size_t left = self->array.rows - first;
    self->block_first = first;
    self->block_rows = left < self->block_capacity ? left : self->block_capacity;
    if (self->array.fortran_order)
        return read_fortran_block(self);
    size_t size = self->block_rows * self->row_size, got;
    ARCH_TRY(nn_source_read(self->base.source, self->block, size, &got));
    return got < size ? fail_short(self, "holds", first * self->row_size + got) : ARCH_OK;
}

/* Reading to the end also has the checksum of a packed file verified. */
static arch_status check_end(binary *self)
{
    if (self->memory)
        return ARCH_OK;
    if (self->array.fortran_order)
        nn_source_seek(self->base.source, self->header_size + self->array.rows * self->row_size);
    size_t got;
    ARCH_TRY(nn_source_read(self->base.source, self->gathered, 1, &got));
    if (got > 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s holds more than the %zu rows that its header promises",
                         file_of(self), self->array.rows);
    return ARCH_OK;
}

static const unsigned char *stored_row(binary *self, size_t row)
{
    if (self->memory)
        return self->memory + row * self->row_size;
    row -= self->block_first;
    if (!self->array.fortran_order)
        return self->block + row * self->row_size;
    size_t item = self->array.item_size;
    for (size_t j = 0; j < self->array.columns; j++)
        memcpy(self->gathered + j * item, self->block + (j * self->block_rows + row) * item, item);
    return self->gathered;
}

/* May err towards false. At -O2 compilers vectorise only a loop of fixed length. */
static bool all_finite(const double *numbers, size_t count)
{
    enum { RUN = 8 };
    double sums[RUN] = {0}, total = 0;
    size_t done = 0;
    for (; count - done >= RUN; done += RUN) {
#pragma GCC unroll 8
        for (size_t i = 0; i < RUN; i++)
            sums[i] += numbers[done + i];
    }
    for (size_t i = 0; i < RUN; i++)
        total += sums[i] + (done + i < count ? numbers[done + i] : 0);
    return isfinite(total);
}

static arch_status binary_next(nn_reader *reader, bool *found)
{
    binary *self = (binary *)reader;
    size_t row = reader->row - 1;
    if (row == self->array.rows)
        return check_end(self);
    if (!self->memory && row == self->block_first + self->block_rows)
        ARCH_TRY(read_block(self, row));
    spread_npy_convert(&self->array, stored_row(self, row), reader->columns, ARCH_DOUBLE,
                       reader->numbers);
    bool doubtful = self->array.kind == 'f' && !all_finite(reader->numbers, reader->columns);
    for (size_t j = 0; doubtful && j < reader->columns; j++)
        if (isinf(reader->numbers[j]))
            return ARCH_FAIL(ARCH_EFORMAT, "%s: the value is infinite",
                             nn_reader_place(reader, j).text);
    *found = true;
    return ARCH_OK;
}

static void binary_release(nn_reader *reader)
{
    binary *self = (binary *)reader;
    free(self->block);
    free(self->gathered);
}

const nn_reader_ops nn_npy_reader = {
    .size = sizeof(binary),
    .has_magic = npy_has_magic,
    .open = npy_open,
    .start = binary_start,
    .next = binary_next,
    .release = binary_release,
};

const nn_reader_ops nn_idx_reader = {
    .size = sizeof(binary),
    .has_magic = idx_has_magic,
    .open = idx_open,
    .start = binary_start,
    .next = binary_next,
    .release = binary_release,
};

static const nn_reader_ops array_ops = {
    .size = sizeof(binary),
    .start = binary_start,
    .next = binary_next,
};

arch_status nn_reader_open_array(const char *name, const void *array, arch_type type, size_t rows,
                                 size_t columns, nn_reader **reader)
{
    ARCH_TRY(nn_reader_allocate(&array_ops, reader));
    binary *self = (binary *)*reader;
    self->array = (spread_npy){.kind = 'f',
                               .item_size = arch_type_size(type),
                               .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                               .rows = rows,
                               .columns = columns};
    self->row_size = columns * self->array.item_size;
    self->memory = array;
    nn_buffer_add(&self->base.about, "%s", name);
    return nn_reader_close_on_failure(nn_reader_shape(*reader, columns), reader);
}
