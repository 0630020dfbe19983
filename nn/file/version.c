#include "nn/file/file_impl.h"

static const struct {
    const char *key;
    int newest;
} formats[] = {
    [NN_FORMAT_MODEL] = {"arch.version", 1},
    [NN_FORMAT_MEMORY] = {"arch.memory.version", 1},
    [NN_FORMAT_RBF] = {"arch.rbf.version", 1},
};

void nn_version_add(nn_tensor_header *header, nn_format format)
{
    char text[16];
    snprintf(text, sizeof text, "%d", formats[format].newest);
    nn_tensor_header_add_metadata(header, formats[format].key, text);
}

/* 0 unless the text is a whole number. */
static long number_in(const char *text)
{
    return text && !text[strspn(text, "0123456789")] ? strtol(text, NULL, 10) : 0;
}

arch_status nn_version_check(const nn_tensor_file *file)
{
    const char *path = nn_tensor_file_path(file);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const char *text = nn_tensor_file_metadata(file, formats[i].key);
        if (text && number_in(text) < 1)
            return ARCH_FAIL(ARCH_EFORMAT, "%s has a damaged format version, \"%.40s\"", path,
                             text);
        if (number_in(text) > formats[i].newest)
            return ARCH_FAIL(ARCH_EUNSUPPORTED,
                             "%s has format version %.40s, which is newer than version %d that "
                             "ARCH %s reads",
                             path, text, formats[i].newest, ARCH_VERSION);
    }
    return ARCH_OK;
}

int nn_version_of(const nn_tensor_file *file, nn_format format)
{
    return (int)number_in(nn_tensor_file_metadata(file, formats[format].key));
}
