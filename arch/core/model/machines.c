/* The built-in machines. doc/models.md and doc/tables.md say where the constants come from. */
#include "arch/core/model/model_impl.h"

static const arch_model machines[] = {
    {
        .name = "cm5",
        .hosts = 32,
        .products = ARCH_PRODUCTS_BLOCKS,
        /* Fitted by "nnsim tables --fit": */
        .vector_rate = 85.46e6,
        .operation_time = 167.3e-6,
        .product_time = 2.753e-3,
        .scalar_rate = 2.044e6,
        .move_time = 0.6269e-6,
        /* Assumed: */
        .vector_half_length = 8,
        .function_time = 5e-6,
        .topology = ARCH_FAT_TREE,
        .byte_time = 0.1e-6,
        .message = {.latency = 80e-6, .occupancy = 40e-6},
        .barrier_time = 5e-6,
    },
    {
        .name = "ipsc2",
        .hosts = 32,
        .scalar_rate = 1 / 12.3e-6,
        .function_time = 10 * 12.3e-6,
        .topology = ARCH_HYPERCUBE,
        .byte_time = 0.3593e-6,
        .message = {.latency = 674.4e-6, .hop_latency = 31.23e-6, .occupancy = 500e-6},
        .short_bytes = 100,
        .short_message = {.latency = 362e-6, .hop_latency = 10.5e-6, .occupancy = 240e-6},
    },
    {
        .name = "transputer",
        .hosts = 8,
        .scalar_rate = 200e3,
        .topology = ARCH_RING,
        .byte_time = 37.5e-6,
    },
};

const arch_model *arch_model_built_in(const char *name)
{
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++)
        if (strcmp(name, machines[i].name) == 0)
            return &machines[i];
    return NULL;
}
