#include "arch/transport/launcher_impl.h"

#include "arch/machine/machine_impl.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const arch_launcher alone = {.ranks = 1};

static int number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    long number = text ? strtol(text, NULL, 10) : 0;
    return number > 0 && number < INT_MAX ? (int)number : 0;
}

arch_launcher arch_launcher_find(const arch_options *options)
{
    /* Slurm comes after the launchers that may run inside one of its steps. The variables that
     * plain sbatch sets are not here: a batch script is no rank. */
    static const struct {
        const char *ranks, *rank;
    } known[] = {
        {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
        {"PMI_SIZE", "PMI_RANK"},
        {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
    };
    if (options->mpi == ARCH_OFF)
        return alone;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        int ranks = number_in(known[i].ranks);
        if (ranks == 1)
            return alone;
        if (ranks)
            return (arch_launcher){known[i].ranks, number_in(known[i].rank), ranks};
    }
    if (getenv("PMIX_RANK"))
        return (arch_launcher){"PMIX_RANK", number_in("PMIX_RANK"), 0};
    return alone;
}

arch_launcher arch_launcher_by_default(void)
{
    /* A bad ARCH_MPI is for arch_run to report, and must not replace the caller's last failure. */
    arch_failure last = *arch_own_failure();
    arch_options options = {0};
    if (arch_settings_resolve_mpi(&options) != ARCH_OK)
        *arch_own_failure() = last;
    return arch_launcher_find(&options);
}

/* Open MPI binds each rank to a core or a socket unless told otherwise. */
static bool is_bound_by_default(void)
{
    static const char *const requests[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_bind_to_core",
        "OMPI_MCA_hwloc_base_bind_to_socket", "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_hwloc_base_cpu_set",        "OMPI_MCA_hwloc_base_slot_list",
        "OMPI_MCA_rmaps_base_mapping_policy", "OMPI_MCA_rmaps_base_cpus_per_rank",
        "OMPI_MCA_rmaps_ppr_pattern",         "OMPI_MCA_rmaps_ppr_n_persocket",
        "OMPI_MCA_rmaps_rank_file_path",      "OMPI_MCA_orte_rankfile",
    };
    if (!getenv("OMPI_MCA_orte_bound_at_launch"))
        return false;
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        if (getenv(requests[i]))
            return false;
    return true;
}

void arch_launcher_bind(const arch_cpus *binding)
{
    sched_setaffinity(0, sizeof *binding, binding->set); /* a refusal only costs speed */
}

bool arch_launcher_unbind(arch_cpus *binding)
{
    if (!is_bound_by_default())
        return false;
    /* Take the launcher's own CPUs. If the parent is a script, bound like us, ask for all, and the
     * system grants those that the job may have. */
    arch_cpus wider;
    arch_host_cpus(0, binding);
    arch_host_cpus(getppid(), &wider);
    if (arch_cpus_count(&wider) <= arch_cpus_count(binding))
        memset(&wider, 0xFF, sizeof wider);
    arch_launcher_bind(&wider);
    return true;
}
