/* The paper times MPI, SHMEM and OpenMP on one computer. A model has the two ways to communicate
 * that those stand for. The paper's own estimate takes the time to be that of the busiest
 * processor's steps. */
#include "scaling.h"

#include "burn.h"

static const double processors[] = {1, 2, 4, 8, 12, 16, 20, 24, 27, 30};
enum { COUNTS = sizeof processors / sizeof *processors };

enum { MESSAGES, SHARED, ESTIMATE, CURVES };
static const char *const names[CURVES] = {"message passing", "shared memory", "estimate"};

static const double PAPERS_LEAST_EFFICIENCY = 0.6;

typedef struct {
    const nn_control_options *training;
    double seconds, imbalance;
} trial;

static arch_status train(arch_node *node, void *arg)
{
    trial *t = arg;
    nn_controller *controller;
    nn_control_report report;
    arch_status status = nn_controller_create(
        &burn_plant, &(nn_controller_options){.seed = t->training->seed}, &controller);
    if (status != ARCH_OK ||
        (status = nn_controller_train(controller, arch_world(node), t->training, &report)))
        return status;
    double seconds = arch_team_time(arch_world(node));
    if (arch_node_id(node) == 0)
        *t = (trial){t->training, seconds, report.imbalance};
    return ARCH_OK;
}

/* The processors are hosts of one core each, or the cores of one host. */
static arch_status run_trial(arch_model machine, int curve, int count, trial *t)
{
    machine.cores = curve == SHARED ? count : machine.cores > 0;
    arch_options options = {.rows = count,
                            .workers = count,
                            .machine = &machine,
                            .hosts = curve == SHARED ? 1 : count,
                            .stats = ARCH_OFF,
                            .mpi = ARCH_OFF};
    return arch_run(&options, train, t);
}

static arch_status find_speed_ups(const arch_model *machine, const nn_control_options *training,
                                  double speed_ups[CURVES][COUNTS])
{
    for (int curve = MESSAGES; curve <= SHARED; curve++) {
        double alone = 0;
        for (size_t i = 0; i < COUNTS; i++) {
            arch_progress("modelling %s on %.0f of %.0f processors", names[curve], processors[i],
                          processors[COUNTS - 1]);
            trial t = {.training = training};
            arch_status status = run_trial(*machine, curve, (int)processors[i], &t);
            if (status != ARCH_OK)
                return status;
            alone = i == 0 ? t.seconds : alone;
            speed_ups[curve][i] = alone / t.seconds;
            speed_ups[ESTIMATE][i] = processors[i] / t.imbalance;
        }
    }
    return ARCH_OK;
}

static arch_status print_table(double speed_ups[CURVES][COUNTS])
{
    nn_table *table;
    arch_status status = nn_table_create_headed(
        "processors|message passing|efficiency|shared memory|efficiency|estimate|efficiency",
        &table);
    for (size_t i = 0; i < COUNTS && status == ARCH_OK; i++) {
        nn_table_add_number(table, processors[i], 0);
        for (int curve = 0; curve < CURVES; curve++) {
            nn_table_add_number(table, speed_ups[curve][i], 1);
            nn_table_add_number(table, speed_ups[curve][i] / processors[i], 2);
        }
    }
    if (status == ARCH_OK)
        status = nn_table_write(table, stdout, NN_TABLE_TEXT);
    nn_table_destroy(table);
    return status;
}

static arch_status draw(const char *machine, double speed_ups[CURVES][COUNTS], const char *path)
{
    double efficiencies[CURVES][COUNTS], least[COUNTS], least_speed_up[COUNTS];
    nn_series series[2][CURVES + 1];
    for (size_t i = 0; i < COUNTS; i++) {
        least[i] = PAPERS_LEAST_EFFICIENCY;
        least_speed_up[i] = least[i] * processors[i];
        for (int curve = 0; curve < CURVES; curve++)
            efficiencies[curve][i] = speed_ups[curve][i] / processors[i];
    }
    for (int figure = 0; figure < 2; figure++) {
        for (int curve = 0; curve < CURVES; curve++)
            series[figure][curve] = (nn_series){names[curve], COUNTS, processors,
                                                (figure ? efficiencies : speed_ups)[curve],
                                                .marker = (nn_marker)(NN_MARKER_CIRCLE + curve)};
        series[figure][CURVES] =
            (nn_series){"the paper's are all above", COUNTS, processors,
                        figure ? least : least_speed_up, .line = NN_LINE_DASHED};
    }
    char titles[2][80];
    snprintf(titles[0], sizeof *titles, "Speed-up of training, modelled on %s", machine);
    snprintf(titles[1], sizeof *titles, "Efficiency, modelled on %s", machine);
    const nn_axis x = {.label = "processors"};
    const nn_plot plots[] = {{titles[0], x, {.label = "speed-up"}, series[0], CURVES + 1},
                             {titles[1], x, {"efficiency", .max = 1}, series[1], CURVES + 1}};
    return nn_plot_save(plots, 2, path);
}

arch_status scaling_show(const char *machine, const nn_control_options *training, const char *plot)
{
    arch_model model;
    double speed_ups[CURVES][COUNTS];
    arch_status status;
    if ((status = arch_model_load(machine, &model)) || (status = nn_path_probe(plot)) ||
        (status = find_speed_ups(&model, training, speed_ups)))
        return status;
    arch_progress_end();
    printf(
        "The speed-up of %zu iterations, modelled on %s.\nThe paper's efficiencies are all above "
        "%.2f.\n\n",
        training->iterations, model.name, PAPERS_LEAST_EFFICIENCY);
    status = print_table(speed_ups);
    return status == ARCH_OK ? draw(model.name, speed_ups, plot) : status;
}
