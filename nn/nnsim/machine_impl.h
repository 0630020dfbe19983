/* Where a command computes: the flags that choose, and the words that report it. */
#ifndef NN_NNSIM_MACHINE_IMPL_H
#define NN_NNSIM_MACHINE_IMPL_H

#include "nn/net/design.h"
#include "nn/nnsim/flags_impl.h"
#include "nn/nnsim/json_impl.h"

/* --precision and --layout, and --grid and --workers. */
extern const cli_flag cli_machine_flags[], cli_grid_flags[];

/* The words of --precision, by arch_type. */
extern const char *const cli_precisions[];

nn_layout_kind cli_layout(void);
arch_type cli_precision(void);

/* The options of a run. The grid is that of --grid, else of ARCH_GRID, else 4x8 with --layout
 * spread, else a node for each core. */
arch_options cli_run_options(void);

/* The same without a default for the grid. */
arch_options cli_given_options(void);

/* Loads the machine of --model, or of ARCH_MODEL without that flag. A failure names which. */
arch_status cli_machine_load(const char *name, arch_model *machine);

typedef struct {
    char text[CLI_MAX_SIZES * 8];
} cli_phrase;

/* As in "784-64-10". */
cli_phrase cli_widths_phrase(const nn_design *design);

/* As in "spread layout, 4x8 grid, 2 workers, float, avx2 kernel". */
cli_phrase cli_machine_phrase(const arch_node *node, nn_layout_kind layout, arch_type type);

/* The same as a new object, with the keys layout, grid, workers, ranks, precision and kernel. */
json_t *cli_machine_json(const arch_node *node, nn_layout_kind layout, arch_type type);

#endif
