/* A command is described by tables, from which its parser and its help both follow. */
#ifndef NN_NNSIM_CLI_FLAGS_IMPL_H
#define NN_NNSIM_CLI_FLAGS_IMPL_H

#include "nn/nn.h"

enum { CLI_MAX_SIZES = 64, CLI_MAX_TEXTS = 16, CLI_MAX_GROUPS = 16, CLI_MAX_OPERANDS = 4 };
enum { CLI_MAX_WIDTHS = NN_MAX_LAYERS + 1 };
enum { CLI_LINE_WIDTH = 80 };       /* of the help and other text for people */
enum { CLI_MAX_REPEATS = 1000000 }; /* of a measurement */

typedef struct {
    size_t count;
    size_t at[CLI_MAX_WIDTHS];
} cli_sizes;

/* Sorts the sizes, and leaves out repeats. */
void cli_sizes_sort(cli_sizes *sizes);

typedef struct {
    size_t count;
    const char *at[CLI_MAX_TEXTS + 1]; /* ending in NULL */
} cli_texts;

typedef struct {
    char text[CLI_MAX_WIDTHS * 8];
} cli_phrase;

/* Appends as much as fits. */
void cli_phrase_add(cli_phrase *phrase, const char *format, ...) ARCH_PRINTF(2);

typedef struct {
    int rows, columns;
} cli_grid;

typedef enum {
    CLI_POSITIVE,
    CLI_NOT_NEGATIVE,
    CLI_FRACTION, /* from 0 to below 1 */
    CLI_SHARE,    /* from 0 to 1 */
} cli_range;

/* One of the pointers is set. It gives the flag's type and receives its value. */
typedef struct {
    const char *name;  /* "--epochs" */
    const char *value; /* "N" in the help; NULL for a switch or a choice */
    const char *help;

    bool *on;
    const char **text;
    cli_texts *texts; /* the flag may be repeated */
    size_t *count;
    uint64_t *seed;
    double *real;
    void *choice;            /* an int or an enum */
    cli_sizes *sizes;        /* 256,128 */
    cli_grid *grid;          /* 4x8 */
    nn_quantiles *quantiles; /* 0.1,0.5,0.9 */

    const char *alias;        /* "-o" */
    const char *zero;         /* a word for a count of 0, no sizes or no grid, such as "all" */
    cli_range range;          /* of a count or a real; fractions may be given as 20% */
    size_t most;              /* of a count or of each size, if there is a limit */
    size_t longest;           /* of a list of sizes; by default CLI_MAX_SIZES */
    const char *const *words; /* of a choice, indexed by its values and ending in NULL */
    int first, last;          /* the values on offer, if not all are */
    bool per_rank;            /* ranks may differ in it */

    /* Of a text that names a file: */
    bool reads;
    const char *replaced_by[2]; /* the outputs that may overwrite this input */
    const char *writes;         /* the endings of its formats, as in ".csv .npy" */
    const char *by_default;     /* what messages call an output for which no flag was given */
} cli_flag;

typedef struct {
    const char *title;
    const cli_flag *flags; /* ending in {0} */
} cli_group;

typedef struct {
    size_t count;
    char *const *at;
} cli_list;

/* An operand names a file to read. */
typedef struct {
    const char *name; /* "MODEL" */
    const char **text;
    cli_list *list; /* instead of text, for a last operand that takes all that are left */
    bool optional;
} cli_operand;

typedef struct {
    const char *name; /* one word, or two as in "memory store" */
    const char *summary;
    const char *description; /* optional */
    const char *examples;    /* lines, each ending in a newline */
    cli_operand operands[CLI_MAX_OPERANDS];
    cli_group groups[CLI_MAX_GROUPS];
    bool parallel;    /* under a launcher every rank runs it; otherwise only the first does */
    int (*run)(void); /* returns the exit status */
} cli_command;

/* Stores the arguments that follow the command's name. Returns 0, or CLI_USAGE after a message.
 * May reorder argv. */
int cli_parse(const cli_command *command, int argc, char **argv);

/* Whether the arguments that were parsed had the flag of this name. */
bool cli_given(const char *name);

/* Its value as it was typed: "" for a switch, and NULL if it was not given. */
const char *cli_typed(const char *name);

/* The command's flag number index, counting through its groups; NULL after the last. */
const cli_flag *cli_flag_at(const cli_command *command, size_t index);

/* The first of the flags, ending in {0}, that was given; NULL if none was. */
const char *cli_first_given(const cli_flag *flags);

/* The words of a choice, with a separator between them. */
cli_phrase cli_flag_words(const cli_flag *flag, const char *separator);

/* Whether typed is probably a slip for meant. */
bool cli_resembles(const char *typed, const char *meant);

/* Whether typed is what other programs call the flag or the command that is meant. */
bool cli_is_familiar(const char *typed, const char *meant);

/* Prints a command's help. */
void cli_help(const cli_command *command);

/* Prints a line that has reached column `at`, folded between words so that further lines start at
 * column `indent` and end by `width`. Control codes do not get through. Splits text in place. */
void cli_fold(FILE *out, char *text, int at, int indent, int width);

/* Stores text through the flag's pointer. False if it is no such value. */
bool cli_value_store(const cli_flag *flag, const char *text);

/* Says what the flag takes, as in "a whole number from 1". */
cli_phrase cli_value_describe(const cli_flag *flag);

#endif
