/* The tokamak benchmark on ARCH, alone or under a launcher. */
#include "tests/bench/control.h"

static arch_status body(arch_node *node, void *arg)
{
    (void)arg;
    for (int timed = 0; timed < 2; timed++) {
        nn_controller *controller = new_controller();
        nn_control_options options = {.iterations = timed ? ITERATIONS : WARM_UP, .seed = SEED};
        nn_control_report report;
        double start = arch_team_time(arch_world(node));
        insist(nn_controller_train(controller, arch_world(node), &options, &report));
        double seconds = arch_team_time(arch_world(node)) - start;
        if (timed && arch_node_id(node) == 0)
            print_result(controller, seconds);
        nn_controller_destroy(controller);
    }
    return ARCH_OK;
}

int main(void)
{
    insist(arch_run(NULL, body, NULL));
    return 0;
}
