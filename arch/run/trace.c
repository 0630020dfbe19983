/* The file that ARCH_TRACE asks for, in the JSON form of the Trace Event Format: a process for each
 * rank, a thread for each node, and a complete event for each span. The ranks hand their text to
 * rank 0 a bounded piece at a time. Only integers are printed, so the locale plays no part. */
#include "arch/file/outfile_impl.h"
#include "arch/run/run_impl.h"

#include <math.h>

enum { ALL_PIECES = 4 << 20, LONGEST_NAME = 256, LONGEST_EVENT = 6 * LONGEST_NAME + 512 };

static const char *const activities[ARCH_ACTIVITIES] = {
    [ARCH_COMPUTING] = "computing",
    [ARCH_COMMUNICATING] = "communicating",
    [ARCH_AWAITING_CORE] = "waiting for the core",
    [ARCH_AWAITING_NODE] = "waiting for another node"};

/* ---- JSON ---- */

/* The bytes of the well-formed UTF-8 character that text begins with, or 0. */
static int character_bytes(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return 1;
    int bytes = *text >= 0xF8 ? 0 : *text >= 0xF0 ? 4 : *text >= 0xE0 ? 3 : 2 * (*text >= 0xC0);
    uint32_t code = *text & 0x7FU >> bytes;
    for (int i = 1; i < bytes; i++) {
        if (text[i] >> 6 != 2)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= least[bytes] && code <= 0x10FFFF && code >> 11 != 0xD800 >> 11 ? bytes : 0;
}

/* As the inside of a string. What is not UTF-8 becomes the replacement character. */
static void add_escaped(arch_text *text, const char *name)
{
    const unsigned char *at = (const unsigned char *)arch_tail_of(name, LONGEST_NAME);
    while (*at) {
        int run = 0;
        while (at[run] >= ' ' && at[run] != '"' && at[run] != '\\' && character_bytes(at + run))
            run += character_bytes(at + run);
        if (run)
            arch_text_add(text, "%.*s", run, at);
        else
            arch_text_add(text, "\\u%04x", *at < 0x80 ? *at : 0xFFFD);
        at += run ? run : 1;
    }
}

static long long nanoseconds(double seconds)
{
    return llround(fmin(fmax(seconds * 1e9, 0), 9e18));
}

static void add_microseconds(arch_text *text, const char *key, const char *unit, long long ns)
{
    arch_text_add(text, ",\"%s%s\":%lld.%03lld", key, unit, ns / 1000, ns % 1000);
}

/* ---- Events ---- */

/* Viewers take 0 for the system's idle task, and a thread with a process's number for its first. */
static void begin_event(arch_text *text, const char *phase, const arch_node *node)
{
    const arch_machine *machine = node->machine;
    arch_text_add(text, ",\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%d,\"name\":", phase,
                  machine->rank + 1, machine->ranks + 1 + node->id);
}

static void add_names(arch_text *text, const arch_node *node)
{
    const arch_machine *machine = node->machine;
    if (node == machine->nodes) {
        begin_event(text, "M", node);
        arch_text_add(text, "\"process_name\",\"args\":{\"name\":\"");
        if (machine->simulation) {
            arch_text_add(text, "modelled on ");
            add_escaped(text, machine->options.model);
        } else {
            arch_text_add(text, "rank %d", machine->rank);
        }
        arch_text_add(text, "\"}}");
    }
    begin_event(text, "M", node);
    arch_text_add(text, "\"thread_name\",\"args\":{\"name\":\"node %d", node->id);
    if (!machine->simulation)
        arch_text_add(text, ", worker %d", node->worker->index);
    else if (node->core)
        arch_text_add(text, ", host %d, core %d", node->core->host->index, node->core->index);
    arch_text_add(text, "\"}}");
    begin_event(text, "M", node);
    arch_text_add(text, "\"thread_sort_index\",\"args\":{\"sort_index\":%d}}", node->id);
}

/* It ends a nanosecond early, or a viewer's rounding could make it overlap the next. */
static void add_span(arch_text *text, const arch_node *node, const arch_span *span, double start)
{
    long long first = nanoseconds(start);
    long long length = nanoseconds(start + arch_span_seconds(span)) - first - 1;
    int chief = 0, kinds = 0;
    for (int activity = 0; activity < ARCH_ACTIVITIES; activity++) {
        chief = span->seconds[activity] > span->seconds[chief] ? activity : chief;
        kinds += span->seconds[activity] > 0;
    }
    if (length <= 0)
        return;
    begin_event(text, "X", node);
    arch_text_add(text, "\"%s%s\"", kinds > 1 ? "mostly " : "", activities[chief]);
    add_microseconds(text, "ts", "", first);
    add_microseconds(text, "dur", "", length);
    arch_text_add(text, ",\"args\":{\"spans\":%llu", (unsigned long long)span->merged + 1);
    for (int activity = 0; kinds > 1 && activity < ARCH_ACTIVITIES; activity++)
        if (span->seconds[activity] > 0)
            add_microseconds(text, activities[activity], " (us)",
                             nanoseconds(span->seconds[activity]));
    if (span->site && span->site->file) {
        arch_text_add(text, ",\"at\":\"");
        add_escaped(text, span->site->file);
        arch_text_add(text, ":%d\"", span->site->line);
    }
    arch_text_add(text, "}}");
}

/* A rank's progress through the timelines of its nodes. */
typedef struct {
    const arch_node *node, *end;
    int span; /* -1 before its names */
    double start, time;
} cursor;

static void add_events(arch_text *text, cursor *at)
{
    while (at->node < at->end && text->size - text->length > LONGEST_EVENT) {
        const arch_timeline *timeline = &at->node->profile->timeline;
        if (at->span < 0) {
            add_names(text, at->node);
            at->time = at->start;
        } else {
            add_span(text, at->node, &timeline->spans[at->span], at->time);
            at->time += arch_span_seconds(&timeline->spans[at->span]);
        }
        if (++at->span == timeline->count) {
            at->node++;
            at->span = -1;
        }
    }
}

/* ---- The ranks together ---- */

static bool on_all_ranks(arch_machine *machine, bool holds)
{
    size_t count = 0;
    arch_free(arch_transport_pool(machine->transport, "", holds, &count));
    return count == (size_t)machine->ranks;
}

/* How long after the earliest rank this one started. Ranks whose clocks show that they met at one
 * time share a clock. For any other the end of that meeting is taken to be simultaneous. */
static double lateness(arch_machine *machine)
{
    struct reading {
        double start, before, after;
    } own = {machine->start, arch_time(), 0};
    on_all_ranks(machine, true);
    own.after = arch_time();
    size_t bytes = 0;
    struct reading *all = arch_transport_pool(machine->transport, &own, sizeof own, &bytes);
    double earliest = INFINITY, start = 0;
    for (size_t rank = 0; rank < bytes / sizeof own; rank++) {
        const struct reading *theirs = &all[rank];
        bool same_clock = theirs->before <= all->after && all->before <= theirs->after;
        double by_first_clock = theirs->start + (same_clock ? 0 : all->after - theirs->after);
        earliest = fmin(earliest, by_first_clock);
        start = rank == (size_t)machine->rank ? by_first_clock : start;
    }
    arch_free(all);
    return bytes ? start - earliest : 0;
}

/* Every piece has at least a space, so that the end differs from a lack of memory. */
static bool write_events(arch_machine *machine, char *piece, size_t size)
{
    cursor at = {machine->nodes, machine->nodes + machine->hosted, -1, lateness(machine), 0};
    for (size_t bytes = SIZE_MAX; bytes > (size_t)machine->ranks;) {
        arch_text text = arch_text_in(piece, size);
        arch_text_add(&text, " ");
        add_events(&text, &at);
        char *all = arch_transport_pool(machine->transport, piece, text.length, &bytes);
        if (machine->trace)
            (void)arch_outfile_write(machine->trace, all, bytes); /* the commit reports errors */
        arch_free(all);
        if (!bytes)
            return false;
    }
    return true;
}

static arch_status write_file(arch_machine *machine)
{
    size_t size = ALL_PIECES / (size_t)machine->ranks + 4 * (size_t)LONGEST_EVENT;
    char *piece = arch_alloc(NULL, size, 1);
    if (machine->trace)
        (void)fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                    "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_sort_index\","
                    "\"args\":{\"sort_index\":0}}",
                    machine->trace->stream);
    bool whole = on_all_ranks(machine, piece) && piece && write_events(machine, piece, size);
    arch_free(piece);
    if (!whole)
        return ARCH_FAIL(ARCH_ENOMEM, "out of memory for the text");
    if (!machine->trace)
        return ARCH_OK;
    (void)fputs("\n]}\n", machine->trace->stream);
    return arch_outfile_commit(machine->trace);
}

static arch_status blame_trace(arch_status status)
{
    return status == ARCH_OK ? status : ARCH_FAIL(status, "ARCH_TRACE: %s", arch_error_message());
}

arch_status arch_trace_open(arch_machine *machine)
{
    if (!machine->options.trace || machine->rank != 0)
        return ARCH_OK;
    if (!(machine->trace = arch_alloc(NULL, 1, sizeof *machine->trace)))
        return ARCH_ENOMEM;
    return blame_trace(arch_outfile_open(machine->trace, machine->options.trace));
}

arch_status arch_trace_write(arch_machine *machine)
{
    /* A failure may have come before the ranks had compared their options, or built their nodes. */
    bool can = machine->options.trace && machine->start;
    if (machine->failure.status == ARCH_OK ? !can : !on_all_ranks(machine, can))
        return ARCH_OK;
    for (int i = 0; i < machine->hosted; i++)
        arch_profile_update(&machine->nodes[i]);
    return blame_trace(write_file(machine));
}

void arch_trace_close(arch_machine *machine)
{
    if (machine->trace)
        arch_outfile_discard(machine->trace);
    arch_free(machine->trace);
}
