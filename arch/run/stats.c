/* The report that ARCH_STATS asks for. */
#include "arch/run/run_impl.h"

#include "arch/core/model/model_impl.h"

#include <math.h>
#include <stdio.h>

enum { COMPUTE, VECTOR, SCALAR, COMMUNICATION, WAITING, MESSAGES, BYTES, FLOPS, MEASURES };

static const struct {
    const char *name;
    int decimals;
    bool is_modelled;
} measures[MEASURES] = {
    [COMPUTE] = {"compute (s)", 6, false}, [VECTOR] = {"  vector (s)", 6, true},
    [SCALAR] = {"  scalar (s)", 6, true},  [COMMUNICATION] = {"communication (s)", 6, true},
    [WAITING] = {"waiting (s)", 6, false}, [MESSAGES] = {"messages", 0, false},
    [BYTES] = {"bytes", 0, false},         [FLOPS] = {"flops", 0, false},
};

typedef struct {
    int node;
    int workers; /* of its rank, on one node of each */
    double values[MEASURES];
} node_row;

static node_row *pool_rows(arch_machine *machine, size_t *count)
{
    node_row *own = arch_alloc(NULL, (size_t)machine->hosted, sizeof *own);
    size_t filled = 0;
    for (; own && filled < (size_t)machine->hosted; filled++) {
        const arch_node *node = &machine->nodes[filled];
        arch_stats stats = arch_account_totals(node);
        own[filled] = (node_row){node->id,
                                 filled ? 0 : machine->worker_count,
                                 {stats.compute_seconds, stats.vector_seconds, stats.scalar_seconds,
                                  stats.communication_seconds, stats.waiting_seconds,
                                  (double)stats.messages, (double)stats.bytes, stats.flops}};
    }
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
    arch_text_add(text, "  %-17s %15.*f %13.*f %13.*f %13.*f %7d %9.2f\n", measures[measure].name,
                  decimals, total, decimals, least, decimals, mean, decimals, most->values[measure],
                  most->node, mean > 0 ? most->values[measure] / mean : 1);
}

static void add_measured_title(arch_text *text, const arch_machine *machine, const node_row *rows,
                               size_t count, double seconds)
{
    int workers = 0;
    for (size_t i = 0; i < count; i++)
        workers += rows[i].workers;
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

static void add_report(arch_text *text, const arch_machine *machine, const node_row *rows,
                       size_t count, double seconds)
{
    if (machine->simulation)
        add_modelled_title(text, machine);
    else
        add_measured_title(text, machine, rows, count, seconds);
    arch_text_add(text, "  %-17s %15s %13s %13s %13s %7s %9s\n", "per node", "total", "least",
                  "mean", "most", "on node", "imbalance");
    for (int measure = 0; measure < MEASURES; measure++)
        if (machine->simulation || !measures[measure].is_modelled)
            add_measure(text, rows, count, measure);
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
    if (count && machine->rank == 0) {
        char buffer[2048];
        arch_text text = arch_text_in(buffer, sizeof buffer);
        add_report(&text, machine, rows, count, seconds);
        (void)fputs(buffer, stderr);
    }
    arch_free(rows);
}
