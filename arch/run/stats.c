/* The report that ARCH_STATS asks for. */
#include "arch/run/run_impl.h"

#include "arch/collective/print.h"
#include "arch/core/model/model_impl.h"

#include <math.h>
#include <stdio.h>

enum {
    COMPUTE,
    VECTOR,
    SCALAR,
    COMMUNICATION,
    WAITING,
    FOR_CORE,
    FOR_NODES,
    CORE_IDLE,
    MESSAGES,
    BYTES,
    FLOPS,
    MEASURES
};

static const struct {
    const char *name;
    int decimals;
    enum { ALWAYS, IF_MODELLED, IF_MEASURED } shown;
} measures[MEASURES] = {
    [COMPUTE] = {"compute (s)", 6, ALWAYS},
    [VECTOR] = {"  vector (s)", 6, IF_MODELLED},
    [SCALAR] = {"  scalar (s)", 6, IF_MODELLED},
    [COMMUNICATION] = {"communication (s)", 6, IF_MODELLED},
    [WAITING] = {"waiting (s)", 6, ALWAYS},
    [FOR_CORE] = {"  for the core (s)", 6, ALWAYS},
    [FOR_NODES] = {"  for nodes (s)", 6, ALWAYS},
    [CORE_IDLE] = {"    core idle (s)", 6, IF_MEASURED},
    [MESSAGES] = {"messages", 0, ALWAYS},
    [BYTES] = {"bytes", 0, ALWAYS},
    [FLOPS] = {"flops", 0, ALWAYS},
};

typedef struct {
    int node, rank, worker;
    bool is_first;       /* of its worker */
    double busy_seconds; /* of that worker */
    double values[MEASURES];
} node_row;

static node_row row_of(const arch_node *node)
{
    const arch_machine *machine = node->machine;
    const arch_time_spent *spent = &node->profile->total;
    arch_stats stats = arch_account_totals(node);
    double for_core = spent->seconds[ARCH_AWAITING_CORE];
    double waiting = stats.waiting_seconds + (machine->simulation ? 0 : for_core);
    return (node_row){node->id,
                      machine->rank,
                      node->worker->index,
                      node == machine->nodes || node[-1].worker != node->worker,
                      node->worker->busy,
                      {stats.compute_seconds, stats.vector_seconds, stats.scalar_seconds,
                       stats.communication_seconds, waiting, for_core, fmax(0, waiting - for_core),
                       spent->idle_seconds, (double)stats.messages, (double)stats.bytes,
                       stats.flops}};
}

static node_row *pool_rows(arch_machine *machine, size_t *count)
{
    node_row *own = arch_alloc(NULL, (size_t)machine->hosted, sizeof *own);
    size_t filled = 0;
    for (; own && filled < (size_t)machine->hosted; filled++)
        own[filled] = row_of(&machine->nodes[filled]);
    node_row *all = arch_transport_pool(machine->transport, own, filled * sizeof *own, count);
    *count /= sizeof *all;
    arch_free(own);
    return all;
}

static void add_measure(arch_text *text, const node_row *rows, size_t count, int measure)
{
    const node_row *most = rows;
    double least = rows->values[measure];
    double total = 0;
    for (const node_row *row = rows; row < rows + count; row++) {
        double value = row->values[measure];
        total += value;
        least = value < least ? value : least;
        most = value > most->values[measure] ? row : most;
    }
    double mean = total / (double)count;
    int decimals = measures[measure].decimals;
    arch_text_add(text, "  %-18s %14.*f %13.*f %13.*f %13.*f %7d %9.2f\n", measures[measure].name,
                  decimals, total, decimals, least, decimals, mean, decimals, most->values[measure],
                  most->node, mean > 0 ? most->values[measure] / mean : 1);
}

static void add_measured_title(arch_text *text, const arch_machine *machine, const node_row *rows,
                               size_t count, double seconds)
{
    int workers = 0;
    for (size_t i = 0; i < count; i++)
        workers += rows[i].is_first;
    arch_text_add(text, "ARCH statistics: %.6f s; grid %dx%d, nodes %d, workers %d, ranks %d\n",
                  seconds, machine->options.rows, machine->options.columns, machine->node_count,
                  workers, machine->ranks);
}

static void add_modelled_title(arch_text *text, const arch_machine *machine)
{
    double seconds = 0;
    for (int i = 0; i < machine->hosted; i++)
        seconds = fmax(seconds, machine->nodes[i].clock - machine->nodes[i].stats_since);
    arch_text_add(text, "ARCH statistics, modelled on %s: %.6f s; grid %dx%d, nodes %d",
                  machine->options.model, seconds, machine->options.rows, machine->options.columns,
                  machine->node_count);
    const arch_simulation *simulation = machine->simulation;
    if (simulation->hosts)
        arch_text_add(text, ", cores %d, hosts %d", simulation->hosts->cores,
                      simulation->host_count);
    arch_text_add(text, "\n");
}

/* Waiting costs the run time only while it leaves a worker with nothing to do. */
static void add_load(arch_text *text, const node_row *rows, size_t count, double seconds)
{
    const node_row *least = rows;
    double busy = 0;
    int workers = 0;
    for (const node_row *row = rows; row < rows + count; row++) {
        busy += row->is_first ? row->busy_seconds : 0;
        workers += row->is_first;
        least = row->busy_seconds < least->busy_seconds ? row : least;
    }
    arch_text_add(text, "  The workers were busy for %.0f%% of the run",
                  fmin(100, 100 * busy / workers / seconds));
    if (workers > 1)
        arch_text_add(text, "; the least busy, worker %d of rank %d, for %.0f%%", least->worker,
                      least->rank, fmin(100, 100 * least->busy_seconds / seconds));
    arch_text_add(text, ".\n");
}

static void add_report(arch_text *text, const arch_machine *machine, const node_row *rows,
                       size_t count, double seconds)
{
    if (machine->simulation)
        add_modelled_title(text, machine);
    else
        add_measured_title(text, machine, rows, count, seconds);
    arch_text_add(text, "  %-18s %14s %13s %13s %13s %7s %9s\n", "per node", "total", "least",
                  "mean", "most", "on node", "imbalance");
    for (int measure = 0; measure < MEASURES; measure++)
        if (measures[measure].shown != (machine->simulation ? IF_MEASURED : IF_MODELLED))
            add_measure(text, rows, count, measure);
    if (!machine->simulation)
        add_load(text, rows, count, seconds);
    if (!machine->simulation && machine->node_count < machine->all_cores)
        arch_text_add(text,
                      "  The grid leaves %d of %d cores idle, since a node runs on one core. "
                      "ARCH_GRID=auto gives a node per core.\n",
                      machine->all_cores - machine->node_count, machine->all_cores);
}

void arch_stats_report(arch_machine *machine, double seconds)
{
    size_t count = 0;
    node_row *rows = pool_rows(machine, &count);
    char buffer[8192];
    arch_text text = arch_text_in(buffer, sizeof buffer);
    if (count)
        add_report(&text, machine, rows, count, seconds);
    arch_lines_report(machine, &text);
    if (count && machine->rank == 0) {
        arch_progress_end();
        (void)fputs(buffer, stderr);
    }
    arch_free(rows);
}
