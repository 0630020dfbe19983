#include "nn/file/output.h"

#include "blas/file/file_impl.h"

#include <sys/stat.h>

arch_status nn_path_probe(const char *path)
{
    /* Opening and closing a pipe would end its reader. */
    struct stat info;
    if (!path || (stat(path, &info) == 0 && S_ISFIFO(info.st_mode)))
        return ARCH_OK;
    arch_outfile file;
    arch_status status = arch_outfile_open(&file, path);
    arch_outfile_discard(&file);
    return status;
}

arch_status nn_file_write(const char *path, nn_file_filler *fill, void *arg)
{
    arch_outfile file;
    ARCH_TRY(arch_outfile_open(&file, path));
    arch_status status = fill(file.stream, file.temporary, arg);
    if (status == ARCH_OK)
        return arch_outfile_commit(&file);
    arch_outfile_discard(&file);
    return status;
}

void nn_npy_put_header(FILE *out, size_t rows, size_t columns)
{
    char header[SPREAD_NPY_WRITTEN_HEADER];
    spread_npy_format(ARCH_DOUBLE, columns ? 2 : 1, (size_t[]){rows, columns}, header);
    fwrite(header, 1, sizeof header, out);
}
