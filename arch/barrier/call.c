/* Comparing the members' calls of a collective, and putting them into words. */
#include "arch/barrier/team_impl.h"

/* Keeps the end of a text that is too long, which for a path says the most. */
static void keep_tail(char *field, size_t size, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    size_t kept = length < size ? length : size - 1;
    if (kept)
        memcpy(field, text + length - kept, kept);
}

void arch_call_take_note(const arch_call *call, arch_call_note *note)
{
    *note = (arch_call_note){.fingerprint = call->digest,
                             .sameness = call->sameness,
                             .bytes = call->is_internal ? 0 : call->bytes,
                             .root = call->root,
                             .node = call->node,
                             .line = call->site.line};
    keep_tail(note->name, sizeof note->name, call->name);
    keep_tail(note->algorithm, sizeof note->algorithm, call->algorithm);
    keep_tail(note->file, sizeof note->file, call->site.file);
    if (call->op && !call->is_internal) {
        const char *name = call->op->name ? call->op->name : "an unnamed operation";
        keep_tail(note->op, sizeof note->op, name);
        note->fingerprint = arch_mix_text(call->digest + call->op->size, name);
    }
}

uint64_t arch_call_digest(const arch_call *call)
{
    uint64_t digest =
        arch_mix_text(call->digest, call->name) + arch_mix(call->sameness, call->bytes);
    if (call->algorithm)
        digest = arch_mix_text(digest, call->algorithm);
    if (call->op)
        digest += arch_mix_text(call->op->size, call->op->name ? call->op->name : "");
    return arch_mix(digest, (uint64_t)call->root);
}

static void add_call(arch_text *text, const arch_call_note *note)
{
    arch_text_add(text, "%s", note->name);
    size_t bare = text->length;
    if (note->bytes)
        arch_text_add(text, " (%llu bytes", (unsigned long long)note->bytes);
    if (note->op[0])
        arch_text_add(text, "%s%s", text->length > bare ? ", " : " (", note->op);
    if (note->root != ARCH_NONE)
        arch_text_add(text, "%sroot %d", text->length > bare ? ", " : " (", note->root);
    if (note->algorithm[0])
        arch_text_add(text, "%sby %s", text->length > bare ? ", " : " (", note->algorithm);
    if (text->length > bare)
        arch_text_add(text, ")");
}

static void add_caller(arch_text *text, const arch_call_note *note)
{
    arch_text_add(text, "\n  node %d called ", note->node);
    add_call(text, note);
    if (note->file[0])
        arch_text_add(text, " at %s:%d", note->file, note->line);
}

/* NULL if there is none. */
static const char *difference(const arch_call_note *a, const arch_call_note *b)
{
    if (strcmp(a->name, b->name) != 0)
        return "kind";
    if (a->root != b->root)
        return "root";
    if (a->bytes != b->bytes)
        return "size";
    if (strcmp(a->op, b->op) != 0)
        return "operation";
    if (strcmp(a->algorithm, b->algorithm) != 0)
        return "algorithm";
    return a->fingerprint != b->fingerprint ? "sizes or other arguments" : NULL;
}

void arch_call_compare_notes(const arch_team *team, const arch_call_note *note,
                             const arch_call_note *other)
{
    const char *what = difference(note, other);
    if (!what && note->sameness == other->sameness)
        return;
    char buffer[1024];
    arch_text text = arch_text_in(buffer, sizeof buffer);
    if (note->sameness != other->sameness) /* which explains any other difference */
        arch_sameness_describe(team->node, note->node, other->node, &text);
    if (what) {
        arch_text_add(&text, "%smismatched collectives of %s: the calls differ in %s",
                      text.length ? "\n" : "", team->title, what);
        add_caller(&text, note->node < other->node ? note : other);
        add_caller(&text, note->node < other->node ? other : note);
    }
    ARCH_MISUSE("%s", buffer);
}

void arch_call_compare_fully(const arch_team *team, const arch_call *call, const arch_call *other)
{
    arch_call_note notes[2];
    arch_call_take_note(call, &notes[0]);
    arch_call_take_note(other, &notes[1]);
    arch_call_compare_notes(team, &notes[0], &notes[1]);
}

void arch_describe_call(const void *team, arch_text *text)
{
    const arch_team *self = team;
    arch_call_note note;
    arch_call_take_note(self->call, &note);
    arch_text_add(text, "in ");
    add_call(text, &note);
    arch_text_add(text, " of %s", self->title);
}
