/* The types of value that a flag can take. */
#ifndef NN_NNSIM_VALUES_IMPL_H
#define NN_NNSIM_VALUES_IMPL_H

#include "nn/nnsim/flags_impl.h"

/* Stores text through the flag's pointer. False if it is no such value. */
bool cli_value_store(const cli_flag *flag, const char *text);

/* Says what the flag takes, as in "a whole number from 1". */
void cli_value_describe(const cli_flag *flag, char *buffer, size_t size);

#endif
