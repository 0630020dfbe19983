#include "nn/nnsim/files_impl.h"

#include "nn/file/net_file_impl.h"
#include "nn/nnsim/console_impl.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const formats[] = {"auto", "table", "fann", "libsvm", "npy", "idx", NULL};
static const char *const decimals[] = {".", ",", NULL};

static struct {
    bool header, no_header;
    size_t skip;
    cli_texts missing;
    const char *separator;
    int decimal, format;
} reader;

const cli_flag cli_reader_flags[] = {
    {"--header", NULL, "the first row names the columns", .on = &reader.header},
    {"--no-header", NULL, "the first row is data", .on = &reader.no_header},
    {"--skip", "N", "pass over the first N lines", .count = &reader.skip,
     .range = CLI_NOT_NEGATIVE},
    {"--missing", "MARK", "a further mark of a missing value; may be repeated",
     .texts = &reader.missing},
    {"--separator", "C", "between fields: a character, tab or space", .text = &reader.separator},
    {"--decimal", NULL, "the decimal mark", .choice = &reader.decimal, .words = decimals},
    {"--format", NULL, "the file's format (default: by its content)", .choice = &reader.format,
     .words = formats},
    {0},
};

static char separator_named(const char *name)
{
    if (strcmp(name, "tab") == 0 || strcmp(name, "\\t") == 0)
        return '\t';
    if (strcmp(name, "space") == 0)
        return ' ';
    return name[1] || isalnum((unsigned char)name[0]) ? '\0' : name[0];
}

int cli_reader_options(nn_reader_options *options)
{
    *options = (nn_reader_options){
        .format = reader.format ? formats[reader.format] : NULL,
        .header = reader.header ? NN_HEADER_YES : NN_HEADER_AUTO,
        .skip = reader.skip,
        .separator = reader.separator ? separator_named(reader.separator) : '\0',
        .decimal = cli_given("--decimal") ? *decimals[reader.decimal] : '\0',
        .missing = reader.missing.count ? reader.missing.at : NULL,
    };
    if (reader.no_header)
        options->header = NN_HEADER_NO;
    if (reader.header && reader.no_header)
        return cli_usage_error("--header and --no-header exclude each other");
    if (reader.separator && !options->separator)
        return cli_usage_error("--separator needs one punctuation mark, tab or space, not '%s'",
                               reader.separator);
    return 0;
}

static int activation, output_activation;

const cli_flag cli_model_flags[] = {
    {"--activation", NULL, "of the hidden layers", .choice = &activation,
     .words = nn_activation_names, .first = NN_TANH, .last = NN_LINEAR},
    {"--output-activation", NULL, "default: linear; softmax makes a classifier",
     .choice = &output_activation, .words = nn_activation_names, .first = NN_TANH},
    {0},
};

arch_status cli_model_load(const char *path, nn_model **model)
{
    nn_model_options options = {.activation = (nn_activation)activation,
                                .output_activation = (nn_activation)output_activation};
    return nn_model_load(path, &options, model);
}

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
            refuse_overwriting(output, output + 1, STDOUT_FILENO))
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
