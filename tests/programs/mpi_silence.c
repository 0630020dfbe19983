/* Ranks that fall silent for good reasons and for bad ones: mpi_silence STEP...
 *
 * Each step is a run, or something that ranks do between runs. A rank has one node. */
#include <arch/arch.h>

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_last(const arch_node *node)
{
    return arch_node_id(node) == arch_node_count(node) - 1;
}

/* Stands for a long computation. It outlasts the timeout of the tests, and calls nothing. */
static void stay_away(void)
{
    sleep(3);
}

/* Prints each rank's process and host, and has the nodes meet until there is a file "enough". */
static arch_status talk(arch_node *node, void *arg)
{
    (void)arg;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    arch_print_ordered(arch_world(node), "%d %s", (int)getpid(), host);
    for (bool enough = false; !enough; arch_sleep(node, 0.05)) {
        enough = access("enough", F_OK) == 0;
        arch_broadcast(arch_world(node), &enough, sizeof enough, 0);
        arch_barrier(arch_world(node));
    }
    return ARCH_OK;
}

static arch_status meet(arch_node *node, void *arg)
{
    (void)arg;
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

static arch_status compute(arch_node *node, void *arg)
{
    (void)arg;
    if (is_last(node))
        stay_away();
    return ARCH_OK;
}

/* Node 0 fails while the last one computes. */
static arch_status fail(arch_node *node, void *arg)
{
    if (arch_node_id(node) > 0)
        return compute(node, arg);
    arch_sleep(node, 0.2);
    return ARCH_FAIL(ARCH_EIO, "failed on purpose");
}

/* One message that keeps a slow link busy for a long time. */
static arch_status flood(arch_node *node, void *arg)
{
    (void)arg;
    size_t size = (size_t)160 << 20;
    char *data = arch_alloc(node, size, 1);
    if (!data)
        return ARCH_ENOMEM;
    if (is_last(node))
        arch_send(node, 0, 0, data, size);
    else if (arch_node_id(node) == 0)
        arch_receive(node, ARCH_ANY, 0, data, size, NULL);
    arch_barrier(arch_world(node));
    return ARCH_OK;
}

static void run(const char *name, arch_body *body)
{
    arch_status status = arch_run(&(arch_options){.rows = arch_rank_count()}, body, NULL);
    if (arch_hosts_node_zero())
        printf("%s: %s\n", name, status == ARCH_OK ? "done" : arch_error_message());
}

static void take_step(const char *name)
{
    static const struct {
        const char *name;
        arch_body *body;
    } runs[] = {
        {"talk", talk}, {"meet", meet}, {"compute", compute}, {"fail", fail}, {"flood", flood}};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++)
        if (strcmp(name, runs[i].name) == 0)
            run(name, runs[i].body);
    if (strcmp(name, "away") == 0 && !arch_hosts_node_zero())
        stay_away();
    if (strcmp(name, "stop") == 0 && !arch_hosts_node_zero())
        raise(SIGSTOP);
    if (strcmp(name, "MPI_Init") == 0)
        MPI_Init(NULL, NULL);
    if (strcmp(name, "MPI_Barrier") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(name, "MPI_Finalize") == 0)
        MPI_Finalize();
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return 0;
}
