#include "nn/train/train_impl.h"

typedef enum { REAL, SIZE, BITS, FLAG, NAME } field_kind;

typedef struct {
    const char *key;
    field_kind kind;
    size_t offset;
    const char *const *names;
} field;

#define AT(member) offsetof(nn_snapshot, member)

static const field fields[] = {
    {"scheme", NAME, AT(settings.scheme), nn_scheme_names},
    {"optimizer", NAME, AT(settings.optimizer), nn_optimizer_names},
    {"epochs", SIZE, AT(settings.epochs), NULL},
    {"batch", SIZE, AT(settings.batch), NULL},
    {"rate", REAL, AT(settings.rate), NULL},
    {"momentum", REAL, AT(settings.momentum), NULL},
    {"acceleration", REAL, AT(settings.acceleration), NULL},
    {"deceleration", REAL, AT(settings.deceleration), NULL},
    {"schedule", NAME, AT(settings.schedule), nn_schedule_names},
    {"weight_decay", REAL, AT(settings.weight_decay), NULL},
    {"dropout", REAL, AT(settings.dropout), NULL},
    {"balance_classes", FLAG, AT(settings.balance_classes), NULL},
    {"validation", REAL, AT(settings.validation), NULL},
    {"patience", SIZE, AT(settings.patience), NULL},
    {"combine", NAME, AT(settings.combine), nn_combination_names},
    {"pipelining", SIZE, AT(settings.pipelining), NULL},
    {"shuffle", FLAG, AT(settings.shuffle), NULL},
    {"nodes", SIZE, AT(nodes), NULL},
    {"class_weights", FLAG, AT(class_weights), NULL},
    {"seed", BITS, AT(seed), NULL},
    {"patterns", SIZE, AT(patterns), NULL},
    {"fingerprint", BITS, AT(fingerprint), NULL},
    {"epoch", SIZE, AT(position.epoch), NULL},
    {"epoch_rows", SIZE, AT(position.rows), NULL},
    {"epoch_error_sum", REAL, AT(position.error_sum), NULL},
    {"steps", BITS, AT(position.steps), NULL},
    {"best_epoch", SIZE, AT(best_epoch), NULL},
    {"converged", FLAG, AT(converged), NULL},
    {"current_rate", REAL, AT(rate), NULL},
    {"memory0", REAL, AT(memory[0]), NULL},
    {"memory1", REAL, AT(memory[1]), NULL},
    {"memory2", REAL, AT(memory[2]), NULL},
    {"memory3", REAL, AT(memory[3]), NULL},
    /* Version 1 lacks the rest, which are then zero. */
    {"joins_repeats", FLAG, AT(joins_repeats), NULL},
    {"folds", SIZE, AT(settings.folds), NULL},
    {"lasso", REAL, AT(settings.lasso), NULL},
    {"label_smoothing", REAL, AT(settings.label_smoothing), NULL},
    {"fixed16", FLAG, AT(settings.fixed16), NULL},
};
static const field *const fields_end = fields + sizeof fields / sizeof fields[0];

_Static_assert(NN_METHOD_MEMORY == 4, "each word of a method's memory is a field");
_Static_assert(sizeof(nn_optimizer_kind) == sizeof(int), "a named value is accessed as an int");

static const char *const flag_names[] = {"false", "true", NULL};

static const char *name_of(const char *const *names, int value)
{
    for (int i = 0; names[i]; i++)
        if (i == value)
            return names[i];
    return "?";
}

static nn_numeral spell(const nn_snapshot *snapshot, const field *f)
{
    const void *at = (const char *)snapshot + f->offset;
    nn_numeral s;
    if (f->kind == REAL)
        s = nn_text_exact(*(const double *)at, false);
    else if (f->kind == SIZE && *(const size_t *)at == NN_BATCH_ALL)
        strcpy(s.text, "all");
    else if (f->kind == SIZE)
        snprintf(s.text, sizeof s.text, "%zu", *(const size_t *)at);
    else if (f->kind == BITS)
        snprintf(s.text, sizeof s.text, "%llu", (unsigned long long)*(const uint64_t *)at);
    else
        snprintf(s.text, sizeof s.text, "%s",
                 f->kind == FLAG ? flag_names[*(const bool *)at]
                                 : name_of(f->names, *(const int *)at));
    return s;
}

/* A text is accepted only if the value that it gives is spelled that way again. */
static bool parse(nn_snapshot *snapshot, const field *f, const char *text)
{
    void *at = (char *)snapshot + f->offset;
    locale_t previous = spread_locale_enter();
    if (f->kind == REAL)
        *(double *)at = strtod(text, NULL);
    else if (f->kind == SIZE)
        *(size_t *)at = strcmp(text, "all") == 0 ? NN_BATCH_ALL : (size_t)strtoull(text, NULL, 10);
    else if (f->kind == BITS)
        *(uint64_t *)at = strtoull(text, NULL, 10);
    else if (f->kind == FLAG)
        *(bool *)at = nn_name_find(flag_names, text) == 1;
    else
        *(int *)at = nn_name_find(f->names, text);
    spread_locale_leave(previous);
    return strcmp(spell(snapshot, f).text, text) == 0;
}

/* Vogl's factors and fixed16 are written only if they are not the usual ones. */
static bool is_optional(const field *f)
{
    return f->offset == AT(settings.acceleration) || f->offset == AT(settings.deceleration) ||
           f->offset == AT(settings.fixed16);
}

arch_status nn_snapshot_to_json(const nn_snapshot *snapshot, char **json)
{
    json_t *object = json_object();
    bool failed = false;
    nn_snapshot usual = *snapshot;
    usual.settings.acceleration = usual.settings.deceleration = 0;
    usual.settings.fixed16 = false;
    nn_vogl_complete(&usual.settings);
    for (const field *f = fields; f < fields_end && !failed; f++)
        if (!is_optional(f) || strcmp(spell(snapshot, f).text, spell(&usual, f).text) != 0)
            failed = json_object_set_new(object, f->key, json_string(spell(snapshot, f).text));
    *json = failed ? NULL : nn_json_dump(object, JSON_COMPACT);
    json_decref(object);
    return *json ? ARCH_OK : ARCH_FAIL(ARCH_ENOMEM, "no memory to describe a checkpoint");
}

arch_status nn_snapshot_from_json(const char *json, const char *path, nn_snapshot *snapshot)
{
    json_t *object;
    if (nn_json_parse(json, strlen(json), 0, &object) == ARCH_ENOMEM)
        return ARCH_ENOMEM;
    arch_status status = ARCH_OK;
    *snapshot = (nn_snapshot){0};
    for (const field *f = fields; f < fields_end && status == ARCH_OK; f++) {
        const char *text = json_string_value(json_object_get(object, f->key));
        if (!text && f->offset == AT(joins_repeats))
            break;
        if (!text && is_optional(f))
            continue;
        if (!text || !parse(snapshot, f, text))
            status = ARCH_FAIL(ARCH_EFORMAT, "%s is damaged: its %s is missing or unreadable", path,
                               f->key);
    }
    nn_vogl_complete(&snapshot->settings);
    json_decref(object);
    return status;
}

void nn_snapshot_require_same(const nn_snapshot *snapshot)
{
    static const size_t sizes[] = {[REAL] = sizeof(double),
                                   [SIZE] = sizeof(size_t),
                                   [BITS] = sizeof(uint64_t),
                                   [FLAG] = sizeof(bool),
                                   [NAME] = sizeof(int)};
    uint64_t values[sizeof fields / sizeof fields[0]] = {0};
    for (const field *f = fields; f < fields_end; f++)
        memcpy(&values[f - fields], (const char *)snapshot + f->offset, sizes[f->kind]);
    arch_require_same(arch_self(), "nn_net_train", values, sizeof values);
}

arch_status nn_snapshot_match(const nn_snapshot *snapshot, const nn_train_options *options)
{
    const nn_snapshot unset = {0}, given = {.settings = *options};
    for (const field *f = fields; f < fields_end; f++) {
        nn_numeral asked = spell(&given, f), nothing = spell(&unset, f), kept = spell(snapshot, f);
        if (f->offset == AT(settings.epochs) || strcmp(asked.text, nothing.text) == 0)
            continue;
        if (f->kind == REAL && *(const double *)((const char *)&given + f->offset) == NN_NONE)
            asked = nothing;
        if (strcmp(asked.text, kept.text) != 0)
            return ARCH_FAIL(ARCH_EINVAL, "%s was trained with %s %s, and cannot go on with %s",
                             options->resume, f->key, kept.text, asked.text);
    }
    return ARCH_OK;
}
