/* A halo's links, and the exchanges along them. */
#include "arch/halo/halo_impl.h"

#include <stdlib.h>

arch_halo *arch_halo_new(arch_node *node, size_t element_size)
{
    const arch_team *world = arch_world(node);
    uint64_t id = arch_mix_text(arch_mix(world->id, world->sequence), "halo");
    arch_halo *halo = arch_alloc(node, 1, sizeof *halo);
    if (halo)
        *halo = (arch_halo){.node = node, .id = id, .element_size = element_size};
    return halo;
}

arch_halo_link *arch_halo_add_link(arch_halo *halo, int peer)
{
    if (halo->link_count == halo->link_room) {
        size_t room = 2 * halo->link_room + 8;
        arch_halo_link *links = arch_alloc(halo->node, room, sizeof *links);
        if (!links)
            return NULL;
        arch_copy(links, halo->links, halo->link_count * sizeof *links);
        arch_free(halo->links);
        halo->links = links;
        halo->link_room = room;
    }
    halo->links[halo->link_count] = (arch_halo_link){.peer = peer};
    return &halo->links[halo->link_count++];
}

static void free_selection(const arch_selection *selection)
{
    arch_free(selection->strips);
    arch_free(selection->offsets);
}

void(arch_halo_destroy)(arch_halo *halo)
{
    if (!halo)
        return;
    arch_enter(halo->node);
    if (halo->started)
        ARCH_MISUSE("ghost cells were destroyed between the start of an exchange and its wait");
    for (size_t i = 0; i < halo->link_count; i++) {
        free_selection(&halo->links[i].own);
        free_selection(&halo->links[i].ghosts);
    }
    arch_free(halo->links);
    arch_free(halo->ghost_indices);
    arch_free(halo);
}

/* ---- Between a vector and a packet ---- */

static void pack(char *packed, const char *vector, const arch_selection *from, size_t size)
{
    if (from->offsets)
        arch_copy_from_offsets(packed, vector, from->offsets, from->count, size);
    for (size_t i = 0; from->strips && i < from->count; i++) {
        arch_strip strip = from->strips[i];
        arch_copy_rows(packed, strip.bytes, vector + strip.offset, strip.stride, strip.rows,
                       strip.bytes);
        packed += strip.rows * strip.bytes;
    }
}

/* Ghost cells always lie in strips. */
static void unpack(char *vector, const arch_selection *to, const char *packed)
{
    for (size_t i = 0; i < to->count; i++) {
        arch_strip strip = to->strips[i];
        arch_copy_rows(vector + strip.offset, strip.stride, packed, strip.bytes, strip.rows,
                       strip.bytes);
        packed += strip.rows * strip.bytes;
    }
}

static void combine(char *vector, const arch_selection *to, const char *packed, size_t size,
                    const arch_op *op)
{
    for (size_t i = 0; i < to->count; i++) {
        arch_strip strip = to->strips ? to->strips[i] : (arch_strip){to->offsets[i], 1, size, 0};
        for (size_t row = 0; row < strip.rows; row++, packed += strip.bytes)
            op->combine(vector + strip.offset + row * strip.stride, packed, strip.bytes / op->size,
                        op->self);
    }
}

/* ---- Packets ---- */

void arch_halo_send(const arch_halo *halo, int peer, arch_halo_tag tag, const char *vector,
                    const arch_selection *selection)
{
    arch_node *node = halo->node;
    arch_header header = {.kind = ARCH_PACKET_TEAM,
                          .from = node->id,
                          .to = peer,
                          .tag = tag,
                          .context = halo->id,
                          .bytes = selection->bytes};
    arch_packet *packet = arch_packet_create(node->machine, header, true);
    if (!packet)
        arch_leave();
    packet->timing = arch_account_transfer(node, ARCH_TRANSFER_MESSAGE, peer, selection->bytes);
    pack(arch_packet_data(packet), vector, selection, halo->element_size);
    arch_transport_send(node->machine->transport, packet);
}

static void describe_wait(const void *subject, arch_text *text)
{
    static const char *const deeds[] = {[ARCH_HALO_FILL] = "start this exchange of",
                                        [ARCH_HALO_ACCUMULATE] = "accumulate these",
                                        [ARCH_HALO_PLAN] = "plan these"};
    const arch_pattern *pattern = subject;
    if (pattern->from == ARCH_ANY)
        arch_text_add(text, "for its neighbours to %s ghost cells", deeds[pattern->tag]);
    else
        arch_text_add(text, "for node %d to %s ghost cells", pattern->from, deeds[pattern->tag]);
}

arch_packet *arch_halo_take(const arch_halo *halo, int peer, arch_halo_tag tag)
{
    arch_pattern pattern = {peer, tag, halo->id};
    return arch_mailbox_take(&halo->node->team_mail, pattern, describe_wait, &pattern);
}

/* ---- The calls ---- */

static void begin(const char *caller, arch_halo *halo, void *vector)
{
    if (!halo || (!vector && arch_halo_length(halo)))
        arch_abort_null(caller, halo ? "vector" : "halo");
    arch_enter(halo->node);
    if (halo->started)
        ARCH_MISUSE("an exchange of these ghost cells has been started, and must be waited for "
                    "before the next");
    halo->started = true;
    halo->vector = vector;
    arch_settle(halo->node);
}

void(arch_halo_start)(arch_halo *halo, void *vector)
{
    begin(__func__, halo, vector);
    for (size_t i = 0; i < halo->link_count; i++)
        arch_halo_send(halo, halo->links[i].peer, ARCH_HALO_FILL, vector, &halo->links[i].own);
}

void(arch_halo_wait)(arch_halo *halo)
{
    ARCH_REQUIRE(halo);
    arch_enter(halo->node);
    if (!halo->started)
        ARCH_MISUSE("no exchange of these ghost cells has been started, so there is none to wait "
                    "for");
    for (size_t i = 0; i < halo->link_count; i++) {
        arch_packet *packet = arch_halo_take(halo, halo->links[i].peer, ARCH_HALO_FILL);
        unpack(halo->vector, &halo->links[i].ghosts, arch_packet_data(packet));
        free(packet);
    }
    halo->started = false;
}

void(arch_halo_exchange)(arch_halo *halo, void *vector)
{
    arch_halo_start(halo, vector);
    arch_halo_wait(halo);
}

void(arch_halo_accumulate)(arch_halo *halo, void *vector, const arch_op *op)
{
    begin(__func__, halo, vector);
    if (!op || !op->combine || !op->size || halo->element_size % op->size)
        ARCH_MISUSE("accumulating ghost cells needs an operation whose size divides the %zu bytes "
                    "of an element",
                    halo->element_size);
    for (size_t i = 0; i < halo->link_count; i++)
        arch_halo_send(halo, halo->links[i].peer, ARCH_HALO_ACCUMULATE, vector,
                       &halo->links[i].ghosts);
    for (size_t i = 0; i < halo->link_count; i++) {
        const arch_selection *own = &halo->links[i].own;
        arch_packet *packet = arch_halo_take(halo, halo->links[i].peer, ARCH_HALO_ACCUMULATE);
        combine(vector, own, arch_packet_data(packet), halo->element_size, op);
        free(packet);
        arch_account_reduction(halo->node, own->bytes / op->size, own->bytes);
    }
    halo->started = false;
}
