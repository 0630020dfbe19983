#include "nn/nnsim/cli/cli_impl.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard_stream(const cli_file *file)
{
    return file->path && strcmp(file->path, "-") == 0;
}

bool cli_path_is_stdout(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

/* Where a file is or would be: its inode, or that of its folder and a name. */
typedef struct {
    struct stat info;
    const char *name;
} place;

/* stream is the descriptor that "-" stands for. */
static bool locate(const cli_file *file, int stream, place *where)
{
    where->name = "";
    if (!file->path)
        return false;
    if (is_standard_stream(file))
        return fstat(stream, &where->info) == 0 && S_ISREG(where->info.st_mode);
    if (stat(file->path, &where->info) == 0)
        return S_ISREG(where->info.st_mode);
    const char *slash = strrchr(file->path, '/');
    where->name = slash ? slash + 1 : file->path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(where->name - file->path), file->path);
    return stat(folder, &where->info) == 0;
}

static bool overwrites(const cli_file *output, const cli_file *other, int stream)
{
    place x;
    place y;
    return locate(output, STDOUT_FILENO, &x) && locate(other, stream, &y) &&
           x.info.st_dev == y.info.st_dev && x.info.st_ino == y.info.st_ino &&
           strcmp(x.name, y.name) == 0;
}

static int refuse_overwriting(const cli_file *output, const cli_file *others, int stream)
{
    /* Other ranks write nothing, and may see other files. */
    for (const cli_file *other = others; cli_speaks() && other->role; other++)
        if (overwrites(output, other, stream))
            return cli_usage_error("%s would overwrite %s, which is also given as %s", output->role,
                                   is_standard_stream(other) ? output->path : other->path,
                                   other->role);
    return 0;
}

/* Endings that promise a format. Any other, or none, promises nothing. */
static const char FORMATS[] =
    ".safetensors .onnx .pt .pth .pkl .pickle .joblib .h5 .hdf5 .keras .pb .tflite .gguf .mlmodel "
    ".pmml .csv .tsv .npy .npz .parquet .feather .arrow .orc .avro .xls .xlsx .ods .mat .rds "
    ".rdata .arff .sqlite .db .json .jsonl .ndjson .xml .yaml .yml .html .md .tex .svg .pdf .eps "
    ".ps .png .jpg .jpeg .gif .webp .bmp .tif .tiff .pbm .pgm .ppm .c .py .js .java .rs .go .wasm "
    ".o .so .gz .bz2 .xz .zst .lz4 .zip .tar .tgz .7z";

static bool ends_in_one_of(const char *path, const char *endings)
{
    const char *ending = strrchr(path, '.');
    for (const char *at = endings; ending && (at = strcasestr(at, ending)); at++)
        if (at[strlen(ending)] == ' ' || at[strlen(ending)] == '\0')
            return true;
    return false;
}

static int refuse_misnaming(const cli_file *output)
{
    const char *flag = output->role, *path = output->path, *writes = cli_endings_of(flag);
    if (!writes || !path || !ends_in_one_of(path, FORMATS) || ends_in_one_of(path, writes))
        return 0;
    return cli_usage_error("%s does not write %s files, so %s would be misnamed; it writes %s",
                           flag, strrchr(path, '.'), path, writes);
}

int cli_files_check(const cli_file *inputs, const cli_file *outputs)
{
    const cli_file *on_stdin = NULL;
    for (const cli_file *input = inputs; input->role; input++) {
        if (on_stdin && is_standard_stream(input))
            return cli_usage_error("%s and %s cannot both be standard input", on_stdin->role,
                                   input->role);
        if (is_standard_stream(input))
            on_stdin = input;
    }
    const char *on_stdout = cli_json ? "--json" : NULL;
    for (const cli_file *output = outputs; output->role; output++) {
        if (on_stdout && cli_path_is_stdout(output->path))
            return cli_usage_error("%s and %s cannot both use standard output", output->role,
                                   on_stdout);
        if (cli_path_is_stdout(output->path))
            on_stdout = output->role;
        if (refuse_overwriting(output, inputs, STDIN_FILENO) ||
            refuse_overwriting(output, output + 1, STDOUT_FILENO) || refuse_misnaming(output))
            return CLI_USAGE;
    }
    return 0;
}

arch_status cli_files_probe(const cli_file *outputs)
{
    arch_status status = ARCH_OK;
    for (const cli_file *output = outputs; output->role && status == ARCH_OK; output++)
        status = nn_path_probe(output->path);
    return status;
}

bool cli_path_ends(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}
