/* Running nodes in order of virtual time. */
#include "arch/core/model/model_impl.h"

#include <math.h>
#include <stdlib.h>

arch_status arch_simulation_open(arch_machine *machine)
{
    arch_options *options = &machine->options;
    if (!options->machine && !options->model)
        return ARCH_OK;
    arch_model model;
    if (options->machine)
        model = *options->machine;
    arch_status status =
        options->machine ? arch_model_check(&model) : arch_model_load(options->model, &model);
    if (status != ARCH_OK)
        return ARCH_FAIL(status, "ARCH_MODEL: %s", arch_error_message());
    if (!(machine->simulation = arch_alloc(NULL, 1, sizeof(arch_simulation))))
        return ARCH_ENOMEM;
    if (model.poll_time == 0)
        model.poll_time = 1e-6;
    model.name[sizeof model.name - 1] = '\0';
    if (options->hosts)
        model.hosts = options->hosts;
    machine->simulation->model = model;
    machine->simulation->usable_cores =
        options->workers && options->workers < model.cores ? options->workers : model.cores;
    options->machine = &machine->simulation->model;
    options->model = options->machine->name;
    options->private_memory = ARCH_ON;
    options->workers = 1;
    options->shuffle = 0;
    return ARCH_OK;
}

void arch_simulation_close(arch_machine *machine)
{
    arch_simulation *simulation = machine->simulation;
    if (!simulation)
        return;
    for (size_t i = 0; i < simulation->count; i++)
        free(simulation->agenda[i].packet);
    free(simulation->agenda);
    arch_free(simulation->cores);
    arch_free(simulation->hosts);
    arch_free(simulation);
}

/* At one time, packets come before turns, so that a node finds all that has arrived by then. */
static bool precedes(const arch_appointment *a, const arch_appointment *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return !a->packet != !b->packet ? a->packet != NULL : a->order < b->order;
}

static void book(arch_machine *machine, arch_appointment entry)
{
    arch_simulation *simulation = machine->simulation;
    if (simulation->count == simulation->capacity) {
        size_t capacity = 2 * simulation->capacity + 64;
        arch_appointment *larger = realloc(simulation->agenda, capacity * sizeof entry);
        if (!larger) {
            free(entry.packet);
            arch_machine_fail(machine, ARCH_ENOMEM, ARCH_NONE, NULL,
                              "out of memory for the machine model's messages");
            return;
        }
        simulation->agenda = larger;
        simulation->capacity = capacity;
    }
    arch_appointment *agenda = simulation->agenda;
    entry.order = simulation->made++;
    size_t at = simulation->count++;
    for (; at && precedes(&entry, &agenda[(at - 1) / 2]); at = (at - 1) / 2)
        agenda[at] = agenda[(at - 1) / 2];
    agenda[at] = entry;
}

static arch_appointment take_soonest(arch_simulation *simulation)
{
    arch_appointment *agenda = simulation->agenda;
    arch_appointment soonest = agenda[0];
    arch_appointment last = agenda[--simulation->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < simulation->count; at = child) {
        child += child + 1 < simulation->count && precedes(&agenda[child + 1], &agenda[child]);
        if (!precedes(&agenda[child], &last))
            break;
        agenda[at] = agenda[child];
    }
    agenda[at] = last;
    return soonest;
}

/* When the sender's latest packet to a node arrives; NULL with ARCH_ENOMEM. */
static double *last_arrival(arch_node *sender, int to)
{
    typedef struct {
        arch_entry entry;
        double time;
    } arrival;
    arch_key key = {(uint64_t)to, 0};
    arrival *last = (arrival *)arch_table_find(&sender->last_arrivals, key);
    if (!last && (last = arch_alloc_unchecked(sender, 1, sizeof *last)))
        arch_table_add(&sender->last_arrivals, &last->entry, key);
    return last ? &last->time : NULL;
}

void arch_simulation_post(arch_machine *machine, arch_packet *packet)
{
    /* A short message is quicker than a long one, but may not overtake it. */
    arch_node *sender = machine->homes[packet->header.from].node;
    double *last = last_arrival(sender, packet->header.to);
    if (!last) {
        free(packet);
        arch_machine_fail(machine, ARCH_ENOMEM, sender->id, NULL, "%s", arch_error_message());
        return;
    }
    if (*last < packet->timing.arrival)
        *last = packet->timing.arrival;
    book(machine, (arch_appointment){.time = *last, .packet = packet});
}

/* Wakes the first sleeper if nothing else is due before it. */
static bool expire_timer(arch_worker *worker, arch_simulation *simulation)
{
    arch_thread *sleeper = arch_first_sleeper(worker);
    if (!sleeper || isinf(sleeper->deadline) ||
        (simulation->count && simulation->agenda[0].time < sleeper->deadline))
        return false;
    arch_index_remove(&worker->timers, &sleeper->in_timers);
    simulation->now = sleeper->deadline;
    arch_wake(sleeper);
    return true;
}

/* A node that shares its core has to wait until the one before has left it. */
static double earliest_turn(const arch_node *node)
{
    const arch_core *core = node->core;
    return core && core->last != node ? fmax(node->clock, core->busy_until) : node->clock;
}

arch_node *arch_simulation_next(arch_worker *worker)
{
    arch_machine *machine = worker->machine;
    arch_simulation *simulation = machine->simulation;
    simulation->running = NULL;
    while (!atomic_load(&machine->stopped)) {
        simulation->now = 0;
        for (; worker->turn_count; worker->turn_count--) {
            arch_node *node = worker->turns[worker->first_turn++ & worker->turn_mask];
            book(machine, (arch_appointment){.time = earliest_turn(node), .node = node});
        }
        if (expire_timer(worker, simulation))
            continue;
        if (!simulation->count)
            break;
        arch_appointment next = take_soonest(simulation);
        if (next.packet) {
            simulation->now = next.packet->timing.arrival;
            arch_post(arch_packet_address(machine, next.packet), &next.packet->event);
        } else if (next.time < earliest_turn(next.node)) {
            book(machine, (arch_appointment){.time = earliest_turn(next.node), .node = next.node});
        } else {
            next.node->has_turn = false;
            simulation->running = next.node;
            if (next.node->core)
                arch_model_take_core(next.node);
            return next.node;
        }
    }
    return NULL;
}

double arch_simulation_now(const arch_node *node)
{
    const arch_simulation *simulation = node->machine->simulation;
    const arch_node *cause = simulation->running;
    bool is_near = cause && arch_same_host(node->machine, cause->id, node->id);
    return is_near ? cause->clock : simulation->now;
}

const arch_model *arch_node_model(const arch_node *node)
{
    return arch_node_options(node)->machine;
}

double arch_clock(const arch_node *node)
{
    return arch_node_model(node) ? node->clock : arch_time();
}
