/* The line of progress. On a terminal a thread of its own redraws it, so that its clock runs while
 * every worker is deep in one long call. */
#include "arch/collective/print.h"
#include "arch/core/machine/node.h"
#include "arch/host/host.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80, LONGEST_TEXT = 256, TICK_NANOSECONDS = 100 * 1000 * 1000 };

static const double QUIET_SECONDS = 1, LONGEST_LOG_GAP = 60;

static ARCH_SHARED struct {
    pthread_mutex_t lock;
    bool active, on_terminal, drawn, ticking;
    double started, changed, due;
    char text[LONGEST_TEXT];
} line = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool terminal_can_redraw(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

/* A job in the background must not draw over what its user is typing. */
static bool in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* A line that wrapped could not be replaced, and some terminals wrap at their last column. */
static int usable_columns(void)
{
    struct winsize size;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col;
    return (known ? size.ws_col : USUAL_COLUMNS) - 1;
}

/* How much of the text to show: whole fields, or failing that whole words. */
static int fitting_length(const char *text, int room)
{
    int words = 0, fields = 0;
    for (int i = 1; i <= room && text[i - 1]; i++) {
        if (text[i - 1] == ' ' || (text[i] && text[i] != ' '))
            continue;
        words = i;
        fields = !text[i] || text[i + 1] == ' ' ? i : fields;
    }
    return fields ? fields : words;
}

static void draw(double now)
{
    char clock[32] = "";
    if (now - line.changed >= QUIET_SECONDS)
        snprintf(clock, sizeof clock, " (%.0f s)", floor(now - line.changed));
    int length = fitting_length(line.text, usable_columns() - (int)strlen(clock));
    (void)fprintf(stderr, "\r%.*s%s\033[K", length, line.text, clock);
    (void)fflush(stderr);
    line.drawn = true;
    line.due = now + 1e-9 * TICK_NANOSECONDS;
}

/* The lines of a log thin out as the work goes on. */
static void log_line(double now)
{
    (void)fprintf(stderr, "%.*s\n", fitting_length(line.text, USUAL_COLUMNS), line.text);
    line.due = now + fmin(fmax((now - line.started) / 10, QUIET_SECONDS), LONGEST_LOG_GAP);
}

static void show_if_due(double now)
{
    if (now < line.due)
        return;
    if (!line.on_terminal)
        log_line(now);
    else if (!in_background())
        draw(now);
}

static void *tick(void *unused)
{
    for (bool ticking = true; ticking;) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        pthread_mutex_lock(&line.lock);
        ticking = line.ticking = line.active && line.on_terminal;
        if (ticking)
            show_if_due(arch_time());
        pthread_mutex_unlock(&line.lock);
    }
    return unused;
}

/* The thread takes none of the program's signals. Without it, each call still draws. */
static void start_ticking(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    line.ticking = pthread_create(&thread, NULL, tick, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (line.ticking)
        pthread_detach(thread);
}

static void begin(double now)
{
    line.active = true;
    line.on_terminal = terminal_can_redraw();
    line.started = now;
    line.due = now + QUIET_SECONDS;
    if (line.on_terminal && !line.ticking)
        start_ticking();
}

void arch_progress(const char *format, ...)
{
    if (arch_self() && arch_node_id(arch_self()) != 0)
        return;
    pthread_mutex_lock(&line.lock);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    line.changed = arch_time();
    if (!line.active)
        begin(line.changed);
    show_if_due(line.changed);
    pthread_mutex_unlock(&line.lock);
}

void arch_progress_end(void)
{
    pthread_mutex_lock(&line.lock);
    if (line.drawn) {
        (void)fputs("\r\033[K", stderr);
        (void)fflush(stderr);
    }
    line.active = line.drawn = false;
    pthread_mutex_unlock(&line.lock);
}
