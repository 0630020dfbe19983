/* Matching packets with the wishes for them, in a time that does not grow with their number.
 *
 * Both wait in lists, oldest first, and a search nearly always ends within the first few. Only one
 * that goes further has them filed in a table by their pattern. What has been filed is always the
 * older part of a list. */
#include "arch/core/channel/message_impl.h"

#include <stdlib.h>

enum { FEW = 12 };

/* Keeps the registers that a table needs out of the search of a short list. */
#define RARE __attribute__((noinline))

/* A pattern's shape is which of its parts are ARCH_ANY. */
enum { ANY_SENDER = 1, ANY_TAG = 2, ANYTHING = ANY_SENDER | ANY_TAG };
_Static_assert((int)ANYTHING == ARCH_FILED_SHAPES, "the oldest packet matches the last shape");

/* A packet's place in the table of one shape. */
typedef struct arch_card {
    arch_entry entry;
    arch_packet *packet;
} card;

static int shape_of(arch_pattern pattern)
{
    return (pattern.from == ARCH_ANY) * ANY_SENDER + (pattern.tag == ARCH_ANY) * ANY_TAG;
}

static arch_key key_of(arch_pattern pattern)
{
    return (arch_key){pattern.context,
                      (uint64_t)(uint32_t)pattern.from << 32 | (uint32_t)pattern.tag};
}

/* That of a tagged message belongs to flow control. */
static uint64_t context_of(const arch_header *header)
{
    return header->kind == ARCH_PACKET_MESSAGE ? 0 : header->context;
}

/* Of the one pattern of this shape that matches a packet. */
static arch_key key_for(const arch_header *header, int shape)
{
    return key_of((arch_pattern){shape & ANY_SENDER ? ARCH_ANY : header->from,
                                 shape & ANY_TAG ? ARCH_ANY : header->tag, context_of(header)});
}

static bool matches(const arch_pattern *pattern, const arch_header *header)
{
    return pattern->context == context_of(header) &&
           (pattern->from == ARCH_ANY || pattern->from == header->from) &&
           (pattern->tag == ARCH_ANY || pattern->tag == header->tag);
}

/* ---- Packets ---- */

static arch_packet *packet_at(arch_link *link)
{
    return ARCH_OWNER(link, arch_packet, link);
}

void arch_mailbox_unfile(arch_mailbox *mailbox, arch_packet *packet)
{
    for (int shape = 0; shape < ARCH_FILED_SHAPES; shape++) {
        if (packet->cards[shape]) {
            arch_table_remove(&mailbox->filed[shape], &packet->cards[shape]->entry);
            free(packet->cards[shape]);
        }
    }
}

/* False if memory ran out before the last one. */
static bool file_packets(arch_mailbox *mailbox, int shape)
{
    arch_link *all = &mailbox->packets;
    arch_link *at = all;
    while (at->previous != all && !packet_at(at->previous)->cards[shape])
        at = at->previous;
    for (; at != all; at = at->next) {
        arch_packet *packet = packet_at(at);
        card *place = packet->cards[shape] = malloc(sizeof *place);
        if (!place)
            return false;
        place->packet = packet;
        arch_table_add(&mailbox->filed[shape], &place->entry, key_for(&packet->header, shape));
    }
    return true;
}

RARE static arch_packet *search_packets(arch_mailbox *mailbox, arch_pattern pattern)
{
    int shape = shape_of(pattern);
    size_t passed = 0;
    ARCH_EACH (at, &mailbox->packets) {
        if (matches(&pattern, &packet_at(at)->header))
            return packet_at(at);
        if (shape != ANYTHING && ++passed == (mailbox->filed[shape].keys ? 1 : FEW) &&
            file_packets(mailbox, shape)) {
            arch_entry *found = arch_table_find(&mailbox->filed[shape], key_of(pattern));
            return found ? ARCH_OWNER(found, card, entry)->packet : NULL;
        }
    }
    return NULL;
}

arch_packet *arch_mailbox_find(arch_mailbox *mailbox, arch_pattern pattern)
{
    if (arch_list_empty(&mailbox->packets))
        return NULL;
    arch_packet *oldest = packet_at(mailbox->packets.next);
    return matches(&pattern, &oldest->header) ? oldest : search_packets(mailbox, pattern);
}

/* ---- Wishes ---- */

static arch_wish *wish_at(arch_link *link)
{
    return ARCH_OWNER(link, arch_wish, link);
}

void arch_wishes_add(arch_wishes *wishes, arch_wish *wish)
{
    wish->entry.standing = ARCH_ENTRY_OUT;
    arch_list_append(&wishes->all, &wish->link);
}

void arch_wishes_remove(arch_wishes *wishes, arch_wish *wish)
{
    arch_list_remove(&wish->link);
    if (arch_entry_is_in(&wish->entry))
        arch_table_remove(&wishes->filed, &wish->entry);
}

static void file_wishes(arch_wishes *wishes)
{
    arch_link *at = &wishes->all;
    while (at->previous != &wishes->all && !arch_entry_is_in(&wish_at(at->previous)->entry))
        at = at->previous;
    if (!wishes->filed.keys)
        wishes->shapes = 0;
    for (; at != &wishes->all; at = at->next) {
        arch_wish *wish = wish_at(at);
        wish->order = wishes->ever_filed++;
        wishes->shapes |= 1U << shape_of(wish->pattern);
        arch_table_add(&wishes->filed, &wish->entry, key_of(wish->pattern));
    }
}

RARE static arch_wish *look_up_wish(arch_wishes *wishes, const arch_header *header)
{
    file_wishes(wishes);
    arch_wish *oldest = NULL;
    for (int shape = 0; shape <= ANYTHING; shape++) {
        arch_entry *found = wishes->shapes >> shape & 1
                                ? arch_table_find(&wishes->filed, key_for(header, shape))
                                : NULL;
        if (found && (!oldest || ARCH_OWNER(found, arch_wish, entry)->order < oldest->order))
            oldest = ARCH_OWNER(found, arch_wish, entry);
    }
    return oldest;
}

arch_wish *arch_wishes_find(arch_wishes *wishes, const arch_header *header)
{
    arch_wish *found = NULL;
    size_t passed = 0;
    ARCH_EACH (at, &wishes->all) {
        if (matches(&wish_at(at)->pattern, header))
            found = wish_at(at);
        else if (++passed < (wishes->filed.keys ? 1 : FEW))
            continue;
        else
            found = look_up_wish(wishes, header);
        break;
    }
    return found;
}

arch_wish *arch_wishes_take(arch_wishes *wishes, const arch_header *header)
{
    arch_wish *found = arch_wishes_find(wishes, header);
    if (found)
        arch_wishes_remove(wishes, found);
    return found;
}

/* ---- The whole ---- */

void arch_mailbox_init(arch_mailbox *mailbox)
{
    arch_list_init(&mailbox->packets);
    arch_list_init(&mailbox->receives.all);
    arch_list_init(&mailbox->watches.all);
    arch_list_init(&mailbox->spare_receives);
}

void arch_mailbox_finish(arch_mailbox *mailbox)
{
    ARCH_EACH (at, &mailbox->packets)
        for (int shape = 0; shape < ARCH_FILED_SHAPES; shape++)
            free(packet_at(at)->cards[shape]);
    arch_packets_free(&mailbox->packets);
    for (int shape = 0; shape < ARCH_FILED_SHAPES; shape++)
        arch_table_forget(&mailbox->filed[shape]);
    arch_table_forget(&mailbox->receives.filed);
    arch_table_forget(&mailbox->watches.filed);
}
