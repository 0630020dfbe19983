/* Under a launcher, the ranks of a parallel command meet before it starts. From then on MPI is
 * running, so a rank that fails can tell the others. */
#include "nn/nnsim/cli/cli_impl.h"

/* A text is most often a file's name, which only the first rank uses. */
static const char *setting_of(const cli_flag *flag)
{
    if (!cli_given(flag->name))
        return "not given";
    return flag->on || flag->text || flag->texts ? "given" : cli_typed(flag->name);
}

/* Ranks that were given different flags would each do their share of a different job. */
static arch_status compare_flags(arch_node *node, const cli_command *command)
{
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(command, i)); i++) {
        cli_phrase own = {""};
        cli_phrase_add(&own, "%s", setting_of(flag));
        cli_phrase first = own;
        arch_broadcast(arch_world(node), &first, sizeof first, 0);
        if (!flag->per_rank && strcmp(own.text, first.text) != 0)
            return ARCH_FAIL(ARCH_EINVAL, "the ranks differ in %s: %s on rank 0, %s on rank %d",
                             flag->name, first.text, own.text, arch_node_id(node));
    }
    return ARCH_OK;
}

static arch_status meet(arch_node *node, void *command)
{
    ARCH_TRY(compare_flags(node, command));
    int32_t idle = arch_idle_cores(node);
    arch_allreduce(arch_world(node), &idle, &idle, 1, arch_max(ARCH_INT32));
    if (idle > 0 && arch_node_id(node) == 0)
        cli_note("note: the launcher's binding leaves %d core%s of a host idle; start more ranks, "
                 "or use mpirun --bind-to none",
                 idle, idle == 1 ? "" : "s");
    return ARCH_OK;
}

int cli_ranks_meet(const cli_command *command)
{
    /* A command that models a machine does so on the first rank alone, or refuses. */
    const char *variable = getenv("ARCH_MODEL");
    char *model = variable ? strdup(variable) : NULL;
    unsetenv("ARCH_MODEL");
    arch_options options = {.rows = arch_rank_count(), .columns = 1, .stats = ARCH_OFF};
    arch_status status = arch_run(&options, meet, (void *)command);
    if (model)
        setenv("ARCH_MODEL", model, 1);
    free(model);
    return cli_exit_status(status);
}
