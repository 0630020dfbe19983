/* Our side of memory.py: loads a memory, recalls from each cue by itself, writes the answers, and
 * prints the mean seconds of a recall in the median of several rounds. */
#include "nn/nn.h"

#include <stdlib.h>

enum { ROUNDS = 5 };

static int compare(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static arch_status measure(arch_node *node, void *arg)
{
    char **paths = arg;
    nn_memory *memory;
    nn_bit_list cues = {0};
    arch_status status = nn_memory_load(node, paths[0], &memory);
    if (status == ARCH_OK)
        status = nn_bit_list_read(&cues, paths[1], NULL);
    nn_bit_list answers = {.bits = cues.bits};
    if (status == ARCH_OK)
        status = nn_bit_list_grow(&answers, cues.count);
    if (status != ARCH_OK)
        return status;

    double seconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = arch_team_time(arch_world(node));
        for (size_t k = 0; k < cues.count; k++)
            nn_memory_recall(memory, nn_bit_list_at(&cues, k), NULL, nn_bit_list_at(&answers, k));
        seconds[round] = (arch_team_time(arch_world(node)) - start) / (double)cues.count;
    }
    if (arch_node_id(node) != 0)
        return ARCH_OK;
    qsort(seconds, ROUNDS, sizeof *seconds, compare);
    arch_print(node, "%.9f", seconds[ROUNDS / 2]);
    return nn_bit_list_save(&answers, paths[2], NN_BITS_NPY);
}

int main(int argc, char **argv)
{
    if (argc == 4 && arch_run(NULL, measure, argv + 1) == ARCH_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", argc == 4 ? arch_error_message() : "usage: memory MEMORY CUES ANSWERS");
    return EXIT_FAILURE;
}
