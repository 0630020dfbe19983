/* What nnsim says, and where: results on stdout, all else on stderr. Under a launcher only the
 * first rank speaks; inside a run, call these from node 0. */
#ifndef NN_NNSIM_CONSOLE_IMPL_H
#define NN_NNSIM_CONSOLE_IMPL_H

#include "arch/arch.h"
#include "nn/nnsim/flags_impl.h"
#include "nn/report/table.h"

enum { CLI_FAILURE = 1, CLI_USAGE = 2 };

/* --json, --quiet, --help and --version, which every command lists as its last group. */
extern const cli_flag cli_common_flags[];
extern bool cli_json;

/* Prepares the standard streams. command, which may be NULL, is the one that usage errors cite. */
void cli_console_open(const char *command);

/* Returns the exit status, which becomes a failure if stdout could not be written. */
int cli_console_close(int status);

/* Whether this is the rank that prints and writes files. */
bool cli_speaks(void);

/* Print a message and return CLI_FAILURE or CLI_USAGE. */
int cli_error(const char *format, ...) ARCH_PRINTF(1);
int cli_usage_error(const char *format, ...) ARCH_PRINTF(1);

/* Returns 0 for ARCH_OK. Otherwise it prints the library's message, and returns CLI_USAGE for
 * ARCH_EINVAL, which says that a flag or a setting is wrong, and CLI_FAILURE for the rest. */
int cli_exit_status(arch_status status);

/* The status of two steps of which neither may cost the other, as a lost stdout must not cost a
 * plot. If both failed, the message is the second's. */
static inline arch_status cli_later_failure(arch_status first, arch_status second)
{
    return second != ARCH_OK ? second : first;
}

/* Writes a table of results, and destroys it. */
arch_status cli_table_print(nn_table *table, FILE *out, nn_table_format format);

/* A line of information, unless --quiet. */
void cli_note(const char *format, ...) ARCH_PRINTF(1);

/* A line that starts with "warning: ", also with --quiet. */
void cli_warning(const char *format, ...) ARCH_PRINTF(1);

/* Lines of information. With --quiet, only those that start with "warning: ". */
void cli_remarks(const char *lines);

/* A line of progress, which the next one replaces on a terminal. Lines that come too fast are left
 * out, but the latest is shown before anything else is said. */
void cli_progress(const char *format, ...) ARCH_PRINTF(1);
void cli_progress_end(void);

/* Seconds as "0.25 s", "3 min 20 s" or "2 h 5 min". */
typedef struct {
    char text[32];
} cli_duration;
cli_duration cli_duration_of(double seconds);

#endif
