/* Reading safetensors files. */
#include "nn/file/safetensors_impl.h"

#include "nn/file/json_text_impl.h"
#include "nn/file/names_impl.h"
#include "nn/net/element_impl.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are copied as they lie");

enum { MAX_HEADER_BYTES = 100 * 1000 * 1000 }; /* the format's own limit */

const char *const nn_dtype_names[] = {"F16", "BF16", "F32", "F64", "I16", NULL};
const size_t nn_dtype_sizes[] = {2, 2, 4, 8, 2};

struct nn_tensor_file {
    char *path;
    FILE *stream;
    uint64_t size, data_start;
    json_t *header;
    nn_tensor *tensors;
    size_t count;
};

size_t nn_tensor_elements(const nn_tensor *tensor)
{
    return tensor->shape[0] * tensor->shape[1];
}

static arch_status read_bytes(nn_tensor_file *file, void *bytes, size_t size)
{
    if (fread(bytes, 1, size, file->stream) == size)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", file->path,
                     ferror(file->stream) ? strerror(errno) : "it is cut off");
}

/* A pipe cannot be read out of order, so it goes through a temporary file. */
static arch_status make_seekable(nn_tensor_file *file)
{
    FILE *copy = tmpfile();
    char buffer[1 << 14];
    size_t got = 0;
    while (copy && (got = fread(buffer, 1, sizeof buffer, file->stream)) > 0 &&
           fwrite(buffer, 1, got, copy) == got)
        file->size += got;

    arch_status status = ARCH_OK;
    if (!copy || got || ferror(file->stream) || fseeko(copy, 0, SEEK_SET))
        status = ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", file->path, strerror(errno));
    fclose(file->stream);
    file->stream = copy;
    return status;
}

static arch_status open_stream(nn_tensor_file *file)
{
    struct stat info;
    file->stream = fopen(file->path, "rb");
    if (!file->stream || fstat(fileno(file->stream), &info))
        return ARCH_FAIL(ARCH_EIO, "cannot open %s: %s", file->path, strerror(errno));
    if (S_ISDIR(info.st_mode))
        return ARCH_FAIL(ARCH_EIO, "cannot open %s: %s", file->path, strerror(EISDIR));
    if (S_ISFIFO(info.st_mode))
        return make_seekable(file);
    file->size = (uint64_t)info.st_size;
    return ARCH_OK;
}

static arch_status cut_off(const nn_tensor_file *file, uint64_t needed)
{
    return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off: it has %llu bytes and needs %llu", file->path,
                     (unsigned long long)file->size, (unsigned long long)needed);
}

static arch_status read_header(nn_tensor_file *file)
{
    uint64_t length;
    char start[sizeof length + 1];
    if (file->size < sizeof start)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off or not a model: it has only %d bytes",
                         file->path, (int)file->size);
    arch_status status = read_bytes(file, start, sizeof start);
    if (status != ARCH_OK)
        return status;
    memcpy(&length, start, sizeof length);
    if (start[sizeof length] != '{' || length > MAX_HEADER_BYTES || length == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is not a model: it is not a safetensors file%s",
                         file->path,
                         memcmp(start, "PK\3\4", 4)
                             ? ""
                             : " but a zip archive; in PyTorch use safetensors.torch.save_file");
    file->data_start = sizeof length + length;
    if (file->data_start > file->size)
        return cut_off(file, file->data_start);

    char *text = malloc(length);
    if (!text)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for the header of %s", file->path);
    text[0] = '{';
    status = read_bytes(file, text + 1, length - 1);
    if (status == ARCH_OK) {
        status = nn_json_parse(text, length, JSON_REJECT_DUPLICATES, &file->header);
        if (status == ARCH_EFORMAT)
            arch_error_set(status, "%s has a damaged header: %s", file->path, arch_error_message());
    }
    free(text);
    return status;
}

static arch_status parse_tensor(nn_tensor_file *file, const char *name, json_t *entry,
                                nn_tensor *tensor)
{
    const char *dtype = json_string_value(json_object_get(entry, "dtype"));
    json_t *shape = json_object_get(entry, "shape"), *span = json_object_get(entry, "data_offsets");
    json_t *first = json_array_get(span, 0), *last = json_array_get(span, 1);
    json_int_t begin = json_integer_value(first), end = json_integer_value(last);
    if (!dtype || !shape || !json_is_integer(first) || !json_is_integer(last) || begin < 0 ||
        end < begin)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a damaged entry for tensor %s", file->path, name);

    int kind = nn_name_find(nn_dtype_names, dtype);
    size_t rank = json_array_size(shape);
    if (kind < 0 || rank < 1 || rank > 2)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s: tensor %s is %s with %zu dimensions, and a dense net has only "
                         "floating-point vectors and matrices",
                         file->path, name, dtype, rank);

    *tensor = (nn_tensor){name, (nn_dtype)kind, rank, {1, 1}, file->data_start + (uint64_t)begin};
    size_t bytes = nn_dtype_sizes[kind];
    bool sound = true;
    for (size_t d = 0; d < rank; d++) {
        json_t *extent = json_array_get(shape, d);
        tensor->shape[d] = (size_t)json_integer_value(extent);
        sound = sound && json_is_integer(extent) && json_integer_value(extent) >= 0 &&
                !__builtin_mul_overflow(bytes, tensor->shape[d], &bytes);
    }
    if (!sound || bytes != (uint64_t)(end - begin))
        return ARCH_FAIL(ARCH_EFORMAT, "%s: the shape of tensor %s does not fit its %lld bytes",
                         file->path, name, (long long)(end - begin));
    return ARCH_OK;
}

static arch_status parse_tensors(nn_tensor_file *file)
{
    file->tensors = calloc(json_object_size(file->header) + 1, sizeof *file->tensors);
    if (!file->tensors)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for the header of %s", file->path);

    uint64_t end = file->data_start, total = file->data_start;
    for (void *at = json_object_iter(file->header); at;
         at = json_object_iter_next(file->header, at)) {
        const char *name = json_object_iter_key(at);
        if (strcmp(name, "__metadata__") == 0)
            continue;
        nn_tensor *tensor = &file->tensors[file->count++];
        arch_status status = parse_tensor(file, name, json_object_iter_value(at), tensor);
        if (status != ARCH_OK)
            return status;
        uint64_t bytes = nn_tensor_elements(tensor) * nn_dtype_sizes[tensor->dtype];
        if (tensor->offset + bytes > end)
            end = tensor->offset + bytes;
        total += bytes;
    }
    if (end > file->size)
        return cut_off(file, end);
    if (total > end)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a damaged header: its tensors overlap", file->path);
    return ARCH_OK;
}

arch_status nn_tensor_file_open(const char *path, nn_tensor_file **out)
{
    *out = NULL;
    nn_tensor_file *file = calloc(1, sizeof *file);
    if (file)
        file->path = strdup(path);

    arch_status status = file && file->path ? open_stream(file)
                                            : ARCH_FAIL(ARCH_ENOMEM, "no memory to open %s", path);
    if (status == ARCH_OK)
        status = read_header(file);
    if (status == ARCH_OK)
        status = parse_tensors(file);
    if (status == ARCH_OK)
        *out = file;
    else
        nn_tensor_file_close(file);
    return status;
}

void nn_tensor_file_close(nn_tensor_file *file)
{
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    json_decref(file->header);
    free(file->tensors);
    free(file->path);
    free(file);
}

const char *nn_tensor_file_path(const nn_tensor_file *file)
{
    return file->path;
}

const nn_tensor *nn_tensor_file_list(const nn_tensor_file *file, size_t *count)
{
    *count = file->count;
    return file->tensors;
}

const nn_tensor *nn_tensor_file_find(const nn_tensor_file *file, const char *name)
{
    for (size_t i = 0; i < file->count; i++)
        if (strcmp(file->tensors[i].name, name) == 0)
            return &file->tensors[i];
    return NULL;
}

const char *nn_tensor_file_metadata(const nn_tensor_file *file, const char *key)
{
    return json_string_value(json_object_get(json_object_get(file->header, "__metadata__"), key));
}

static double from_half(unsigned bits)
{
    int exponent = (int)(bits >> 10) & 31, fraction = (int)bits & 1023;
    double size = exponent == 0    ? ldexp(fraction, -24)
                  : exponent == 31 ? (fraction ? NAN : INFINITY)
                                   : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

enum { STAGE = 1024 };

typedef union {
    uint16_t halves[STAGE];
    float floats[STAGE];
    double doubles[STAGE];
} stage;

static double decode(nn_dtype dtype, const stage *from, size_t i)
{
    if (dtype == NN_F16)
        return from_half(from->halves[i]);
    if (dtype == NN_BF16) {
        union {
            uint32_t bits;
            float value;
        } widened = {(uint32_t)from->halves[i] << 16};
        return widened.value;
    }
    return dtype == NN_F32 ? from->floats[i] : from->doubles[i];
}

arch_status nn_tensor_file_read_raw(nn_tensor_file *file, const nn_tensor *tensor, size_t first,
                                    size_t count, void *values)
{
    size_t size = nn_dtype_sizes[tensor->dtype];
    if (fseeko(file->stream, (off_t)(tensor->offset + first * size), SEEK_SET))
        return ARCH_FAIL(ARCH_EIO, "cannot read %s: %s", file->path, strerror(errno));
    return read_bytes(file, values, count * size);
}

arch_status nn_tensor_file_read(nn_tensor_file *file, const nn_tensor *tensor, size_t first,
                                size_t count, arch_type type, void *values)
{
    if (tensor->dtype == NN_I16)
        return ARCH_FAIL(ARCH_EFORMAT, "%s: tensor %s holds integers, not weights", file->path,
                         tensor->name);
    if (nn_dtype_sizes[tensor->dtype] == arch_type_size(type))
        return nn_tensor_file_read_raw(file, tensor, first, count, values);

    stage raw;
    for (size_t done = 0; done < count; done += STAGE) {
        size_t n = count - done < STAGE ? count - done : STAGE;
        arch_status status = nn_tensor_file_read_raw(file, tensor, first + done, n, &raw);
        if (status != ARCH_OK)
            return status;
        for (size_t i = 0; i < n; i++)
            nn_element_set(type, values, done + i, decode(tensor->dtype, &raw, i));
    }
    return ARCH_OK;
}
