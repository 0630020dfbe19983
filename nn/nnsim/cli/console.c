#include "nn/nnsim/cli/cli_impl.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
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
static void put_line(const char *text, size_t length)
{
    char line[LONGEST_LINE];
    snprintf(line, sizeof line, "%.*s", (int)length, text);
    nn_text_put_plain(stderr, line);
    putc('\n', stderr);
}

static void put_lines(const char *text)
{
    if (!speaks)
        return;
    cli_progress_end();
    while (*text) {
        size_t length = strcspn(text, "\n");
        put_line(text, length);
        text += length + (text[length] != '\0');
    }
}

__attribute__((format(printf, 2, 0))) static void say(const char *prefix, const char *format,
                                                      va_list arguments)
{
    char text[LONGEST_LINE];
    size_t used = (size_t)snprintf(text, sizeof text, "%s", prefix);
    vsnprintf(text + used, sizeof text - used, format, arguments);
    put_lines(text);
}

/* Only the ranks of a parallel command can talk to one another. Otherwise each says its own. */
__attribute__((format(printf, 2, 0))) static void complain(arch_status status, const char *format,
                                                           va_list arguments)
{
    char text[LONGEST_LINE];
    vsnprintf(text, sizeof text, format, arguments);
    arch_error_set(status, "%s", text);
    if (!speaks && running && running->parallel)
        return;
    speaks = true;
    cli_progress_end();
    fputs("nnsim: ", stderr);
    put_lines(text);
    if (status == ARCH_EINVAL)
        fprintf(stderr, "Try 'nnsim %s%s--help'.\n", running ? running->name : "",
                running ? " " : "");
}

int cli_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(ARCH_EFAIL, format, arguments);
    va_end(arguments);
    return CLI_FAILURE;
}

int cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(ARCH_EINVAL, format, arguments);
    va_end(arguments);
    return CLI_USAGE;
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

void cli_note(const char *format, ...)
{
    if (quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void cli_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}

/* A line that wrapped could not be replaced. */
static int room_on_terminal(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79;
}

static void show_progress(void)
{
    if (progress.on_terminal)
        fprintf(stderr, "\r%.*s\033[K", room_on_terminal(), progress.line);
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

cli_duration cli_duration_of(double seconds)
{
    cli_duration duration;
    double whole = round(seconds);
    if (whole < 60)
        snprintf(duration.text, sizeof duration.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (whole < 3600)
        snprintf(duration.text, sizeof duration.text, "%.0f min %.0f s", floor(whole / 60),
                 fmod(whole, 60));
    else
        snprintf(duration.text, sizeof duration.text, "%.6g h %.0f min", floor(whole / 3600),
                 floor(fmod(whole, 3600) / 60));
    return duration;
}
