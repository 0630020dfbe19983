/* The files that commands name: how to read data and models, and where results may go. */
#ifndef NN_NNSIM_FILES_IMPL_H
#define NN_NNSIM_FILES_IMPL_H

#include "nn/model/model.h"
#include "nn/nnsim/flags_impl.h"

/* --header, --skip, --missing and the like. */
extern const cli_flag cli_reader_flags[];
#define CLI_READER_TITLE "Reading, where the content leaves a doubt"

/* Fills options from those flags. Returns 0, or CLI_USAGE after a message. */
int cli_reader_options(nn_reader_options *options);

/* The activations of a model file that names none. */
extern const cli_flag cli_model_flags[];
#define CLI_MODEL_TITLE "For a model that PyTorch saved"

/* Loads a model under those flags. */
arch_status cli_model_load(const char *path, nn_model **model);

/* A file, and the flag or operand that names it. path may be NULL. */
typedef struct {
    const char *role;
    const char *path;
} cli_file;

/* Refuses two inputs from stdin, and an output that is also an input or another output or that
 * takes stdout from --json. Both lists end in {0}. Returns 0, or CLI_USAGE after a message. */
int cli_files_check(const cli_file *inputs, const cli_file *outputs);

/* Tries whether the outputs can be written, so that no work is lost for that. Changes none. */
arch_status cli_files_probe(const cli_file *outputs);

/* Whether path ends in ending, in upper or lower case. */
bool cli_path_ends(const char *path, const char *ending);

/* Whether path, which may be NULL, names standard output. */
bool cli_path_is_stdout(const char *path);

#endif
