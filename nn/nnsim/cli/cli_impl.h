/* What nnsim's commands share. */
#ifndef NN_NNSIM_CLI_CLI_IMPL_H
#define NN_NNSIM_CLI_CLI_IMPL_H

#include "arch/base/try_impl.h"
#include "nn/nnsim/cli/flags_impl.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- The console: results on stdout, all else on stderr. Under a launcher only the first rank
 * speaks; inside a run, call these from node 0. ---- */

enum { CLI_FAILURE = 1, CLI_USAGE = 2 };

/* --json, --quiet, --help and --version, which every command lists as its last group. */
extern const cli_flag cli_common_flags[];
extern bool cli_json;

/* Prepares the standard streams for a command, which may be NULL. */
void cli_console_open(const cli_command *command);

/* Checks that all ranks were given the same flags. Returns 0, or an exit status after a message. */
int cli_ranks_meet(const cli_command *command);

/* Returns the exit status, which becomes a failure if stdout could not be written. */
int cli_console_close(int status);

/* Whether this is the rank that prints and writes files. */
bool cli_speaks(void);

/* Print a message and return CLI_FAILURE or CLI_USAGE. In a parallel command the other ranks keep
 * the message as their last failure, for main to hand to the first. */
int cli_fail(int exit_status, const char *format, ...) ARCH_PRINTF(2);
#define cli_error(...) cli_fail(CLI_FAILURE, __VA_ARGS__)
#define cli_usage_error(...) cli_fail(CLI_USAGE, __VA_ARGS__)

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

/* A line of information unless --quiet, or one that starts with "warning: " in any case. */
void cli_say(nn_severity severity, const char *format, ...) ARCH_PRINTF(2);
#define cli_note(...) cli_say(NN_NOTE, __VA_ARGS__)
#define cli_warning(...) cli_say(NN_WARNING, __VA_ARGS__)

/* arch_progress, unless --quiet. Whatever is said ends it; results need arch_progress_end. */
bool cli_shows_progress(void);
#define cli_progress(...) (cli_shows_progress() ? arch_progress(__VA_ARGS__) : (void)0)

/* ---- Remedies ---- */

typedef struct {
    char text[4096 + sizeof(nn_wording)];
} cli_message;

/* The cause of the library's last failure, and its remedy in terms of flags. */
cli_message cli_last_failure(void);

/* Say a remark, or all of them, likewise. --quiet leaves out the notes. */
void cli_remark(const nn_remark *remark);
void cli_stream_remarks(const nn_stream *stream);

/* ---- Files ---- */

/* Refuses two inputs from stdin, and an output that is also an input or another output, that takes
 * stdout from --json, that has the ending of a format that its flag does not write, or that cannot
 * be written. Changes no file. Returns 0, or an exit status after a message. */
int cli_files_check(const cli_command *command);

/* Whether path has one of the endings, as in ".csv .npy", in upper or lower case. */
bool cli_path_ends(const char *path, const char *endings);

/* Whether path, which may be NULL, names standard output. */
bool cli_path_is_stdout(const char *path);

/* ---- The one object that a command prints with --json ---- */

/* A number that is not finite becomes null. All return NULL if memory runs out. */
json_t *cli_json_number(double value);
json_t *cli_json_numbers(const double *values, size_t count);
json_t *cli_json_size(size_t value);
json_t *cli_json_sizes(const size_t *values, size_t count);

/* Text that is not UTF-8, as a file's name may be, becomes null. */
json_t *cli_json_text(const char *text);

/* Hand value over to an object or an array. If either is NULL or memory runs out, both are freed
 * and *container becomes NULL, which cli_json_print reports. */
void cli_json_set(json_t **container, const char *key, json_t *value);
void cli_json_append(json_t **container, json_t *value);

/* Prints object on stdout and frees it. Fails with ARCH_EIO or ARCH_ENOMEM. */
arch_status cli_json_print(json_t *object);

/* ---- What results call a model's targets ---- */

typedef struct {
    char text[32];
} cli_name;

/* The name of a numeric target or, with index 0, of a classifier's one. Where the training data
 * gave none, it is made up in spare. */
const char *cli_target_name(const nn_schema *schema, size_t index, cli_name *spare);

/* The label of a class, or else that name. */
const char *cli_label_or_name(const nn_schema *schema, size_t index, cli_name *spare);

/* The label or the name of each output. That of a quantile is like q0.9(price). */
json_t *cli_output_names(const nn_schema *schema);

/* ---- SIGINT, SIGTERM and SIGHUP. One that was ignored when nnsim started stays ignored. ---- */

/* From now on a signal only sets the flag. Another, a second or more later, ends the process. */
void cli_signals_defer(void);
extern volatile sig_atomic_t cli_signalled;

/* Has a signal remove the file at path, if that is not NULL, before it ends the process. */
void cli_signals_remove(const char *path);

/* ---- Where a command computes: the flags that choose, and the words that report it ---- */

/* --precision and --layout, and --grid and --workers. */
extern const cli_flag cli_machine_flags[], cli_grid_flags[];

/* The words of --precision. */
typedef enum { CLI_FLOAT, CLI_DOUBLE, CLI_FIXED16 } cli_precision_kind;
extern const char *const cli_precisions[];

/* Between a precision and the type of its weights. */
arch_type cli_weight_type(cli_precision_kind precision);
cli_precision_kind cli_precision_of(arch_type type, bool fixed16);

extern nn_layout_kind cli_layout;
extern cli_precision_kind cli_precision;

/* The options of a run. The grid is that of --grid, else of ARCH_GRID, else 4x8 with --layout
 * spread, else a node for each core. */
arch_options cli_run_options(void);

/* The same without a default for the grid. */
arch_options cli_given_options(void);

/* Loads the machine of --model, or of ARCH_MODEL without that flag. A failure names which. */
arch_status cli_machine_load(const char *name, arch_model *machine);

/* As in "784-64-10". */
cli_phrase cli_widths_phrase(const nn_design *design);

/* As in "spread layout, 4x8 grid, 2 workers, float, avx2 kernel". */
cli_phrase cli_machine_phrase(const nn_machine *machine, nn_layout_kind layout,
                              cli_precision_kind precision);

/* The same as a new object, with the keys layout, grid, workers, ranks, precision and kernel. */
json_t *cli_machine_json(const nn_machine *machine, nn_layout_kind layout,
                         cli_precision_kind precision);

/* ---- The flags that say how to read data and models ---- */

/* --header, --skip, --missing and the like. */
extern const cli_flag cli_reader_flags[];
#define CLI_READER_TITLE "Reading, where the content leaves a doubt"

/* Fills options from those flags. Returns 0, or CLI_USAGE after a message. */
int cli_reader_options(nn_reader_options *options);

/* What a model file from elsewhere leaves open: its activations, and the order of its layers. */
extern const cli_flag cli_model_flags[];

/* --precision, for the commands that predict. */
extern const cli_flag cli_predicting_flags[];
#define CLI_MODEL_TITLE "For a model that PyTorch saved"
#define CLI_LAYER_ORDER_FLAG(place)                                                              \
    {                                                                                            \
        "--layer-order", "LIST",                                                                 \
            "its layers from the inputs on, where names and shapes do not tell", .text = (place) \
    }

/* Loads a model under those flags. */
arch_status cli_model_load(const char *path, nn_model **model);

#endif
