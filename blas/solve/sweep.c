/* Right-looking factorisation with look-ahead. Each panel updates all later bands. The owner of the
 * next one updates and factors that first, so it is ready and on its way while the others are still
 * busy. No leader waits for anything but a panel. */
#include "blas/solve/bands_impl.h"

typedef struct {
    const spread_bands *bands;
    const spread_elimination *elimination;
    arch_node *node;
    size_t panels;
    spread_stages stages;
    size_t asked; /* how many panels have been sent for */
    spread_panel coming;
    arch_request request;
} sweep;

static bool owns(const spread_bands *bands, size_t number)
{
    return number % bands->step == bands->first;
}

/* How many of the panels before `end` are other leaders'. Panels are finished in order, so once the
 * counter has reached that, all those are ready, in whatever order the signals came. */
static int64_t signals_before(const spread_bands *bands, size_t end)
{
    return (int64_t)(end - (end + bands->step - 1 - bands->first) / bands->step);
}

/* The owner of the next panel is told first, and at once. */
static void announce(const spread_bands *bands)
{
    static const int64_t one = 1;
    for (size_t i = 1; i < bands->step; i++) {
        size_t leader = (bands->first + i) % bands->step;
        arch_address counter = spread_panel_counter(bands, leader);
        if (leader >= bands->count)
            continue;
        if (i == 1)
            arch_put_signal(counter, &one, 0, counter);
        else
            arch_accumulate(counter, &one, 1, ARCH_INT64);
    }
}

static arch_status factor(const sweep *s, size_t number)
{
    spread_panel panel = spread_panel_fetch(s->bands, number, NULL, NULL);
    arch_status status = s->elimination->factor(s->bands, panel);
    *spread_panel_failed(panel) = status != ARCH_OK;
    announce(s->bands);
    return status;
}

/* Sends for a panel if it is ready and that has not been done. */
static void ask_for(sweep *s, size_t number)
{
    const spread_bands *bands = s->bands;
    if (s->asked > number || number == s->panels ||
        arch_signal_wait(spread_panel_counter(bands, bands->first), 0) <
            signals_before(bands, number + 1))
        return;
    s->coming = spread_panel_fetch(bands, number, &s->stages, &s->request);
    s->asked = number + 1;
}

static spread_panel await(sweep *s, size_t number)
{
    if (s->asked <= number && !owns(s->bands, number)) {
        arch_fence(s->node); /* delivers this leader's signals, for which others may be waiting */
        arch_signal_wait(spread_panel_counter(s->bands, s->bands->first),
                         signals_before(s->bands, number + 1));
    }
    ask_for(s, number);
    arch_wait(s->node, &s->request);
    return s->coming;
}

/* `band` is the first of the leader's that lies beyond the panel. */
static arch_status update_from(sweep *s, spread_panel panel, size_t band)
{
    size_t next = panel.number + 1;
    for (; band < s->bands->count; band += s->bands->step) {
        s->elimination->update(s->bands, panel, band);
        if (band == next && next < s->panels)
            ARCH_TRY(factor(s, next));
        arch_yield(s->node); /* serves other ranks */
        if (band + s->bands->step < s->bands->count)
            ask_for(s, next);
    }
    return ARCH_OK;
}

/* A leader that finds another's panel failed stops with ARCH_OK, so that the cause is reported. */
static arch_status lead(sweep *s)
{
    const spread_bands *bands = s->bands;
    if (owns(bands, 0))
        ARCH_TRY(factor(s, 0));
    for (size_t number = 0, band = bands->first; number < s->panels; number++) {
        if (band <= number)
            band += bands->step;
        if (band >= bands->count)
            break;
        spread_panel panel = await(s, number);
        if (*spread_panel_failed(panel))
            break;
        ARCH_TRY(update_from(s, panel, band));
    }
    return ARCH_OK;
}

arch_status spread_bands_sweep(const spread_bands *bands, const spread_elimination *elimination)
{
    sweep s = {bands, elimination, bands->like->node, .panels = spread_panel_count(bands)};
    arch_status status = bands->leaders && s.panels > 0 ? lead(&s) : ARCH_OK;
    arch_wait(s.node, &s.request);
    arch_free(s.stages.memory);
    return arch_agree(arch_world(s.node), status);
}
