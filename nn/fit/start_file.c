#include "nn/fit/fit_impl.h"

#include "nn/base/base_impl.h"
#include "nn/model/model_impl.h"
#include "nn/train/train_impl.h"

#include <stdatomic.h>

typedef struct {
    const char *path;
    nn_heritage *heritage;
    nn_schema *schema;
    atomic_flag stored; /* by one node of each process */
} errand;

static arch_status read_file(errand *e, nn_heritage *found)
{
    nn_model_file *file;
    arch_status status = nn_model_file_open(e->path, &file);
    if (status != ARCH_OK)
        return status;
    *found = (nn_heritage){file->design.type, file->layout, file->grid_rows,
                           .columns = file->grid_columns};
    /* Damage here matters only to a resumed training, which reports it. */
    nn_snapshot kept;
    if (file->checkpoint && nn_snapshot_from_json(file->checkpoint, e->path, &kept) == ARCH_OK)
        found->seed = kept.seed;
    if (file->schema)
        status = nn_model_read_schema(file, &e->schema);
    nn_model_file_close(file);
    return status;
}

static arch_status share(arch_node *node, void *arg)
{
    errand *e = arg;
    nn_heritage found = {0};
    arch_status status = nn_is_root() ? read_file(e, &found) : ARCH_OK;
    if (status != ARCH_OK)
        return status;
    arch_broadcast(arch_world(node), &found, sizeof found, 0);
    if (!atomic_flag_test_and_set(&e->stored))
        *e->heritage = found;
    return ARCH_OK;
}

arch_status nn_heritage_read(const char *path, const arch_options *machine, nn_heritage *heritage)
{
    *heritage = (nn_heritage){0};
    errand e = {.path = path, .heritage = heritage, .stored = ATOMIC_FLAG_INIT};
    arch_options brief = *machine;
    brief.rows = brief.columns = ARCH_AUTO;
    brief.mapping = NULL;
    brief.stats = ARCH_OFF;
    arch_status status = arch_run(&brief, share, &e);
    heritage->schema = e.schema;
    return status;
}
