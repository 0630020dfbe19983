#include "nn/nnsim/cli/cli_impl.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LONGEST_LINE = 4096 };

bool cli_json;
static bool quiet;
static bool ignored; /* main looks for --help and --version before any parsing */

const cli_flag cli_common_flags[] = {
    {"--json", NULL, "print the results as one JSON object", .on = &cli_json},
    {"--quiet", NULL, "no progress and no notes", .on = &quiet, .alias = "-q", .per_rank = true},
    {"--help", NULL, "show this help", .on = &ignored, .alias = "-h"},
    {"--version", NULL, "show the version", .on = &ignored},
    {0},
};

static const cli_command *running;
static bool speaks;

/* A file opened later would take the number of a closed standard stream, and receive its output.
 * The stand-in is open in the wrong direction, so that using it still fails. */
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            _exit(CLI_FAILURE);
}

void cli_console_open(const cli_command *command)
{
    occupy_closed_streams();
    setvbuf(stderr, NULL, _IOLBF, 0);
    /* Failed writes are to be reported, not fatal: a closed log must not cost a training run. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    running = command;
    speaks = arch_hosts_node_zero();
}

int cli_console_close(int status)
{
    arch_progress_end();
    if ((fflush(stdout) == 0 && !ferror(stdout)) || status != 0)
        return status;
    return cli_exit_status(arch_error_of_write("the results", errno));
}

bool cli_speaks(void)
{
    return speaks;
}

/* A terminal would break a long line within a word. A log keeps each message on one. */
static int message_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : INT_MAX;
}

static void put_lines(const char *prefix, char *text)
{
    arch_progress_end();
    fputs(prefix, stderr);
    for (int at = (int)strlen(prefix); text && *text; at = 0)
        cli_fold(stderr, strsep(&text, "\n"), at, 2, message_width());
}

void cli_say(nn_severity severity, const char *format, ...)
{
    if (!speaks || (quiet && severity == NN_NOTE))
        return;
    char text[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_lines(severity == NN_WARNING ? "warning: " : "", text);
}

/* Only the ranks of a parallel command can talk to one another. Otherwise each says its own. */
int cli_fail(int exit_status, const char *format, ...)
{
    char text[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    arch_error_set(exit_status == CLI_USAGE ? ARCH_EINVAL : ARCH_EFAIL, "%s", text);
    if (!speaks && running && running->parallel)
        return exit_status;
    speaks = true;
    put_lines("nnsim: ", text);
    if (exit_status == CLI_USAGE)
        fprintf(stderr, "Try 'nnsim %s%s--help'.\n", running ? running->name : "",
                running ? " " : "");
    return exit_status;
}

int cli_exit_status(arch_status status)
{
    if (status == ARCH_OK)
        return 0;
    if (status == ARCH_EINVAL)
        return cli_usage_error("%s", cli_last_failure().text);
    /* As in "nnsim predict ... | head": the reader has seen enough, and wants no message. */
    if (ferror(stdout) && arch_error_get_detail().system_error == EPIPE)
        return CLI_FAILURE;
    /* The node and the line matter only if the fault is in the program. */
    bool internal = status == ARCH_EMISUSE || status == ARCH_EDEADLOCK || status == ARCH_EOVERFLOW;
    return cli_error("%s", internal ? arch_error_message() : cli_last_failure().text);
}

arch_status cli_table_print(nn_table *table, FILE *out, nn_table_format format)
{
    arch_status status = nn_table_write(table, out, format);
    nn_table_destroy(table);
    return status;
}

bool cli_shows_progress(void)
{
    return speaks && !quiet;
}
