/* The built-in machines. doc/tables.md explains the constants of the CM-5. */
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
        /* From Mak and Egecioglu. A flop is the time for an element and a dimension in their
         * Table 6, and a tanh is assumed to take ten. */
        .scalar_rate = 1 / 12.3e-6,
        .function_time = 10 * 12.3e-6,
        .topology = ARCH_HYPERCUBE,
        /* The time for a byte is from Table 4, and the latencies from equation 2 or, for short
         * messages, Table 3. An occupancy is the time for each node of a sequential broadcast in
         * Table 5. An empty message counts as a short one, though it was 18% quicker. */
        .byte_time = 0.3593e-6,
        .message = {.latency = 674.4e-6, .hop_latency = 31.23e-6, .occupancy = 500e-6},
        .short_bytes = 100,
        .short_message = {.latency = 362e-6, .hop_latency = 10.5e-6, .occupancy = 240e-6},
    },
    {
        .name = "transputer",
        .hosts = 8,
        /* From Vanhala and Kaski: 5 us for an operation, and 150 us for a word of four bytes. */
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
