#include "nn/net/grid_impl.h"

#include "nn/data/dataset_impl.h"
#include "nn/layout/replicated_impl.h"
#include "nn/net/net_impl.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* Bytes. Reading so much once more takes a millisecond or two. */
    SMALL_DATA = 256 * 1024,
    /* With more data or parameters, idle workers are woken too seldom to matter. */
    SMALL_NET = 1 << 20,
};

static bool is_set(const char *variable)
{
    const char *setting = getenv(variable);
    return setting && *setting;
}

void nn_grid_choose(arch_options *machine, nn_layout_kind layout, const nn_heritage *resumed)
{
    if (machine->rows || machine->columns)
        return;
    if (resumed) {
        machine->rows = resumed->rows;
        machine->columns = resumed->columns;
    } else if (!is_set("ARCH_GRID") && layout != NN_LAYOUT_SPREAD) {
        machine->rows = machine->columns = ARCH_AUTO;
    }
}

static bool workers_are_open(const arch_options *machine, nn_layout_kind layout)
{
    return !machine->workers && !is_set("ARCH_WORKERS") && layout != NN_LAYOUT_SPREAD &&
           arch_rank_count() == 1;
}

void nn_workers_choose(arch_options *machine, nn_layout_kind layout, const nn_design *design,
                       size_t patterns, size_t batch)
{
    const spread_kernels *kernels;
    nn_packing packing;
    size_t rows = batch ? nn_least(batch, patterns) : patterns;
    if (workers_are_open(machine, layout) &&
        spread_kernels_for(machine->kernel, design->type, &kernels) == ARCH_OK &&
        nn_packing_init(&packing, design, kernels) == ARCH_OK && packing.count <= SMALL_NET &&
        nn_crew_limit(packing.count, rows, rows == patterns) == 1)
        machine->workers = 1;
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

void nn_workers_choose_for_data(arch_options *machine, const char *path, const nn_arrays *arrays,
                                const nn_dataset_options *data, const nn_net_options *net,
                                const nn_train_options *training)
{
    if (!workers_are_open(machine, net->layout) || training->scheme || net->init ||
        !is_small(path, arrays, data))
        return;
    nn_dataset_shape shape;
    nn_design design = {.type = data->type};
    if (nn_dataset_preview(path, arrays, data, &shape) == ARCH_OK &&
        nn_design_choose_widths(&design, shape.inputs, shape.outputs, net) == ARCH_OK)
        nn_workers_choose(machine, net->layout, &design, shape.rows, training->batch);
}
