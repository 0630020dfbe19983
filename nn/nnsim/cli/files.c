#include "nn/nnsim/cli/cli_impl.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* An operand or a flag. Its path is NULL unless it names a file. */
typedef struct {
    const char *role, *path;
    const cli_flag *flag;
} cli_file;

/* Counts through the operands and then the flags. After the last, the role is NULL. */
static cli_file file_at(const cli_command *command, size_t index)
{
    static const cli_flag input = {.reads = true};
    for (size_t i = 0; i < CLI_MAX_OPERANDS && command->operands[i].name; i++) {
        const cli_operand *operand = &command->operands[i];
        const cli_list *list = operand->list;
        if (index < (list ? list->count : 1))
            return (cli_file){operand->name, list ? list->at[index] : *operand->text, &input};
        index -= list ? list->count : 1;
    }
    const cli_flag *flag = cli_flag_at(command, index);
    if (!flag)
        return (cli_file){0};
    const char *role = flag->alias ? flag->alias : flag->name;
    return (cli_file){flag->by_default && !cli_given(flag->name) ? flag->by_default : role,
                      flag->reads || flag->writes ? *flag->text : NULL, flag};
}

static bool is_standard_stream(const cli_file *file)
{
    return strcmp(file->path, "-") == 0;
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

static bool locate(const cli_file *file, place *where)
{
    where->name = "";
    int stream = file->flag->writes ? STDOUT_FILENO : STDIN_FILENO;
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

static bool overwrites(const cli_file *output, const cli_file *other)
{
    for (size_t i = 0; i < 2 && other->flag->replaced_by[i]; i++)
        if (strcmp(other->flag->replaced_by[i], output->role) == 0)
            return false;
    place x, y;
    return locate(output, &x) && locate(other, &y) && x.info.st_dev == y.info.st_dev &&
           x.info.st_ino == y.info.st_ino && strcmp(x.name, y.name) == 0;
}

static int refuse_overwriting(const cli_command *command, const cli_file *output)
{
    /* Other ranks write nothing, and may see other files. */
    cli_file other;
    for (size_t i = 0; cli_speaks() && (other = file_at(command, i)).role; i++)
        if (other.path && other.flag != output->flag && overwrites(output, &other))
            return cli_usage_error("%s would overwrite %s, which is also given as %s", output->role,
                                   is_standard_stream(&other) ? output->path : other.path,
                                   other.role);
    return 0;
}

/* Endings that promise a format. Any other, or none, promises nothing. */
static const char FORMATS[] =
    ".safetensors .onnx .pt .pth .pkl .pickle .joblib .h5 .hdf5 .keras .pb .tflite .gguf .mlmodel "
    ".pmml .csv .tsv .npy .npz .parquet .feather .arrow .orc .avro .xls .xlsx .ods .mat .rds "
    ".rdata .arff .sqlite .db .json .jsonl .ndjson .xml .yaml .yml .html .md .tex .svg .pdf .eps "
    ".ps .png .jpg .jpeg .gif .webp .bmp .tif .tiff .pbm .pgm .ppm .c .py .js .java .rs .go .wasm "
    ".o .so .gz .bz2 .xz .zst .lz4 .zip .tar .tgz .7z";

bool cli_path_ends(const char *path, const char *endings)
{
    const char *ending = strrchr(path, '.');
    for (const char *at = endings; ending && (at = strcasestr(at, ending)); at++)
        if (at[strlen(ending)] == ' ' || at[strlen(ending)] == '\0')
            return true;
    return false;
}

static int refuse_misnaming(const cli_file *output)
{
    const char *flag = output->role, *path = output->path, *writes = output->flag->writes;
    if (!cli_path_ends(path, FORMATS) || cli_path_ends(path, writes))
        return 0;
    return cli_usage_error("%s does not write %s files, so %s would be misnamed; it writes %s",
                           flag, strrchr(path, '.'), path, writes);
}

int cli_files_check(const cli_command *command)
{
    const char *on_stdin = NULL, *on_stdout = cli_json ? "--json" : NULL;
    cli_file file;
    for (size_t i = 0; (file = file_at(command, i)).role; i++) {
        if (file.path && file.flag->reads && is_standard_stream(&file)) {
            if (on_stdin)
                return cli_usage_error("%s and %s cannot both be standard input", on_stdin,
                                       file.role);
            on_stdin = file.role;
        }
        if (!file.path || !file.flag->writes)
            continue;
        if (on_stdout && cli_path_is_stdout(file.path))
            return cli_usage_error("%s and %s cannot both use standard output", file.role,
                                   on_stdout);
        if (cli_path_is_stdout(file.path))
            on_stdout = file.role;
        if (refuse_overwriting(command, &file) || refuse_misnaming(&file))
            return CLI_USAGE;
        int status = cli_speaks() ? cli_exit_status(nn_path_probe(file.path)) : 0;
        if (status != 0)
            return status;
    }
    return 0;
}
