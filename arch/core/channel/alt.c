/* Waiting on several channels at once.
 *
 * A short list is looked through, and the thread then leaves a watcher at each channel. A server
 * with a long list cannot afford that for every message. So a channel remembers its position in the
 * last long list, the node keeps its ready channels in the order of their turns, and the thread
 * waits as a lookout over all the node's channels. The caller may have changed the list since, so a
 * position is only a guess, and a wrong one leads back to the way of the short list. */
#include "arch/core/channel/channel_impl.h"
#include "arch/core/model/model.h"

#include <limits.h>
#include <math.h>

enum { SHORT_LIST = 8 };

typedef struct {
    arch_node *node;
    arch_channel *const *channels;
    const bool *guards;
    size_t count;

    /* While it waits. */
    arch_thread *thread;
    arch_link in_lookouts;
    uint64_t since;
    arch_waiter *watchers;
} alternatives;

static bool is_offered(const alternatives *alt, size_t i)
{
    return alt->channels[i] && (!alt->guards || alt->guards[i]);
}

/* Channel i, or NULL if it is passed over. */
static arch_channel *enabled(const alternatives *alt, size_t i)
{
    return is_offered(alt, i) && !alt->channels[i]->closed ? alt->channels[i] : NULL;
}

static bool is_where_it_was(const alternatives *alt, const arch_channel *channel)
{
    size_t i = channel->position - 1;
    return i < alt->count && alt->channels[i] == channel && is_offered(alt, i);
}

/* ---- Choosing ---- */

/* A channel is ready if a receive would not block: it has an offer that no receiver will take. */
void arch_alt_review(arch_channel *channel)
{
    arch_channels *all = &channel->node->channels;
    all->ready -= channel->ready;
    channel->ready = channel->surplus > 0 && !channel->closed;
    all->ready += channel->ready;
    if (!channel->position)
        return;
    all->ready_in_order -= arch_entry_is_in(&channel->by_turn);
    arch_index_remove(&all->by_turn, &channel->by_turn);
    if (channel->ready)
        arch_index_add(&all->by_turn, &channel->by_turn,
                       (arch_key){channel->last_chosen, channel->position});
    all->ready_in_order += channel->ready;
}

static int choose_by_looking(const alternatives *alt)
{
    int choice = ARCH_ALL_CLOSED;
    for (size_t i = 0; i < alt->count; i++) {
        arch_channel *channel = alt->channels[i];
        if (channel && channel->node != alt->node)
            arch_refuse_entry(channel->node);
        if (!enabled(alt, i))
            continue;
        if (alt->count > SHORT_LIST && !is_where_it_was(alt, channel)) {
            channel->position = i + 1;
            arch_alt_review(channel);
        }
        if (channel->ready &&
            (choice < 0 || channel->last_chosen < alt->channels[choice]->last_chosen))
            choice = (int)i;
        else if (choice < 0)
            choice = ARCH_TIMED_OUT;
    }
    return choice;
}

/* Starts where it last found one, since channels often close in the order of the list. */
static bool any_known_is_enabled(const alternatives *alt)
{
    size_t *last = &alt->node->channels.last_enabled;
    for (size_t tried = 0; tried < alt->count; tried++, ++*last) {
        *last = *last < alt->count ? *last : 0;
        const arch_channel *channel = enabled(alt, *last);
        if (channel)
            return channel->node == alt->node && is_where_it_was(alt, channel);
    }
    return false;
}

/* What arch_alt would return if its time were up. */
static int choose(const alternatives *alt)
{
    arch_channels *all = &alt->node->channels;
    if (alt->count > SHORT_LIST && all->ready == all->ready_in_order) {
        arch_entry *first = arch_index_first(&all->by_turn);
        if (first && is_where_it_was(alt, ARCH_OWNER(first, arch_channel, by_turn)))
            return (int)ARCH_OWNER(first, arch_channel, by_turn)->position - 1;
        if (!first && any_known_is_enabled(alt))
            return ARCH_TIMED_OUT;
    }
    return choose_by_looking(alt);
}

/* ---- Waiting ---- */

static void leave_watchers(alternatives *alt, arch_waiter *watchers)
{
    alt->watchers = watchers;
    for (size_t i = 0; i < alt->count; i++) {
        arch_channel *channel = alt->channels[i];
        watchers[i].thread = alt->thread;
        arch_list_init(&watchers[i].link);
        if (is_offered(alt, i) && channel->node == alt->node &&
            (!channel->closed || channel->closed_at > alt->since))
            arch_list_append(&channel->watchers, &watchers[i].link);
    }
}

/* A lookout that cannot tell at once whether a channel is in its list stops being one. */
static void consult(alternatives *lookout, const arch_channel *channel)
{
    arch_waiter *watchers = NULL;
    if (is_where_it_was(lookout, channel) ||
        !(watchers = arch_alloc_unchecked(lookout->node, lookout->count, sizeof *watchers))) {
        arch_wake(lookout->thread);
        return;
    }
    arch_list_remove(&lookout->in_lookouts);
    leave_watchers(lookout, watchers);
}

void arch_alt_wake(arch_channel *channel)
{
    arch_link *lookouts = &channel->node->channels.lookouts;
    for (arch_link *at = lookouts->next, *next; at != lookouts; at = next) {
        next = at->next;
        consult(ARCH_OWNER(at, alternatives, in_lookouts), channel);
    }
    ARCH_EACH (at, &channel->watchers)
        arch_wake(ARCH_OWNER(at, arch_waiter, link)->thread);
}

bool arch_alt_waits_on(const arch_channel *channel)
{
    ARCH_EACH (at, &channel->node->channels.lookouts) {
        const alternatives *lookout = ARCH_OWNER(at, alternatives, in_lookouts);
        if (channel->closed && channel->closed_at <= lookout->since)
            continue;
        for (size_t i = 0; i < lookout->count; i++)
            if (lookout->channels[i] == channel && is_offered(lookout, i))
                return true;
    }
    return !arch_list_empty(&channel->watchers);
}

static void describe_alt(const void *subject, arch_text *text)
{
    enum { MOST_NAMED = 8 };
    const alternatives *alt = subject;
    size_t open = 0;
    for (size_t i = 0; i < alt->count; i++)
        open += enabled(alt, i) != NULL;
    arch_text_add(text, "in arch_alt for a sender on any of %zu channels", open);
    for (size_t i = 0, named = 0; i < alt->count && named < MOST_NAMED; i++) {
        const arch_channel *channel = enabled(alt, i);
        if (channel && channel->peer != channel->node->id)
            arch_text_add(text, "%s node %d", named++ ? "," : ", with", channel->peer);
    }
}

static void watch(alternatives *alt, double deadline)
{
    arch_waiter few[SHORT_LIST];
    alt->since = alt->node->channels.clock;
    arch_list_init(&alt->in_lookouts);
    if (alt->count <= SHORT_LIST)
        leave_watchers(alt, few);
    else
        arch_list_append(&alt->node->channels.lookouts, &alt->in_lookouts);
    if (isinf(deadline))
        arch_block(describe_alt, alt);
    else
        arch_block_until(deadline, describe_alt, alt);
    arch_list_remove(&alt->in_lookouts);
    for (size_t i = 0; alt->watchers && i < alt->count; i++)
        arch_list_remove(&alt->watchers[i].link);
    if (alt->watchers != few)
        arch_free(alt->watchers);
    alt->watchers = NULL;
}

int(arch_alt)(arch_node *node, arch_channel *const *channels, const bool *guards, size_t count,
              double timeout)
{
    alternatives alt = {node, channels, guards, count, .thread = arch_enter(node)};
    if (count > INT_MAX || isnan(timeout))
        ARCH_MISUSE("arch_alt cannot wait on %zu channels for %g seconds", count, timeout);
    if (count)
        ARCH_REQUIRE(channels);

    double deadline = timeout < 0 ? INFINITY : arch_clock(node) + timeout;
    arch_yield(node); /* lets the senders that were served last offer again, and others first */
    int choice;
    while ((choice = choose(&alt)) == ARCH_TIMED_OUT && arch_clock(node) < deadline)
        watch(&alt, deadline);
    if (choice >= 0) {
        channels[choice]->last_chosen = ++node->channels.clock;
        arch_alt_review(channels[choice]);
    }
    return choice;
}
