/* Reading safetensors files. */
#include "nn/file/file_impl.h"

#include <limits.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are copied as they lie");

const char *const nn_dtype_names[] = {"F16", "BF16", "F32", "F64", "I16", NULL};
const size_t nn_dtype_sizes[] = {2, 2, 4, 8, 2};

const struct nn_version nn_versions[] = {
    [NN_FORMAT_MODEL] = {"arch.version", 2},
    [NN_FORMAT_MEMORY] = {"arch.memory.version", 1},
    [NN_FORMAT_RBF] = {"arch.rbf.version", 1},
};

struct nn_tensor_file {
    nn_store *store;
    const char *path;
    uint64_t data_start;
    json_t *header;
    nn_tensor *tensors;
    size_t count;
};

size_t nn_tensor_elements(const nn_tensor *tensor)
{
    return tensor->shape[0] * tensor->shape[1];
}

static arch_status read_bytes(nn_tensor_file *file, uint64_t offset, void *bytes, size_t size)
{
    size_t got;
    ARCH_TRY(nn_store_read(file->store, offset, bytes, size, &got));
    return got < size ? ARCH_FAIL(ARCH_EIO, "cannot read %s: it is cut off", file->path) : ARCH_OK;
}

static arch_status require_size(nn_tensor_file *file, uint64_t needed)
{
    ARCH_TRY(nn_store_reach(file->store, needed));
    uint64_t size = nn_store_size(file->store);
    if (size >= needed)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off: it has %llu bytes and needs %llu", file->path,
                     (unsigned long long)size, (unsigned long long)needed);
}

static arch_status read_header_length(nn_tensor_file *file, uint64_t *length)
{
    char start[sizeof *length + 1];
    size_t got;
    ARCH_TRY(nn_store_read(file->store, 0, start, sizeof start, &got));
    if (got < sizeof start)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is cut off or not a model: it has only %zu bytes",
                         file->path, got);
    memcpy(length, start, sizeof *length);
    /* A length of terabytes is more likely the text of some other file. */
    if (start[sizeof *length] != '{' || *length >> 40 || *length == 0)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is not a model: it is not a safetensors file%s",
                         file->path,
                         memcmp(start, "PK\3\4", 4)
                             ? ""
                             : " but a zip archive; in PyTorch use safetensors.torch.save_file");
    if (*length > NN_MAX_TENSOR_HEADER)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a header of %llu bytes, over the limit of %d MiB",
                         file->path, (unsigned long long)*length, NN_MAX_TENSOR_HEADER >> 20);
    file->data_start = sizeof *length + *length;
    return require_size(file, file->data_start);
}

static arch_status parse_header(nn_tensor_file *file, char *text, size_t length)
{
    ARCH_TRY(read_bytes(file, sizeof(uint64_t), text, length));
    arch_status status = nn_json_parse(text, length, JSON_REJECT_DUPLICATES, &file->header);
    if (status == ARCH_EFORMAT)
        arch_error_set(status, "%s has a damaged header: %s", file->path, arch_error_message());
    return status;
}

static arch_status read_header(nn_tensor_file *file)
{
    uint64_t length;
    ARCH_TRY(read_header_length(file, &length));
    char *text = malloc(length);
    if (!text)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for the header of %s", file->path);
    arch_status status = parse_header(file, text, length);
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
        ARCH_TRY(parse_tensor(file, name, json_object_iter_value(at), tensor));
        uint64_t bytes = nn_tensor_elements(tensor) * nn_dtype_sizes[tensor->dtype];
        if (tensor->offset + bytes > end)
            end = tensor->offset + bytes;
        total += bytes;
    }
    ARCH_TRY(require_size(file, end));
    if (total > end)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a damaged header: its tensors overlap", file->path);
    return ARCH_OK;
}

int nn_version_of(const nn_tensor_file *file, nn_format format)
{
    const char *text = nn_tensor_file_metadata(file, nn_versions[format].key);
    return text && !text[strspn(text, "0123456789")]
               ? (int)nn_least(strtoull(text, NULL, 10), INT_MAX)
               : 0;
}

/* Looks at the metadata alone, since a newer format may have tensors of any kind. */
static arch_status check_version(const nn_tensor_file *file, nn_format format)
{
    const char *text = nn_tensor_file_metadata(file, nn_versions[format].key);
    int version = nn_version_of(file, format), newest = nn_versions[format].newest;
    if (text && version < 1)
        return ARCH_FAIL(ARCH_EFORMAT, "%s has a damaged format version, \"%.40s\"", file->path,
                         text);
    if (version > newest)
        return ARCH_FAIL(ARCH_EUNSUPPORTED,
                         "%s has format version %.40s, which is newer than version %d that "
                         "ARCH %s reads",
                         file->path, text, newest, ARCH_VERSION);
    return ARCH_OK;
}

static arch_status prepare(nn_tensor_file *file)
{
    file->path = nn_store_name(file->store);
    ARCH_TRY(read_header(file));
    for (nn_format format = 0; format < NN_FORMATS; format++)
        ARCH_TRY(check_version(file, format));
    return parse_tensors(file);
}

arch_status nn_tensor_file_open(const char *path, nn_tensor_file **out)
{
    *out = NULL;
    nn_store *store;
    ARCH_TRY(nn_store_open(path, &store));
    return nn_tensor_file_open_store(store, out);
}

arch_status nn_tensor_file_open_store(nn_store *store, nn_tensor_file **out)
{
    *out = NULL;
    nn_tensor_file *file = calloc(1, sizeof *file);
    if (!file) {
        arch_error_set(ARCH_ENOMEM, "no memory to open %s", nn_store_name(store));
        nn_store_close(store);
        return ARCH_ENOMEM;
    }
    file->store = store;
    arch_status status = prepare(file);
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
    nn_store_close(file->store);
    json_decref(file->header);
    free(file->tensors);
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

bool nn_tensor_file_has(const nn_tensor_file *file, const char *name)
{
    return json_object_get(file->header, name) && strcmp(name, "__metadata__") != 0;
}

const char *nn_tensor_file_metadata(const nn_tensor_file *file, const char *key)
{
    return json_string_value(json_object_get(json_object_get(file->header, "__metadata__"), key));
}

arch_status nn_tensor_file_visit_metadata(const nn_tensor_file *file, nn_metadata_visitor *visit,
                                          void *arg)
{
    json_t *metadata = json_object_get(file->header, "__metadata__");
    for (void *at = json_object_iter(metadata); at; at = json_object_iter_next(metadata, at)) {
        const char *value = json_string_value(json_object_iter_value(at));
        if (value)
            ARCH_TRY(visit(json_object_iter_key(at), value, arg));
    }
    return ARCH_OK;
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

typedef union {
    uint32_t bits;
    float value;
} float_bits;

static double decode(nn_dtype dtype, const stage *from, size_t i)
{
    if (dtype == NN_F16)
        return from_half(from->halves[i]);
    if (dtype == NN_BF16) /* the upper half of a float */
        return (float_bits){(uint32_t)from->halves[i] << 16}.value;
    return dtype == NN_F32 ? from->floats[i] : from->doubles[i];
}

arch_status nn_tensor_file_read_raw(nn_tensor_file *file, const nn_tensor *tensor, size_t first,
                                    size_t count, void *values)
{
    size_t size = nn_dtype_sizes[tensor->dtype];
    return read_bytes(file, tensor->offset + first * size, values, count * size);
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
        size_t n = nn_least(count - done, STAGE);
        ARCH_TRY(nn_tensor_file_read_raw(file, tensor, first + done, n, &raw));
        for (size_t i = 0; i < n; i++)
            spread_store(type, values, done + i, decode(tensor->dtype, &raw, i));
    }
    return ARCH_OK;
}
