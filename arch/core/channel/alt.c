/* Waiting on several channels at once. */
#include "arch/core/channel/channel_impl.h"
#include "arch/core/model/model.h"

#include <limits.h>
#include <math.h>

typedef struct {
    arch_channel *const *channels;
    const bool *guards;
    size_t count;
} alternatives;

/* Channel i, or NULL if it is passed over. */
static arch_channel *enabled(const alternatives *alt, size_t i)
{
    arch_channel *channel = alt->channels[i];
    return (!alt->guards || alt->guards[i]) && channel && !channel->closed ? channel : NULL;
}

/* Whether a receive would not block: there is an offer that no earlier receiver will take. */
static bool is_ready(const arch_channel *channel)
{
    const arch_link *offer = channel->offers.next;
    ARCH_EACH (at, &channel->receivers)
        if (offer != &channel->offers)
            offer = offer->next;
    return offer != &channel->offers;
}

/* What arch_alt would return if its time were up. */
static int choose(const alternatives *alt)
{
    int choice = ARCH_ALL_CLOSED;
    for (size_t i = 0; i < alt->count; i++) {
        const arch_channel *channel = enabled(alt, i);
        if (!channel)
            continue;
        if (is_ready(channel) &&
            (choice < 0 || channel->last_chosen < alt->channels[choice]->last_chosen))
            choice = (int)i;
        else if (choice < 0)
            choice = ARCH_TIMED_OUT;
    }
    return choice;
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

static void watch(arch_node *node, const alternatives *alt, double deadline)
{
    arch_waiter *watchers = arch_alloc_or_abort(node, alt->count, sizeof *watchers);
    for (size_t i = 0; i < alt->count; i++) {
        watchers[i].thread = arch_running;
        arch_list_init(&watchers[i].link);
        if (enabled(alt, i))
            arch_list_append(&alt->channels[i]->watchers, &watchers[i].link);
    }
    if (isinf(deadline))
        arch_block(describe_alt, alt);
    else
        arch_block_until(deadline, describe_alt, alt);
    for (size_t i = 0; i < alt->count; i++)
        arch_list_remove(&watchers[i].link);
    arch_free(watchers);
}

int(arch_alt)(arch_node *node, arch_channel *const *channels, const bool *guards, size_t count,
              double timeout)
{
    arch_enter(node);
    if (count > INT_MAX || isnan(timeout))
        ARCH_MISUSE("arch_alt cannot wait on %zu channels for %g seconds", count, timeout);
    if (count)
        ARCH_REQUIRE(channels);
    for (size_t i = 0; i < count; i++)
        if (channels[i] && channels[i]->node != node)
            arch_refuse_entry(channels[i]->node);

    alternatives alt = {channels, guards, count};
    double deadline = timeout < 0 ? INFINITY : arch_clock(node) + timeout;
    arch_yield(node); /* lets the senders that were served last offer again, and others first */
    int choice;
    while ((choice = choose(&alt)) == ARCH_TIMED_OUT && arch_clock(node) < deadline)
        watch(node, &alt, deadline);
    if (choice >= 0)
        channels[choice]->last_chosen = ++node->alt_count;
    return choice;
}
