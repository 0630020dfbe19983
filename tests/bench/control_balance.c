/* The three balancing schemes on a modelled machine: control_balance MODEL PLOT [NODES...]
 *
 * One table is for the first 30 iterations of training, as in the paper. The other is for 20 sweeps
 * under trained weights, when a cell's length is steadier. Without NODES, ten from 1 to 30. */
#include "tests/bench/control.h"

enum { SCHEMES = 3, MOST = 64 };

typedef struct {
    const double *trained; /* weights to assess; NULL to train */
    arch_balance_kind scheme;
    double seconds, imbalance;
} trial;

static arch_status train_fully(arch_node *node, void *weights)
{
    nn_controller *controller = new_controller();
    nn_control_report report;
    insist(nn_controller_train(controller, arch_world(node), &(nn_control_options){.seed = SEED},
                               &report));
    if (arch_node_id(node) == 0)
        memcpy(weights, controller->net->weights, sizeof(double[WEIGHTS]));
    return ARCH_OK;
}

static arch_status run_trial(arch_node *node, void *arg)
{
    trial *t = arg;
    nn_controller *controller = new_controller();
    nn_control_options options = {.seed = SEED, .balance.scheme = t->scheme};
    nn_control_report report;
    if (t->trained) {
        memcpy(controller->net->weights, t->trained, sizeof(double[WEIGHTS]));
        insist(nn_controller_assess(controller, arch_world(node), &options, &report));
    } else {
        options.iterations = ITERATIONS;
        insist(nn_controller_train(controller, arch_world(node), &options, &report));
    }
    t->seconds = arch_clock(node) > t->seconds ? arch_clock(node) : t->seconds;
    t->imbalance = report.imbalance;
    return ARCH_OK;
}

static trial measure(const char *model, int nodes, const double *trained, int scheme)
{
    trial t = {.trained = trained, .scheme = (arch_balance_kind)scheme};
    insist(arch_run(&(arch_options){.columns = nodes, .model = model}, run_trial, &t));
    return t;
}

typedef struct {
    const char *title;
    const double *trained;
    double speed_ups[SCHEMES][MOST];
    nn_series series[SCHEMES];
} study;

static void conduct(study *s, const char *model, const double *nodes, size_t count)
{
    nn_table *table;
    insist(nn_table_create_headed("nodes|predictive: speed-up|efficiency|imbalance|block: speed-up|"
                                  "efficiency|imbalance|cyclic: speed-up|efficiency|imbalance",
                                  &table));
    double alone = measure(model, 1, s->trained, ARCH_BALANCE_BLOCK).seconds;
    for (size_t i = 0; i < count; i++) {
        nn_table_add_number(table, nodes[i], 0);
        for (int scheme = 0; scheme < SCHEMES; scheme++) {
            trial t = measure(model, (int)nodes[i], s->trained, scheme);
            s->speed_ups[scheme][i] = alone / t.seconds;
            nn_table_add_number(table, alone / t.seconds, 1);
            nn_table_add_number(table, alone / t.seconds / nodes[i], 2);
            nn_table_add_number(table, t.imbalance, 2);
        }
    }
    printf("\n%s, on %s; one node takes %.0f s\n", s->title, model, alone);
    insist(nn_table_write(table, stdout, NN_TABLE_TEXT));
    nn_table_destroy(table);

    for (int scheme = 0; scheme < SCHEMES; scheme++)
        s->series[scheme] = (nn_series){.name = arch_balance_names[scheme],
                                        .count = count,
                                        .x = nodes,
                                        .y = s->speed_ups[scheme],
                                        .marker = (nn_marker)(NN_MARKER_CIRCLE + scheme)};
}

int main(int argc, char **argv)
{
    double nodes[MOST] = {1, 2, 4, 8, 12, 16, 20, 24, 27, 30}, weights[WEIGHTS];
    size_t count = argc > 3 ? (size_t)argc - 3 : 10;
    bool usable = argc >= 3 && count <= MOST;
    for (int i = 3; usable && i < argc; i++) {
        char *end;
        long number = strtol(argv[i], &end, 10);
        usable = !*end && number >= 1 && number <= CELLS;
        nodes[i - 3] = (double)number;
    }
    if (!usable) {
        fputs("usage: control_balance MODEL PLOT [NODES...]\n", stderr);
        return 2;
    }

    insist(arch_run(NULL, train_fully, weights));
    study studies[] = {{.title = "Modelled: 30 iterations of training"},
                       {.title = "Modelled: 20 sweeps with trained weights", .trained = weights}};
    nn_plot plots[2];
    for (size_t i = 0; i < 2; i++) {
        conduct(&studies[i], argv[1], nodes, count);
        plots[i] = (nn_plot){.title = studies[i].title,
                             .x.label = "nodes",
                             .y.label = "speed-up",
                             .series = studies[i].series,
                             .series_count = SCHEMES};
    }
    insist(nn_plot_save(plots, 2, argv[2]));
    return 0;
}
