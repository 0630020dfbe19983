/* The parts of nnsim memory. */
#ifndef NN_NNSIM_MEMORY_MEMORY_IMPL_H
#define NN_NNSIM_MEMORY_MEMORY_IMPL_H

#include "nn/nnsim/cli/cli_impl.h"

/* ---- What the commands share ---- */

/* --steps and --asynchronous, and the options that they give. */
extern const cli_flag cli_recall_flags[];
nn_recall_options cli_recall_options(uint64_t seed);

/* Without --kind, takes an SDM if a flag of its own was given. Refuses the flags that belong to the
 * other kind. Returns 0, or CLI_USAGE after a message. */
int cli_memory_choose_kind(nn_memory_kind *kind);

/* Has node 0 read the files, and gives all nodes the patterns. Collective. */
arch_status cli_patterns_share(arch_node *node, cli_list paths, const nn_reader_options *options,
                               nn_bit_list *patterns);

/* As in "SDM of 256 bits, 256 locations, radius 111". */
cli_phrase cli_memory_phrase(const nn_memory_design *design);

/* A new object that describes the memory. */
json_t *cli_memory_json(const nn_memory_info *info);

/* ---- nnsim memory capacity ---- */

enum { CLI_NOISE_LEVELS = 13, CLI_LOADS = 32, CLI_MAX_CASES = 256 };

/* The shares of bits flipped. */
extern const double cli_noise_levels[CLI_NOISE_LEVELS];

/* One design, over all seeds. */
typedef struct {
    nn_capacity first; /* with the first seed, but its account of failures covers all */
    size_t *capacities;
    double mean, deviation;
    bool reached; /* with every seed */

    /* For the plot: the mean shares recalled, at so many loads that reach well past the capacity.
     */
    size_t points;
    double loads[CLI_LOADS], exact[CLI_LOADS], close[CLI_LOADS];

    size_t load; /* patterns stored for the noisy cues; 0 if there were none */
    double restored[CLI_NOISE_LEVELS];
} cli_case;

static inline const nn_memory_design *cli_case_design(const cli_case *found)
{
    return &found->first.info.design;
}

typedef struct {
    cli_case *cases; /* any Hopfield networks first */
    size_t count, seeds;
    uint64_t seed; /* the first */
} cli_study;

/* Prints the results, as text on out or as JSON. */
arch_status cli_study_print(const cli_study *study, FILE *out);

/* Draws them as SVG. */
arch_status cli_study_plot(const cli_study *study, const char *path);

#endif
