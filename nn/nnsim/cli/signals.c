#include "nn/nnsim/cli/cli_impl.h"

#include <limits.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

ARCH_SHARED volatile sig_atomic_t cli_signalled;
static ARCH_SHARED atomic_llong signalled_at; /* milliseconds; 0 before the first signal */
static char unfinished[PATH_MAX];

static void end_process(int number)
{
    if (*unfinished)
        unlink(unfinished);
    signal(number, SIG_DFL);
    raise(number);
}

/* timeout and launchers signal both the process and its group, which is still one request. */
static void ask_to_stop(int number)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    long long now = clock.tv_sec * 1000LL + clock.tv_nsec / 1000000 + 1;
    long long first = 0;
    if (!atomic_compare_exchange_strong(&signalled_at, &first, now) && now - first >= 1000)
        end_process(number);
    cli_signalled = 1;
}

static void handle_with(void (*handler)(int))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

void cli_signals_defer(void)
{
    handle_with(ask_to_stop);
}

void cli_signals_remove(const char *path)
{
    if (path && snprintf(unfinished, sizeof unfinished, "%s", path) < PATH_MAX)
        handle_with(end_process);
    else
        *unfinished = '\0';
}
