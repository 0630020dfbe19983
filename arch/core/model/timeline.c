/* A node's timeline, in a fixed amount of memory. When that is full, neighbouring short spans are
 * merged. So it covers the whole run, keeps the sums exact, and shows each long span as it was. */
#include "arch/core/model/model_impl.h"

#include <math.h>

/* The spans of all nodes and ranks make a file of at most about 40 MB, which viewers open. */
enum { ALL_SPANS = 1 << 18, LEAST_SPANS = 16 };

arch_status arch_timeline_open(arch_timeline *timeline, int nodes)
{
    timeline->capacity = ALL_SPANS / nodes > LEAST_SPANS ? ALL_SPANS / nodes : LEAST_SPANS;
    timeline->spans = arch_alloc(NULL, (size_t)timeline->capacity, sizeof(arch_span));
    return timeline->spans ? ARCH_OK : ARCH_ENOMEM;
}

double arch_span_seconds(const arch_span *span)
{
    double sum = 0;
    for (int activity = 0; activity < ARCH_ACTIVITIES; activity++)
        sum += span->seconds[activity];
    return sum;
}

static void append(arch_timeline *timeline, arch_span span)
{
    arch_span *last = &timeline->spans[timeline->count ? timeline->count - 1 : 0];
    if (!timeline->count || arch_span_seconds(last) + arch_span_seconds(&span) > timeline->grain) {
        timeline->spans[timeline->count++] = span;
        return;
    }
    for (int activity = 0; activity < ARCH_ACTIVITIES; activity++)
        last->seconds[activity] += span.seconds[activity];
    last->site = last->site == span.site ? span.site : NULL;
    last->merged += span.merged + 1;
}

/* Afterwards any two neighbours are longer than the grain, so at most half of the room is used. */
static void coarsen(arch_timeline *timeline)
{
    double all = 0;
    int count = timeline->count;
    for (int i = 0; i < count; i++)
        all += arch_span_seconds(&timeline->spans[i]);
    timeline->grain = fmax(timeline->grain, 4 * all / count);
    timeline->count = 0;
    for (int i = 0; i < count; i++)
        append(timeline, timeline->spans[i]);
}

void arch_timeline_add(arch_timeline *timeline, arch_activity activity, const arch_site *site,
                       double seconds)
{
    arch_span *last = &timeline->spans[timeline->count ? timeline->count - 1 : 0];
    if (timeline->count &&
        (seconds < 0 || (!last->merged && last->site == site && last->seconds[activity]))) {
        last->seconds[activity] = fmax(0, last->seconds[activity] + seconds);
    } else if (seconds > 0) {
        arch_span span = {.site = site};
        span.seconds[activity] = seconds;
        append(timeline, span);
        if (timeline->count == timeline->capacity)
            coarsen(timeline);
    }
}
