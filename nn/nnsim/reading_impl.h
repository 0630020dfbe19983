/* The flags that say how to read data and models. */
#ifndef NN_NNSIM_READING_IMPL_H
#define NN_NNSIM_READING_IMPL_H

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

#endif
