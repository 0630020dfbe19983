#include "nn/nnsim/cli/cli_impl.h"

#include <fcntl.h>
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

static ARCH_SHARED struct {
    bool on_terminal;
    bool started, held; /* there has been a line; the latest has not been shown */
    double shown_at;
    char line[256];
} progress;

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
    progress.on_terminal = isatty(STDERR_FILENO);
}

int cli_console_close(int status)
{
    cli_progress_end();
    if ((fflush(stdout) == 0 && !ferror(stdout)) || status != 0)
        return status;
    return cli_exit_status(arch_error_of_write("the results", errno));
}

bool cli_speaks(void)
{
    return speaks;
}

/* Messages quote users' files, so control codes must not reach the terminal. */
static void put_lines(const char *prefix, char *text)
{
    cli_progress_end();
    fputs(prefix, stderr);
    while (text && *text) {
        nn_text_put_plain(stderr, strsep(&text, "\n"));
        putc('\n', stderr);
    }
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

/* A line that wrapped could not be replaced. */
static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79;
}

static void show_progress(void)
{
    if (progress.on_terminal)
        fprintf(stderr, "\r%.*s\033[K", terminal_width(), progress.line);
    else
        fprintf(stderr, "%s\n", progress.line);
    fflush(stderr);
    progress.held = false;
    progress.shown_at = arch_time();
}

void cli_progress(const char *format, ...)
{
    if (quiet || !speaks)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(progress.line, sizeof progress.line, format, arguments);
    va_end(arguments);
    progress.held = true;
    if (!progress.started || arch_time() - progress.shown_at >= (progress.on_terminal ? 0.1 : 1))
        show_progress();
    progress.started = true;
}

void cli_progress_end(void)
{
    if (progress.held)
        show_progress();
    if (progress.started && progress.on_terminal)
        putc('\n', stderr);
    progress.started = false;
}

cli_phrase cli_duration_of(double seconds)
{
    cli_phrase duration = {""};
    double whole = round(seconds);
    if (whole < 60)
        cli_phrase_add(&duration, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (whole < 3600)
        cli_phrase_add(&duration, "%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
    else
        cli_phrase_add(&duration, "%.6g h %.0f min", floor(whole / 3600),
                       floor(fmod(whole, 3600) / 60));
    return duration;
}
