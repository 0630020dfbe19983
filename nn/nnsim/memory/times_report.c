/* The table, the JSON and the plot of nnsim memory times. */
#include "nn/nnsim/memory/memory_impl.h"
#include "nn/report/plot.h"

#include <stdio.h>

static const char *const source_names[] = {"paper", "model", "measured"};

/* The paper's formulas for the overhead. The SDM's sequential step is taken to cost t_w. */
static double formula(const nn_memory_design *design, size_t nodes)
{
    double grain = (double)design->bits / (double)nodes;
    if (nodes == 1)
        return 0;
    return design->kind == NN_HOPFIELD
               ? CLI_T_C / (grain * CLI_T_W)
               : (double)nodes * (2 * CLI_T_C + CLI_T_W) / (grain * CLI_T_W);
}

static json_t *row_json(const cli_times *times, const cli_curve *line, size_t i)
{
    json_t *row = json_pack("{ss}", "kind", nn_memory_names[line->design.kind]);
    cli_json_set(&row, "bits", cli_json_size(line->design.bits));
    cli_json_set(&row, "nodes", cli_json_size(times->nodes->at[i]));
    cli_json_set(&row, "formula", cli_json_number(formula(&line->design, times->nodes->at[i])));
    for (int source = 0; source < CLI_SOURCES; source++) {
        json_t *cell = json_object();
        cli_json_set(&cell, "seconds", cli_json_number(line->seconds[source][i]));
        cli_json_set(&cell, "speedup", cli_json_number(line->speedup[source][i]));
        cli_json_set(&cell, "overhead", cli_json_number(line->overhead[source][i]));
        if (source == CLI_MEASURED && !times->model_only)
            cli_json_set(&cell, "cores", cli_json_size(line->cores[i]));
        cli_json_set(&row, source_names[source], cell);
    }
    return row;
}

static arch_status print_json(const cli_times *times)
{
    json_t *rows = json_array(), *object = json_object();
    for (size_t c = 0; c < 2 * times->lengths; c++)
        for (size_t i = 0; i < times->nodes->count; i++)
            cli_json_append(&rows, row_json(times, &times->curves[c], i));
    cli_json_set(&object, "times", rows);
    return cli_json_print(object);
}

static void add_row(nn_table *table, const cli_times *times, const cli_curve *line, size_t i)
{
    nn_table_add_text(table, nn_memory_names[line->design.kind]);
    nn_table_add_number(table, (double)line->design.bits, 0);
    nn_table_add_number(table, (double)times->nodes->at[i], 0);
    nn_table_add_number(table, formula(&line->design, times->nodes->at[i]), 2);
    for (int source = 0; source < CLI_SOURCES - times->model_only; source++) {
        if (source == CLI_MEASURED)
            nn_table_add_number(table, (double)line->cores[i], 0);
        nn_table_add_number(table, line->seconds[source][i] * (source == CLI_MEASURED ? 1e3 : 1),
                            source == CLI_MEASURED ? 2 : 1);
        nn_table_add_number(table, line->speedup[source][i], 2);
        nn_table_add_number(table, line->overhead[source][i], 2);
    }
}

#define HEADINGS "kind|bits|nodes|formula f|paper s|S|f|model s|S|f"

static arch_status print_table(const cli_times *times, FILE *out)
{
    nn_table *table;
    ARCH_TRY(nn_table_create_headed(times->model_only ? HEADINGS : HEADINGS "|cores|here ms|S|f",
                                    &table));
    for (size_t c = 0; c < 2 * times->lengths; c++)
        for (size_t i = 0; i < times->nodes->count; i++)
            add_row(table, times, &times->curves[c], i);
    arch_status status = cli_table_print(table, out, NN_TABLE_TEXT);
    fprintf(
        out,
        "\n%d stores and %d recalls. S is the speed-up, and f = processors / S - 1 the "
        "fractional overhead.\nThe model's figures are modelled, on Transputers with t_c = %g us "
        "and t_w = %g us.\n",
        CLI_STORES, CLI_RECALLS, CLI_T_C * 1e6, CLI_T_W * 1e6);
    return status;
}

arch_status cli_times_print(const cli_times *times, FILE *out)
{
    return cli_json ? print_json(times) : print_table(times, out);
}

arch_status cli_times_plot(const cli_times *times, const char *path)
{
    static const char *const names[2][CLI_SOURCES] = {
        {"Hopfield, paper", "Hopfield, modelled", "Hopfield, measured"},
        {"SDM, paper", "SDM, modelled", "SDM, measured"},
    };
    static const nn_line lines[] = {NN_LINE_NONE, NN_LINE_DASHED, NN_LINE_SOLID};
    double nodes[CLI_MAX_SIZES];
    for (size_t i = 0; i < times->nodes->count; i++)
        nodes[i] = (double)times->nodes->at[i];

    char titles[CLI_MAX_LENGTHS][48];
    nn_series series[CLI_MAX_LENGTHS][2 * CLI_SOURCES];
    nn_plot plots[CLI_MAX_LENGTHS];
    for (size_t size = 0; size < times->lengths; size++) {
        size_t count = 0;
        for (unsigned kind = 0; kind < 2; kind++)
            for (int source = 0; source < CLI_SOURCES - times->model_only; source++)
                series[size][count++] =
                    (nn_series){names[kind][source],
                                times->nodes->count,
                                nodes,
                                times->curves[kind * times->lengths + size].speedup[source],
                                lines[source],
                                source == CLI_FROM_PAPER ? NN_MARKER_CIRCLE : NN_MARKER_NONE,
                                .color = kind + 1};
        snprintf(titles[size], sizeof *titles, "Speed-up at %zu bits",
                 times->curves[size].design.bits);
        plots[size] = (nn_plot){titles[size],
                                {.label = "nodes"},
                                {.label = "speed-up"},
                                .series = series[size],
                                .series_count = count};
    }
    return nn_plot_save(plots, times->lengths, path);
}
