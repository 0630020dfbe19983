/* Writing the header of a safetensors file. */
#include "nn/file/file_impl.h"

struct nn_tensor_header {
    json_t *root, *metadata;
    json_int_t end; /* of the tensors so far */
    bool failed;
};

nn_tensor_header *nn_tensor_header_create(nn_format format)
{
    nn_tensor_header *header = calloc(1, sizeof *header);
    if (!header)
        return NULL;
    header->root = json_pack("{s:{}}", "__metadata__");
    header->metadata = json_object_get(header->root, "__metadata__");
    char version[16];
    snprintf(version, sizeof version, "%d", nn_versions[format].newest);
    nn_tensor_header_add_metadata(header, nn_versions[format].key, version);
    return header;
}

void nn_tensor_header_add_metadata(nn_tensor_header *header, const char *key, const char *value)
{
    if (header && json_object_set_new(header->metadata, key, json_string(value)))
        header->failed = true;
}

void nn_tensor_header_add_tensor(nn_tensor_header *header, const char *name, nn_dtype dtype,
                                 size_t rows, size_t columns)
{
    if (!header)
        return;
    json_int_t begin = header->end;
    header->end += (json_int_t)(rows * (columns ? columns : 1) * nn_dtype_sizes[dtype]);
    json_t *shape = columns ? json_pack("[II]", (json_int_t)rows, (json_int_t)columns)
                            : json_pack("[I]", (json_int_t)rows);
    json_t *entry = json_pack("{s:s, s:o, s:[II]}", "dtype", nn_dtype_names[dtype], "shape", shape,
                              "data_offsets", begin, header->end);
    if (json_object_set_new(header->root, name, entry))
        header->failed = true;
}

arch_status nn_tensor_header_write(nn_tensor_header *header, arch_outfile *file)
{
    char *text = header && !header->failed ? nn_json_dump(header->root, JSON_COMPACT) : NULL;
    if (header)
        json_decref(header->root);
    free(header);
    if (!text)
        return ARCH_FAIL(ARCH_ENOMEM, "no memory for the header of %s", file->name);

    /* Padding aligns the tensors for readers that map the file. */
    size_t size = strlen(text), padding = -size % 8;
    uint64_t length = size + padding;
    if (length > NN_MAX_TENSOR_HEADER) {
        free(text);
        return ARCH_FAIL(ARCH_EUNSUPPORTED,
                         "%s would need %zu bytes for names and labels, over the limit of %d",
                         file->name, size, NN_MAX_TENSOR_HEADER);
    }
    arch_outfile_write(file, &length, sizeof length);
    arch_outfile_write(file, text, size);
    free(text);
    return arch_outfile_write(file, "       ", padding);
}
