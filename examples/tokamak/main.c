/* Trains a radial-basis net to hold the burn of a tokamak steady, after Vitela et al. (1999). */
#include "../flags.h"
#include "burn.h"
#include "figure.h"
#include "scaling.h"

#include <math.h>
#include <string.h>

static const program tokamak = {
    "tokamak", "Usage: tokamak [flags]\n"
               "\n"
               "Trains the burn controller of an ITER-like tokamak. The status is 0 once it has\n"
               "converged.\n"
               "\n"
               "Flags:\n"
               "  --seed N            of the first weights and the starts (default: 1)\n"
               "  --iterations N      at most (default: 200)\n"
               "  --balance B         predictive (the default), block or cyclic\n"
               "  --grid RxC          the nodes (default: ARCH_GRID, or 4x8)\n"
               "  --plot FILE         the burn with and without control (default: tokamak.svg)\n"
               "  --init FILE         start from saved weights\n"
               "  -o, --output FILE   save the weights, as safetensors\n"
               "  --check             only print the error and gradient of --init or zeros\n"
               "  --scaling           only model 30 iterations on 1 to 30 processors of\n"
               "                      ARCH_MODEL or cm5, and plot the speed-up and efficiency\n"
               "  -h, --help          show this help\n"
               "  --version           show the version\n"
               "\n"
               "Examples:\n"
               "  tokamak --grid 1x7 --balance cyclic -o weights\n"};

typedef struct {
    arch_options machine;
    nn_control_options training;
    const char *plot, *init, *output;
    bool check, scaling;
} job;

static arch_status check(nn_controller *controller)
{
    nn_rbf *net = nn_controller_net(controller);
    size_t count = nn_rbf_weight_count(net), steps = 0;
    double *gradient = arch_alloc(arch_self(), count, sizeof *gradient), error = 0, squares = 0;
    if (!gradient)
        return ARCH_ENOMEM;
    for (size_t cell = 0; cell < nn_controller_cells(controller); cell++) {
        double start[POINT];
        nn_controller_cell_center(controller, cell, start);
        nn_trajectory trajectory = nn_controller_follow(controller, start, gradient);
        error += trajectory.error;
        steps += trajectory.steps;
    }
    for (size_t i = 0; i < count; i++)
        squares += gradient[i] * gradient[i];
    arch_print(arch_self(), "error %.4f, gradient norm %.3f, %zu steps", error, sqrt(squares),
               steps);
    return ARCH_OK;
}

static bool show_progress(const nn_control_report *report, void *arg)
{
    (void)arg;
    arch_progress("iteration %zu  error %.4f  %zu on target", report->iterations, report->error,
                  report->settled);
    return true;
}

static arch_status conclude(const job *work, nn_controller *controller,
                            const nn_control_report *report)
{
    arch_print(arch_self(),
               "%zu of %zu trajectories reach the target after %zu iterations\n"
               "%zu sweeps, %zu steps, load imbalance %.2f (%s)",
               report->settled, nn_controller_cells(controller), report->iterations, report->sweeps,
               report->steps, report->imbalance, arch_balance_names[work->training.balance.scheme]);

    arch_status status = ARCH_OK;
    if (work->output)
        status = nn_rbf_save(nn_controller_net(controller), work->output);
    if (status == ARCH_OK)
        status = figure_save(controller, work->plot);
    if (status != ARCH_OK)
        return status;
    arch_print(arch_self(), "%s shows the burn with and without control", work->plot);
    return report->converged ? ARCH_OK : ARCH_FAIL(ARCH_ENUMERIC, "training has not converged");
}

static arch_status try_fresh_starts(arch_node *node, const job *work, nn_controller *controller)
{
    nn_control_report report;
    nn_control_options options = {.seed = work->training.seed};
    arch_progress("trying fresh starts");
    arch_status status = nn_controller_assess(controller, arch_world(node), &options, &report);
    if (status == ARCH_OK && arch_node_id(node) == 0)
        arch_print(node, "%zu of %zu fresh starts reach the target", report.settled,
                   report.iterations * nn_controller_cells(controller));
    return status;
}

static arch_status body(arch_node *node, void *arg)
{
    const job *work = arg;
    bool root = arch_node_id(node) == 0;
    nn_controller *controller;
    arch_status status = nn_controller_create(
        &burn_plant, &(nn_controller_options){.seed = work->training.seed}, &controller);
    if (status == ARCH_OK && root && work->init)
        status = nn_rbf_read(nn_controller_net(controller), work->init);
    if (status != ARCH_OK)
        return status;
    if (work->check && !work->init)
        nn_rbf_randomize(nn_controller_net(controller), 0, 0);
    if (work->check)
        return root ? check(controller) : ARCH_OK;

    if (root)
        arch_print(node, "The plant is an ITER-like model of ours, not the paper's.");
    nn_control_report report;
    status = nn_controller_train(controller, arch_world(node), &work->training, &report);
    if (status == ARCH_OK && root)
        status = conclude(work, controller, &report);
    return status == ARCH_OK && report.converged ? try_fresh_starts(node, work, controller)
                                                 : status;
}

/* ---- The command line ---- */

static bool is_plot(const job *work, const char *path)
{
    return path && strcmp(path, work->plot) == 0;
}

static arch_status parse(char **argv, job *work)
{
    const char *grid = NULL;
    int balance = ARCH_BALANCE_PREDICTIVE;
    size_t seed = 1;
    const flag flags[] = {
        {"--seed", .number = &seed, .most = SIZE_MAX},
        {"--iterations", .number = &work->training.iterations, .least = 1, .most = INT32_MAX},
        {"--balance", .choice = &balance, .words = arch_balance_names},
        {"--grid", .text = &grid},
        {"--plot", .text = &work->plot},
        {"--init", .text = &work->init},
        {"--output", .text = &work->output, .alias = "-o"},
        {"--check", .on = &work->check},
        {"--scaling", .on = &work->scaling},
        {0}};
    flags_parse(&tokamak, flags, argv);
    work->training.seed = seed;
    work->training.balance.scheme = (arch_balance_kind)balance;
    if (grid && arch_grid_parse(grid, &work->machine) != ARCH_OK)
        return ARCH_FAIL(ARCH_EINVAL, "--grid: %s", arch_error_message());
    if (is_plot(work, work->init) || is_plot(work, work->output))
        return ARCH_FAIL(ARCH_EINVAL, "--plot would overwrite the weights in %s", work->plot);
    if (work->scaling && (grid || work->init || work->output || work->check))
        return ARCH_FAIL(ARCH_EINVAL, "--scaling takes no --grid, --init, --output or --check");
    return ARCH_OK;
}

static arch_status show_scaling(const job *work)
{
    enum { PAPERS_ITERATIONS = 30 };
    const char *machine = getenv("ARCH_MODEL");
    nn_control_options training = work->training;
    training.keep_on_learning = NULL;
    training.iterations = training.iterations ? training.iterations : PAPERS_ITERATIONS;
    if (!arch_hosts_node_zero())
        return ARCH_OK;
    return scaling_show(machine && *machine ? machine : "cm5", &training, work->plot);
}

int main(int argc, char **argv)
{
    (void)argc;
    job work = {.training.keep_on_learning = show_progress, .plot = "tokamak.svg"};
    if (parse(argv, &work) != ARCH_OK)
        flags_refuse(&tokamak);
    arch_status status = work.scaling ? show_scaling(&work) : arch_run(&work.machine, body, &work);
    arch_progress_end();
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "tokamak: %s\n", arch_error_cause());
    return status != ARCH_OK;
}
