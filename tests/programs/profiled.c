/* Programs whose profile is known beforehand: profiled NAME. */
#include <arch/arch.h>

#include <stdio.h>
#include <string.h>

static void work(arch_node *node, double seconds)
{
    arch_charge(node, &(arch_work){.seconds = seconds}); /* the work */
    for (double until = arch_time() + seconds; !arch_node_model(node) && arch_time() < until;)
        continue;
}

/* Every node works, and none needs another. */
static arch_status apart(arch_node *node, void *arg)
{
    (void)arg;
    work(node, 0.02);
    return ARCH_OK;
}

/* The others wait for the last node, which first sleeps and then works. */
static arch_status late(arch_node *node, void *arg)
{
    (void)arg;
    arch_barrier(arch_world(node));
    if (arch_node_id(node) == arch_node_count(node) - 1) {
        arch_sleep(node, 0.05);
        work(node, 0.03);
    }
    arch_barrier(arch_world(node)); /* the wait */
    return ARCH_OK;
}

/* Far more spans than a timeline holds, with a long one among them. */
static arch_status restless(arch_node *node, void *arg)
{
    (void)arg;
    for (int i = 0; i < 1500; i++) {
        work(node, i == 700 && arch_node_id(node) == 1 ? 0.05 : 1e-7);
        arch_barrier(arch_world(node));
    }
    return ARCH_OK;
}

static arch_status names(arch_node *node, void *arg)
{
    static ARCH_SHARED char long_name[4000];
    for (size_t i = 0; arch_node_id(node) == 0 && i + 2 < sizeof long_name; i += 2)
        memcpy(long_name + i, "é", sizeof "é");
    const char *const all[] = {"a\"b\\c\n\t\x1b%s.c", "€😀.c", "\xff\xc0\x80\xed\xa0\x80\xe2\x82",
                               long_name};
    for (int i = 0; arch_node_id(node) == 0 && i < 4; i++) {
        arch_mark(all[i], i + 1);
        (arch_sleep)(node, 1e-3);
    }
    (void)arg;
    return ARCH_OK;
}

static arch_status stuck(arch_node *node, void *arg)
{
    arch_receive(node, ARCH_ANY, 0, arg, 0, NULL); /* the deadlock */
    return ARCH_OK;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        arch_body *body;
    } programs[] = {{"apart", apart},
                    {"late", late},
                    {"restless", restless},
                    {"names", names},
                    {"stuck", stuck}};
    for (size_t i = 0; argc == 2 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) != 0)
            continue;
        arch_status status = arch_run(NULL, programs[i].body, NULL);
        if (status != ARCH_OK)
            fprintf(stderr, "%s\n", arch_error_message());
        /* A run on the side must leave the trace alone. */
        return status || arch_run(&(arch_options){.stats = ARCH_OFF, .rows = 1, .mpi = ARCH_OFF},
                                  apart, NULL);
    }
    return 2;
}
