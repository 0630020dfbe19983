/* Trains a radial-basis net to hold the burn of a tokamak steady, after Vitela et al. (1999). */
#include "burn.h"
#include "figure.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: tokamak [OPTION...]\n"
    "Trains the burn controller of an ITER-like tokamak; the status is 0 once it has converged.\n"
    "  --seed N        of the first weights and the starts (1)\n"
    "  --iterations N  at most (200)\n"
    "  --balance B     predictive, block or cyclic (predictive)\n"
    "  --grid RxC      the nodes (ARCH_GRID, or 4x8)\n"
    "  --plot FILE     for trajectories with and without control (tokamak.svg)\n"
    "  --init FILE     start from saved weights\n"
    "  -o FILE         save the weights, as safetensors\n"
    "  --check         only print the error and gradient of zero weights\n";

typedef struct {
    arch_options machine;
    nn_control_options training;
    const char *plot, *init, *output;
    bool check, help;
} job;

static arch_status check(nn_controller *controller)
{
    nn_rbf *net = nn_controller_net(controller);
    size_t count = nn_rbf_weight_count(net), steps = 0;
    double *gradient = arch_alloc(arch_self(), count, sizeof *gradient), error = 0, squares = 0;
    if (!gradient)
        return ARCH_ENOMEM;
    memset(nn_rbf_weights(net), 0, count * sizeof(double));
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
    if (arch_node_id(arch_self()) == 0 && report->iterations % 10 == 1)
        fprintf(stderr, "iteration %3zu: error %10.4f, %3zu on target\n", report->iterations,
                report->error, report->settled);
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

static arch_status parse_number(const char *flag, const char *text, uint64_t least, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && !errno && *value >= least)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL, "%s takes a whole number from %d, not \"%s\"", flag, (int)least,
                     text);
}

static arch_status parse_scheme(const char *text, arch_balance_kind *scheme)
{
    for (*scheme = 0; arch_balance_names[*scheme]; ++*scheme)
        if (strcmp(text, arch_balance_names[*scheme]) == 0)
            return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL, "--balance cannot be \"%s\"", text);
}

static bool is_plot(const job *work, const char *path)
{
    return path && strcmp(path, work->plot) == 0;
}

static arch_status parse(int argc, char **argv, job *work)
{
    static const struct option flags[] = {
        {"seed", 1, NULL, 's'},  {"iterations", 1, NULL, 'n'}, {"balance", 1, NULL, 'b'},
        {"grid", 1, NULL, 'g'},  {"plot", 1, NULL, 'p'},       {"init", 1, NULL, 'i'},
        {"check", 0, NULL, 'c'}, {"help", 0, NULL, 'h'},       {0}};
    arch_status status = ARCH_OK;
    uint64_t iterations = 0;
    for (int flag; status == ARCH_OK && (flag = getopt_long(argc, argv, ":o:h", flags, NULL)) > 0;)
        switch (flag) {
        case 's':
            status = parse_number("--seed", optarg, 0, &work->training.seed);
            break;
        case 'n':
            status = parse_number("--iterations", optarg, 1, &iterations);
            break;
        case 'b':
            status = parse_scheme(optarg, &work->training.balance.scheme);
            break;
        case 'g':
            status = arch_grid_parse(optarg, &work->machine);
            break;
        case 'p':
            work->plot = optarg;
            break;
        case 'i':
            work->init = optarg;
            break;
        case 'o':
            work->output = optarg;
            break;
        case 'c':
            work->check = true;
            break;
        case 'h':
            work->help = true;
            break;
        case ':':
            status = ARCH_FAIL(ARCH_EINVAL, "%s needs a value", argv[optind - 1]);
            break;
        default:
            status = optopt && strncmp(argv[optind - 1], "--", 2) != 0
                         ? ARCH_FAIL(ARCH_EINVAL, "-%c is not an option", optopt)
                         : ARCH_FAIL(ARCH_EINVAL, "%s is not an option", argv[optind - 1]);
        }
    work->training.iterations = iterations;
    if (status == ARCH_OK && optind < argc)
        return ARCH_FAIL(ARCH_EINVAL, "%s is not an option", argv[optind]);
    if (status == ARCH_OK && (is_plot(work, work->init) || is_plot(work, work->output)))
        return ARCH_FAIL(ARCH_EINVAL, "the plot would overwrite the weights in %s", work->plot);
    return status;
}

int main(int argc, char **argv)
{
    job work = {.training = {.seed = 1, .keep_on_learning = show_progress}, .plot = "tokamak.svg"};
    if (parse(argc, argv, &work) != ARCH_OK) {
        fprintf(stderr, "tokamak: %s\n%s", arch_error_message(), usage);
        return 2;
    }
    if (work.help)
        return fputs(usage, stdout) == EOF;
    arch_status status = arch_run(&work.machine, body, &work);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "tokamak: %s\n", arch_error_cause());
    return status != ARCH_OK;
}
