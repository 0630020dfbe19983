/* Values that must be the same on all nodes. Each node folds them into a digest, which travels with
 * its next collective over all nodes, so comparing them costs no message. */
#include "arch/barrier/team_impl.h"

void(arch_require_same)(arch_node *node, const char *what, const void *data, size_t bytes)
{
    arch_thread *self = arch_enter(node);
    ARCH_REQUIRE(what);
    if (bytes)
        ARCH_REQUIRE(data);
    uint64_t digest = node->sameness.digest;
    for (size_t at = 0; at < bytes; at += sizeof digest) {
        uint64_t word = 0;
        if (bytes - at >= sizeof word)
            memcpy(&word, (const char *)data + at, sizeof word);
        else
            memcpy(&word, (const char *)data + at, bytes - at);
        digest = ((digest << 23 | digest >> 41) ^ word) * 0x9E3779B97F4A7C15U;
    }
    /* A library's calls of its own functions note no line. The user knows the outermost. */
    const arch_site *last = &node->sameness.site;
    if (last->file && last->file == self->site.file && last->line == self->site.line)
        what = node->sameness.what;
    node->sameness = (arch_sameness){arch_mix(digest, bytes), what, self->site};
}

void arch_sameness_describe(const arch_node *node, int one, int other, arch_text *text)
{
    const arch_sameness *last = &node->sameness;
    arch_text_add(text, "nodes %d and %d differ in the arguments of %s", one < other ? one : other,
                  one < other ? other : one, last->what ? last->what : "a call");
    if (last->site.file)
        arch_text_add(text, " at %s:%d", last->site.file, last->site.line);
    arch_text_add(text, ", or of a call before it that does not wait; every node must make the "
                        "same calls with the same operands");
}

typedef struct {
    uint64_t digest;
    int node;
    char message[500];
} witness;

static void call_witness(const arch_node *node, witness *statement)
{
    *statement = (witness){.digest = node->sameness.digest, .node = node->id};
    arch_text text = arch_text_in(statement->message, sizeof statement->message);
    arch_sameness_describe(node, 0, node->id, &text);
}

void arch_sameness_conclude(arch_machine *machine)
{
    /* Each rank speaks for its first node, and for one that differs from that if there is any. */
    const arch_node *first = machine->rank == 0 ? machine->homes[0].node : machine->nodes;
    const arch_node *odd = first;
    for (int i = machine->hosted; i-- > 0;)
        if (machine->nodes[i].sameness.digest != first->sameness.digest)
            odd = &machine->nodes[i];
    if (machine->ranks == 1 && odd == first)
        return;
    witness own[2];
    call_witness(first, &own[0]);
    call_witness(odd, &own[1]);
    size_t bytes = 0;
    witness *all = arch_transport_pool(machine->transport, own, sizeof own, &bytes);
    for (size_t i = 0; i < bytes / sizeof *all; i++)
        if (all[i].digest != all[0].digest)
            arch_machine_fail(machine, ARCH_EMISUSE, all[i].node, NULL, "%s", all[i].message);
    arch_free(all);
}
