#include "arch/host/host_impl.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static int number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    long number = text ? strtol(text, NULL, 10) : 0;
    return number > 0 && number < INT_MAX ? (int)number : 0;
}

arch_launcher arch_launcher_find(arch_switch mpi)
{
    /* Slurm comes after the launchers that may run inside one of its steps. The variables that
     * plain sbatch sets are not here: a batch script is no rank. */
    static const struct {
        const char *sign, *rank;
        bool counts_ranks;
    } known[] = {
        {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", true},
        {"PMI_SIZE", "PMI_RANK", true},
        {"PMI_PORT", "PMI_ID", false},
        {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", true},
        {"PMIX_RANK", "PMIX_RANK", false},
    };
    for (size_t i = 0; mpi != ARCH_OFF && i < sizeof known / sizeof *known; i++) {
        int ranks = known[i].counts_ranks ? number_in(known[i].sign) : 0;
        if (ranks == 1)
            return (arch_launcher){.ranks = 1, .launched = true};
        if (known[i].counts_ranks ? ranks > 0 : getenv(known[i].sign) != NULL)
            return (arch_launcher){known[i].sign, number_in(known[i].rank), ranks, true};
    }
    return (arch_launcher){.ranks = 1};
}

int arch_launcher_spare_cores(int used)
{
    int cores = arch_host_cores(getppid());
    return cores > used ? cores - used : 0;
}
