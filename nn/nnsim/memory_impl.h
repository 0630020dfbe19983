/* What the nnsim memory commands share. */
#ifndef NN_NNSIM_MEMORY_IMPL_H
#define NN_NNSIM_MEMORY_IMPL_H

#include "nn/memory/memory.h"
#include "nn/nnsim/console_impl.h"
#include "nn/nnsim/files_impl.h"
#include "nn/nnsim/machine_impl.h"

/* --steps and --asynchronous, and the options that they give. */
extern const cli_flag cli_recall_flags[];
nn_recall_options cli_recall_options(uint64_t seed);

/* Refuses the flags that belong to the other kind. Returns 0, or CLI_USAGE after a message. */
int cli_memory_check_flags(nn_memory_kind kind);

/* As cli_files_check, for a list of inputs besides. */
int cli_memory_check_files(cli_list list, const char *role, const cli_file *inputs,
                           const cli_file *outputs);

/* Has node 0 read the files, and gives all nodes the patterns. Collective. */
arch_status cli_patterns_share(arch_node *node, cli_list paths, const nn_reader_options *options,
                               nn_bit_list *patterns);

/* As in "SDM of 256 bits, 256 locations, radius 111". */
cli_phrase cli_memory_phrase(const nn_memory_design *design);

/* A new object that describes the memory. */
json_t *cli_memory_json(const nn_memory_info *info);

#endif
