/* The dining philosophers. Philosophers and forks are processes, dealt round the nodes; a bare
 * message picks a fork up and the next puts it down. One philosopher starts with the other hand,
 * which prevents deadlock. With --deadlock nobody does, and the runtime reports the outcome. */
#include <arch/arch.h>
#include <stdio.h>
#include <string.h>

enum { SEATS = 5, MEALS = 10 };

typedef struct {
    arch_channel *hands[2]; /* to the fork of this seat, and to that of the next */
    int first_hand, meals;
} philosopher;

typedef struct {
    arch_channel *users[2];
    int32_t uses;
} dining_fork;

static arch_status philosopher_body(arch_process *process, void *self)
{
    philosopher *p = self;
    for (int meal = 0; meal < p->meals; meal++) {
        arch_channel_send(p->hands[p->first_hand], NULL, 0);
        arch_sleep(arch_process_node(process), 0.001);
        arch_channel_send(p->hands[!p->first_hand], NULL, 0); /* the second fork */
        for (int hand = 0; hand < 2; hand++)
            arch_channel_send(p->hands[hand], NULL, 0);
    }
    for (int hand = 0; hand < 2; hand++)
        arch_channel_close(p->hands[hand]);
    return ARCH_OK;
}

static arch_status fork_body(arch_process *process, void *self)
{
    dining_fork *f = self;
    arch_node *node = arch_process_node(process);
    for (int user; (user = arch_alt(node, f->users, NULL, 2, ARCH_FOREVER)) != ARCH_ALL_CLOSED;) {
        arch_channel_receive(f->users[user], NULL, 0);
        arch_channel_receive(f->users[user], NULL, 0);
        f->uses++;
    }
    return ARCH_OK;
}

static const arch_process_ops philosopher_ops = {.name = "philosopher", .body = philosopher_body};
static const arch_process_ops fork_ops = {.name = "fork", .body = fork_body};

static arch_status dine(arch_node *node, void *arg)
{
    bool deadlock = *(bool *)arg;
    int id = arch_node_id(node), nodes = arch_node_count(node);
    philosopher philosophers[SEATS] = {0};
    dining_fork forks[SEATS] = {0};
    arch_part parts[2 * SEATS];
    size_t count = 0;
    for (int seat = 0; seat < SEATS; seat++) {
        philosopher *p = &philosophers[seat];
        p->first_hand = seat == 0 && !deadlock;
        p->meals = deadlock ? INT32_MAX : MEALS;
        for (int hand = 0; hand < 2; hand++) {
            int place = (seat + hand) % SEATS, tag = 2 * seat + hand;
            if (seat % nodes == id)
                arch_channel_open(node, place % nodes, tag, ARCH_ELEMENT(char), &p->hands[hand]);
            if (place % nodes == id)
                arch_channel_open(node, seat % nodes, tag, ARCH_ELEMENT(char),
                                  &forks[place].users[hand]);
        }
        if (seat % nodes == id) {
            parts[count++] = (arch_part){.ops = &philosopher_ops, .self = p};
            parts[count++] = (arch_part){.ops = &fork_ops, .self = &forks[seat]};
        }
    }
    if (arch_par(node, parts, count) != ARCH_OK)
        return arch_error_status();

    for (int seat = id; seat < SEATS; seat += nodes)
        if (forks[seat].uses != 2 * MEALS)
            return ARCH_FAIL(ARCH_EFAIL, "fork %d was used %d times", seat, forks[seat].uses);
    arch_barrier(arch_world(node));
    if (id == 0)
        arch_print(node, "%d philosophers ate %d meals each.", SEATS, MEALS);
    return ARCH_OK;
}

static const char help[] = "Usage: philosophers [flags]\n"
                           "\n"
                           "Flags:\n"
                           "  --deadlock   let all start with the same hand\n"
                           "\n"
                           "Examples:\n"
                           "  philosophers --deadlock\n";

int main(int argc, char **argv)
{
    bool deadlock = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return fputs(help, stdout) == EOF;
        if (strcmp(argv[i], "--version") == 0)
            return puts("philosophers (ARCH) " ARCH_VERSION) == EOF;
        deadlock = strcmp(argv[i], "--deadlock") == 0;
        if (!deadlock) {
            fprintf(stderr, "philosophers: unexpected '%s'; --help gives the usage\n", argv[i]);
            return 2;
        }
    }
    arch_status status = arch_run(NULL, dine, &deadlock);
    if (status != ARCH_OK && arch_hosts_node_zero())
        fprintf(stderr, "philosophers: %s\n", arch_error_message());
    return status != ARCH_OK;
}
