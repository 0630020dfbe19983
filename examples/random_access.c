/* Random updates of a table that is spread over the nodes, as in HPC Challenge's RandomAccess.
 *
 * Each random word is combined by exclusive or into the entry that its low bits name. As in that
 * benchmark, a node may hold back 1,024 updates at a time. */
#include "flags.h"

enum { BATCH = 1024 };

static const program self = {
    "random_access", "Usage: random_access [--size N] [--steps N]\n"
                     "\n"
                     "Updates a table at random, checks the result and times the updates.\n"
                     "\n"
                     "Flags:\n"
                     "  --size N    the table has 2^N words (default 16)\n"
                     "  --steps N   the batches of 1,024 updates, over all nodes (default 256)\n"
                     "  -h, --help  show this help\n"
                     "  --version   show the version\n"
                     "\n"
                     "Examples:\n"
                     "  random_access --size 25 --steps 20000\n"};

typedef struct {
    size_t size, steps;
} task;

static uint64_t random_word(uint64_t number)
{
    uint64_t word = (number + 1) * 0x9E3779B97F4A7C15U;
    word = (word ^ word >> 32) * 0xD6E8FEB86659FD93U;
    return word ^ word >> 32;
}

/* Returns the exclusive or of the batch's words. */
static uint64_t update(arch_array *table, size_t batch)
{
    uint64_t words[BATCH], all = 0;
    size_t positions[BATCH], mask = arch_array_count(table) - 1;
    for (size_t i = 0; i < BATCH; i++) {
        all ^= words[i] = random_word(batch * BATCH + i);
        positions[i] = words[i] & mask;
    }
    arch_array_accumulate(table, positions, BATCH, words, arch_bit_xor(ARCH_UINT64));
    return all;
}

static arch_status random_access(arch_node *node, void *arg)
{
    const task *job = arg;
    arch_team *world = arch_world(node);
    size_t entries = (size_t)1 << job->size;
    arch_tiling tiling = {sizeof(uint64_t), .dimensions = 1, .axes = {{.extent = entries}}};
    arch_array *table;
    if (arch_array_create_tiled(node, &tiling, &table) != ARCH_OK)
        return arch_error_status();
    arch_range batches = arch_block_range(job->steps, arch_node_count(node), arch_node_id(node));

    uint64_t balance = 0;
    arch_progress("taking %zu steps", job->steps);
    double start = arch_team_time(world);
    for (size_t batch = batches.first; batch < batches.end; batch++)
        balance ^= update(table, batch);
    arch_charge(node, &(arch_work){.scalar_flops = 8 * BATCH * (double)batches.count});
    double seconds = arch_team_time(world) - start;

    /* The low bits of an entry are its position or else 0, unless a word has gone astray. And the
     * entries cancel the words, unless one was lost. */
    arch_tile tile = arch_array_tile(table);
    for (ptrdiff_t i = 0; i < tile.count[0]; i++) {
        uint64_t entry = ((const uint64_t *)tile.data)[i], low = entry & (entries - 1);
        if (low != 0 && low != (uint64_t)(tile.first[0] + i))
            return ARCH_FAIL(ARCH_EFAIL, "entry %td has another's update", tile.first[0] + i);
        balance ^= entry;
    }
    arch_allreduce(world, &balance, &balance, 1, arch_bit_xor(ARCH_UINT64));
    if (balance != 0)
        return ARCH_FAIL(ARCH_EFAIL, "an update was lost");
    if (arch_node_id(node) == 0)
        arch_print(node, "All %zu updates are right.\nThe steps took %.6f s.", job->steps * BATCH,
                   seconds);
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    task job = {.size = 16, .steps = 256};
    const flag flags[] = {{"--size", .number = &job.size, .least = 1, .most = 48},
                          {"--steps", .number = &job.steps, .least = 1, .most = 1 << 30},
                          {0}};
    flags_parse(&self, flags, argv);
    arch_status status = arch_run(NULL, random_access, &job);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "random_access: %s\n", arch_error_message());
    return status != ARCH_OK;
}
