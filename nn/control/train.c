/* Sweeps by a team: each member follows the cells that the balancer deals it. */
#include "nn/control/control_impl.h"

enum { TRAINING_ITERATIONS = 200, ASSESSING_ITERATIONS = 20 };

typedef struct {
    nn_sweeper base;
    nn_controller *controller;
    arch_team *team;
    const nn_control_options *options;
    arch_balancer *balancer;
    double *costs;   /* of this member's cells */
    double *terms;   /* likewise */
    size_t capacity; /* of terms, in doubles */
} team_sweeper;

/* A member's share changes from round to round, and room for all cells would not scale. */
static void reserve_terms(team_sweeper *self, size_t doubles)
{
    if (doubles <= self->capacity)
        return;
    arch_free(self->terms);
    self->capacity = doubles + doubles / 2;
    self->terms = arch_alloc(arch_self(), self->capacity, sizeof *self->terms);
    if (!self->terms)
        arch_abort(ARCH_ENOMEM, "%s", arch_error_message());
}

static void sweep_on_team(nn_sweeper *sweeper, const nn_sweep *sweep, double *total)
{
    team_sweeper *self = (team_sweeper *)sweeper;
    size_t count, steps = 0;
    const size_t *cells = arch_balancer_tasks(self->balancer, arch_team_index(self->team), &count);
    reserve_terms(self, count * sweep->width);
    for (size_t i = 0; i < count; i++) {
        double *term = self->terms + i * sweep->width;
        nn_sweep_cell(self->controller, sweep, cells[i], term);
        self->costs[i] = term[NN_TERM_STEPS];
        steps += (size_t)term[NN_TERM_STEPS];
    }
    arch_work work = nn_trajectory_work(self->controller, steps, sweep->gradient);
    arch_charge(arch_team_node(self->team), &work);

    arch_ordered_sum(self->team, self->controller->cells, arch_balancer_owners(self->balancer),
                     self->terms, sweep->width, total);
    if (sweep->first)
        arch_balancer_share(self->balancer, self->team, self->costs);
}

static bool all_go_on(nn_sweeper *sweeper, nn_control_report *report)
{
    const team_sweeper *self = (team_sweeper *)sweeper;
    report->imbalance = arch_balancer_imbalance(self->balancer);
    if (!self->options->keep_on_learning)
        return true;
    int32_t willing = self->options->keep_on_learning(report, self->options->arg);
    arch_allreduce(self->team, &willing, &willing, 1, arch_min(ARCH_INT32));
    return willing;
}

static arch_status prepare(team_sweeper *self)
{
    size_t cells = self->controller->cells;
    size_t width = NN_TERM_GRADIENT + nn_rbf_weight_count(self->controller->net);
    self->base.vectors = arch_alloc(arch_self(), NN_SWEEPER_VECTORS * width, sizeof(double));
    self->costs = arch_alloc(arch_self(), cells, sizeof *self->costs);
    if (!self->base.vectors || !self->costs)
        return ARCH_ENOMEM;
    return arch_balancer_create(cells, arch_team_size(self->team), &self->options->balance,
                                &self->balancer);
}

static arch_status iterate(nn_controller *controller, arch_team *team,
                           const nn_control_options *options, bool learning,
                           nn_control_report *report)
{
    nn_control_options given = options ? *options : (nn_control_options){0};
    if (!given.iterations)
        given.iterations = learning ? TRAINING_ITERATIONS : ASSESSING_ITERATIONS;
    team_sweeper self = {.base = {.sweep = sweep_on_team, .goes_on = all_go_on},
                         .controller = controller,
                         .team = team,
                         .options = &given};

    *report = (nn_control_report){0};
    arch_status status = arch_agree(team, prepare(&self));
    if (status == ARCH_OK) {
        nn_rbf *net = controller->net;
        arch_broadcast(team, net->weights, nn_rbf_weight_count(net) * sizeof(double), 0);
        status = (learning ? nn_sweeper_train : nn_sweeper_assess)(
            &self.base, controller, given.seed, given.iterations, report);
    }
    arch_balancer_destroy(self.balancer);
    arch_free(self.base.vectors);
    arch_free(self.costs);
    arch_free(self.terms);
    return status;
}

arch_status(nn_controller_train)(nn_controller *controller, arch_team *team,
                                 const nn_control_options *options, nn_control_report *report)
{
    ARCH_REQUIRE(controller);
    ARCH_REQUIRE(team);
    ARCH_REQUIRE(report);
    return iterate(controller, team, options, true, report);
}

arch_status(nn_controller_assess)(nn_controller *controller, arch_team *team,
                                  const nn_control_options *options, nn_control_report *report)
{
    ARCH_REQUIRE(controller);
    ARCH_REQUIRE(team);
    ARCH_REQUIRE(report);
    return iterate(controller, team, options, false, report);
}
