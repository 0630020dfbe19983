#include "nn/net/grid_impl.h"

#include "nn/data/dataset_impl.h"
#include "nn/layout/replicated_impl.h"
#include "nn/net/net_impl.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Reading so much once more takes a millisecond or two. With more data, idle nodes are consulted
 * too seldom to matter. */
enum { SMALL_DATA = 256 * 1024 };

bool nn_grid_choose(arch_options *machine, nn_layout_kind layout, const nn_heritage *resumed)
{
    if (machine->rows || machine->columns)
        return false;
    if (resumed) {
        machine->rows = resumed->rows;
        machine->columns = resumed->columns;
        return false;
    }
    const char *setting = getenv("ARCH_GRID");
    if ((setting && *setting) || layout == NN_LAYOUT_SPREAD)
        return false;
    machine->rows = machine->columns = ARCH_AUTO;
    return true;
}

static arch_status probe(arch_node *node, void *plain)
{
    if (arch_node_id(node) == 0)
        *(bool *)plain = arch_rank_count() == 1 && !arch_node_model(node);
    return ARCH_OK;
}

/* Whether there is one process and no model. Only a run can tell: some launchers do not say how
 * many ranks they start. */
static bool may_narrow(const arch_options *machine)
{
    bool plain = false;
    arch_options brief = *machine;
    brief.workers = 1;
    brief.stats = ARCH_OFF;
    return !machine->mapping && arch_run(&brief, probe, &plain) == ARCH_OK && plain;
}

static bool one_node_suffices(const arch_options *machine, const nn_design *design, size_t patterns,
                              size_t batch)
{
    const spread_kernels *kernels;
    nn_packing packing;
    size_t size = design->type == ARCH_DOUBLE ? sizeof(double) : sizeof(float);
    return spread_kernels_find(machine->kernel, size, &kernels) == ARCH_OK &&
           nn_packing_init(&packing, design, kernels) == ARCH_OK &&
           nn_crew_limit(packing.count, nn_least(batch, patterns), batch >= patterns) == 1;
}

void nn_grid_narrow(arch_options *machine, const nn_design *design, size_t patterns, size_t batch)
{
    if (may_narrow(machine) &&
        one_node_suffices(machine, design, patterns, batch ? batch : patterns))
        machine->rows = machine->columns = 1;
}

/* A pipe could not be read again. */
static bool is_small_file(const char *path)
{
    struct stat about;
    return strcmp(path, "-") != 0 && stat(path, &about) == 0 && S_ISREG(about.st_mode) &&
           about.st_size <= SMALL_DATA;
}

static bool is_small(const char *path, const nn_arrays *arrays, const nn_dataset_options *data)
{
    if (path)
        return is_small_file(path) && (!data->targets || is_small_file(data->targets));
    return arrays &&
           (double)arrays->rows * (double)arrays->input_columns * sizeof(float) <= SMALL_DATA;
}

void nn_grid_narrow_for_data(arch_options *machine, const char *path, const nn_arrays *arrays,
                             const nn_dataset_options *data, const nn_net_options *net,
                             const nn_train_options *training)
{
    if (training->scheme || !may_narrow(machine))
        return;
    size_t batch = training->batch ? training->batch : NN_BATCH_ALL;
    nn_dataset_shape shape;
    nn_design design = {.type = data->type};
    bool suffices = nn_crew_limit(SIZE_MAX, batch, false) == 1;
    if (!suffices && !net->init && is_small(path, arrays, data) &&
        nn_dataset_preview(path, arrays, data, &shape) == ARCH_OK &&
        nn_design_choose_widths(&design, shape.inputs, shape.outputs, net) == ARCH_OK)
        suffices = one_node_suffices(machine, &design, shape.rows, batch);
    if (suffices)
        machine->rows = machine->columns = 1;
}
