/* The files that commands name: whether they clash, and where results may go. */
#ifndef NN_NNSIM_FILES_IMPL_H
#define NN_NNSIM_FILES_IMPL_H

#include "arch/arch.h"

/* A file, and the flag or operand that names it. path may be NULL. */
typedef struct {
    const char *role;
    const char *path;
} cli_file;

/* Refuses two inputs from stdin, a plot that is named as another format, and an output that is
 * also an input or another output or that takes stdout from --json. Both lists end in {0}. Returns
 * 0, or CLI_USAGE after a message. */
int cli_files_check(const cli_file *inputs, const cli_file *outputs);

/* Tries whether the outputs can be written, so that no work is lost for that. Changes none. */
arch_status cli_files_probe(const cli_file *outputs);

/* Whether path ends in ending, in upper or lower case. */
bool cli_path_ends(const char *path, const char *ending);

/* Whether path, which may be NULL, names standard output. */
bool cli_path_is_stdout(const char *path);

#endif
