/* Machine models as text. */
#include "arch/core/model/model_impl.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { FORMAT_VERSION = 2, MOST_BYTES = 64 << 10 };

#define AT(member) offsetof(arch_model, member)

static const struct {
    const char *key;
    size_t offset;
    const char *unit;
    bool is_count; /* an int, and not a double */
} constants[] = {
    {"hosts", AT(hosts), "hosts", true},
    {"cores", AT(cores), "cores a host", true},
    {"vector_rate", AT(vector_rate), .unit = "flops a second"},
    {"float_rate", AT(float_rate), .unit = "flops a second"},
    {"vector_half_length", AT(vector_half_length), .unit = "elements"},
    {"operation_time", AT(operation_time), .unit = "seconds"},
    {"scalar_rate", AT(scalar_rate), .unit = "flops a second"},
    {"function_time", AT(function_time), .unit = "seconds"},
    {"float_function_time", AT(float_function_time), .unit = "seconds"},
    {"move_time", AT(move_time), .unit = "seconds a byte"},
    {"product_time", AT(product_time), .unit = "seconds"},
    {"cache_bytes", AT(cache.bytes), .unit = "bytes"},
    {"cache_rate", AT(cache.rate), .unit = "bytes a second"},
    {"shared_cache_bytes", AT(shared_cache.bytes), .unit = "bytes"},
    {"shared_cache_rate", AT(shared_cache.rate), .unit = "bytes a second"},
    {"memory_rate", AT(memory_rate), .unit = "bytes a second"},
    {"host_memory_rate", AT(host_memory_rate), .unit = "bytes a second"},
    {"crowding", AT(crowding), .unit = "seconds a second"},
    {"jitter", AT(jitter), .unit = "seconds a second"},
    {"switch_time", AT(switch_time), .unit = "seconds"},
    {"core_latency", AT(core_latency), .unit = "seconds"},
    {"access_time", AT(access_time), .unit = "seconds"},
    {"byte_time", AT(byte_time), .unit = "seconds a byte"},
    {"latency", AT(message.latency), .unit = "seconds"},
    {"hop_latency", AT(message.hop_latency), .unit = "seconds a hop"},
    {"occupancy", AT(message.occupancy), .unit = "seconds"},
    {"short_bytes", AT(short_bytes), .unit = "bytes"},
    {"short_latency", AT(short_message.latency), .unit = "seconds"},
    {"short_hop_latency", AT(short_message.hop_latency), .unit = "seconds a hop"},
    {"short_occupancy", AT(short_message.occupancy), .unit = "seconds"},
    {"serving_time", AT(serving_time), .unit = "seconds"},
    {"barrier_time", AT(barrier_time), .unit = "seconds"},
    {"poll_time", AT(poll_time), .unit = "seconds"},
};

/* The words are in the order of their enum's constants. */
static const struct {
    const char *key;
    size_t offset;
    const char *words[6], *all;
} choices[] = {
    {"topology",
     AT(topology),
     {"crossbar", "hypercube", "ring", "mesh", "fat-tree"},
     "crossbar, hypercube, ring, mesh or fat-tree"},
    {"memory", AT(memory), {"split", "unified"}, "split or unified"},
    {"products", AT(products), {"planned", "blocks"}, "planned or blocks"},
};
_Static_assert(sizeof(arch_topology) == sizeof(int), "a choice is accessed as an int");

enum {
    CONSTANTS = sizeof constants / sizeof *constants,
    CHOICES = sizeof choices / sizeof *choices
};

static void *member_at(const arch_model *model, size_t offset)
{
    return (char *)model + offset;
}

static double constant_of(const arch_model *model, int i)
{
    const void *member = member_at(model, constants[i].offset);
    return constants[i].is_count ? *(const int *)member : *(const double *)member;
}

static bool suits(int i, double value)
{
    if (constants[i].is_count)
        return value >= 0 && value <= ARCH_MAX_NODES && value == (int)value;
    return isfinite(value) && value >= 0;
}

/* NULL if the member holds none of its constants. */
static const char *word_of(const arch_model *model, int i)
{
    unsigned value = *(const unsigned *)member_at(model, choices[i].offset);
    return value < sizeof choices->words / sizeof *choices->words ? choices[i].words[value] : NULL;
}

arch_status arch_model_check(const arch_model *model)
{
    for (int i = 0; i < CHOICES; i++)
        if (!word_of(model, i))
            return ARCH_FAIL(ARCH_EINVAL, "%s cannot be %d", choices[i].key,
                             *(const int *)member_at(model, choices[i].offset));
    for (int i = 0; i < CONSTANTS; i++)
        if (!suits(i, constant_of(model, i)))
            return ARCH_FAIL(ARCH_EINVAL, "%s cannot be %g", constants[i].key,
                             constant_of(model, i));
    return ARCH_OK;
}

/* Numbers have a decimal point, whatever locale the program has set. Returns the locale to hand to
 * restore_locale. */
static locale_t use_plain_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static void restore_locale(locale_t earlier)
{
    if (earlier)
        freelocale(uselocale(earlier));
}

/* ---- Writing ---- */

size_t arch_model_format(const arch_model *model, char *text, size_t size)
{
    ARCH_REQUIRE(model);
    char buffer[ARCH_MODEL_TEXT];
    arch_text all = arch_text_in(buffer, sizeof buffer);
    locale_t earlier = use_plain_locale();
    arch_text_add(&all, "version = %d\n", FORMAT_VERSION);
    arch_text_add(&all, "name = %.*s\n", (int)sizeof model->name - 1, model->name);
    for (int i = 0; i < CHOICES; i++)
        arch_text_add(&all, "%s = %s\n", choices[i].key,
                      word_of(model, i) ? word_of(model, i) : "?");
    for (int i = 0; i < CONSTANTS; i++) {
        char number[32];
        double value = constant_of(model, i);
        for (int digits = 6; digits <= 17; digits++)
            if (snprintf(number, sizeof number, "%.*g", digits, value) &&
                strtod(number, NULL) == value)
                break;
        arch_text_add(&all, "%-19s = %-12s # %s\n", constants[i].key, number, constants[i].unit);
    }
    restore_locale(earlier);
    return (size_t)snprintf(text, size, "%s", buffer);
}

/* ---- Reading ---- */

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    char *end = strchr(text, '\0');
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    if (end - text >= 2 && *text == '"' && end[-1] == '"') {
        text++;
        end--;
    }
    *end = '\0';
    return text;
}

static void set_name(arch_model *model, const char *name)
{
    memset(model->name, 0, sizeof model->name);
    memcpy(model->name, name, strnlen(name, sizeof model->name - 1));
}

static arch_status check_version(const char *text)
{
    long version = text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);
    if (version < 1)
        return ARCH_FAIL(ARCH_EFORMAT, "the version is a whole number from 1, not \"%s\"", text);
    if (version > FORMAT_VERSION)
        return ARCH_FAIL(ARCH_EUNSUPPORTED,
                         "format version %s is newer than version %d that ARCH %s reads", text,
                         FORMAT_VERSION, ARCH_VERSION);
    return ARCH_OK;
}

static arch_status set_base(arch_model *model, const char *name, bool is_first)
{
    const arch_model *base = arch_model_built_in(name);
    if (!is_first)
        return ARCH_FAIL(ARCH_EFORMAT, "base must come before the other keys");
    if (!base)
        return ARCH_FAIL(ARCH_EFORMAT, "the base is cm5, ipsc2 or transputer, not \"%s\"", name);
    arch_model named = *model;
    *model = *base;
    set_name(model, named.name);
    return ARCH_OK;
}

static arch_status set_choice(arch_model *model, int i, const char *word)
{
    for (int value = 0; choices[i].words[value]; value++) {
        if (strcasecmp(word, choices[i].words[value]) == 0) {
            *(int *)member_at(model, choices[i].offset) = value;
            return ARCH_OK;
        }
    }
    return ARCH_FAIL(ARCH_EFORMAT, "%s is %s, not \"%s\"", choices[i].key, choices[i].all, word);
}

static arch_status set_constant(arch_model *model, int i, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    bool is_sound = end != text && !*end && suits(i, value);
    if (!is_sound && constants[i].is_count)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is a whole number from 0 to %d, not \"%s\"",
                         constants[i].key, ARCH_MAX_NODES, text);
    if (!is_sound)
        return ARCH_FAIL(ARCH_EFORMAT,
                         "%s is a number of %s, 0 or more and written like 1.5e-6, not \"%s\"",
                         constants[i].key, constants[i].unit, text);
    void *member = member_at(model, constants[i].offset);
    if (constants[i].is_count)
        *(int *)member = (int)value;
    else
        *(double *)member = value;
    return ARCH_OK;
}

static arch_status set_key(arch_model *model, const char *key, const char *text)
{
    for (int i = 0; i < CHOICES; i++)
        if (strcasecmp(key, choices[i].key) == 0)
            return set_choice(model, i, text);
    for (int i = 0; i < CONSTANTS; i++)
        if (strcasecmp(key, constants[i].key) == 0)
            return set_constant(model, i, text);
    return ARCH_FAIL(ARCH_EFORMAT, "there is no key \"%s\"; archbench model cm5 shows them all",
                     key);
}

/* Counts in settings the keys that change the machine. */
static arch_status parse_line(arch_model *model, char *line, int *settings)
{
    line[strcspn(line, "#")] = '\0';
    for (char *space = line; (space = strstr(space, "\xC2\xA0"));) /* pasted from a web page */
        space[0] = space[1] = ' ';
    char *value = strchr(line, '=');
    if (value)
        *value++ = '\0';
    const char *key = trimmed(line);
    if (!value)
        return *key ? ARCH_FAIL(ARCH_EFORMAT, "expected key = value, not \"%s\"", key) : ARCH_OK;
    value = trimmed(value);
    if (strcasecmp(key, "version") == 0)
        return check_version(value);
    if (strcasecmp(key, "name") == 0) {
        set_name(model, value);
        return ARCH_OK;
    }
    ++*settings;
    if (strcasecmp(key, "base") == 0)
        return set_base(model, value, *settings == 1);
    return set_key(model, key, value);
}

static arch_status parse(const char *path, char *text, arch_model *model)
{
    const char *slash = strrchr(path, '/');
    *model = (arch_model){.topology = ARCH_CROSSBAR};
    set_name(model, slash ? slash + 1 : path);
    int settings = 0;
    for (int number = 1; *text; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        arch_status status = parse_line(model, line, &settings);
        if (status != ARCH_OK)
            return ARCH_FAIL(status, "%s, line %d: %s", path, number, arch_error_message());
    }
    return settings ? ARCH_OK : ARCH_FAIL(ARCH_EFORMAT, "%s sets no constant of a machine", path);
}

/* Drops a byte-order mark, and narrows UTF-16, in which only comments and names could be other than
 * ASCII. Returns the new length. */
static size_t to_plain_text(char *text, size_t length)
{
    bool little = length >= 2 && memcmp(text, "\xFF\xFE", 2) == 0;
    if (little || (length >= 2 && memcmp(text, "\xFE\xFF", 2) == 0)) {
        length = length / 2 - 1;
        for (size_t i = 0; i < length; i++) {
            const char *unit = &text[2 * i + 2];
            text[i] = unit[little] || unit[!little] & 0x80 ? '?' : unit[!little];
        }
    } else if (length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        length -= 3;
        memmove(text, text + 3, length);
    }
    text[length] = '\0';
    return length;
}

/* text has room for MOST_BYTES and a zero. */
static arch_status read_text(const char *path, char *text)
{
    FILE *file = fopen(path, "rbe");
    size_t length = file ? fread(text, 1, MOST_BYTES, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);
    if (error)
        return ARCH_FAIL(ARCH_EINVAL,
                         "\"%s\" is neither cm5, ipsc2, transputer nor a file that can be read: %s",
                         path, strerror(error));
    if (length == MOST_BYTES || to_plain_text(text, length) != strlen(text))
        return ARCH_FAIL(ARCH_EFORMAT, "%s is not a short text of key = value lines", path);
    return ARCH_OK;
}

arch_status arch_model_load(const char *name, arch_model *model)
{
    ARCH_REQUIRE(name);
    ARCH_REQUIRE(model);
    if (arch_model_built_in(name)) {
        *model = *arch_model_built_in(name);
        return ARCH_OK;
    }
    char *text = arch_alloc(NULL, MOST_BYTES + 1, 1);
    arch_status status = text ? read_text(name, text) : ARCH_ENOMEM;
    if (status == ARCH_OK) {
        locale_t earlier = use_plain_locale();
        status = parse(name, text, model);
        restore_locale(earlier);
    }
    arch_free(text);
    return status;
}
