/* Machine models as text. */
#include "arch/core/model/model_impl.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { FORMAT_VERSION = 1, MOST_BYTES = 64 << 10 };

static const struct {
    const char *key;
    size_t offset;
    const char *unit;
} constants[] = {
    {"vector_rate", offsetof(arch_model, vector_rate), "flops a second"},
    {"vector_half_length", offsetof(arch_model, vector_half_length), "elements"},
    {"operation_time", offsetof(arch_model, operation_time), "seconds"},
    {"scalar_rate", offsetof(arch_model, scalar_rate), "flops a second"},
    {"function_time", offsetof(arch_model, function_time), "seconds"},
    {"move_time", offsetof(arch_model, move_time), "seconds a byte"},
    {"product_time", offsetof(arch_model, product_time), "seconds"},
    {"byte_time", offsetof(arch_model, byte_time), "seconds a byte"},
    {"latency", offsetof(arch_model, message.latency), "seconds"},
    {"hop_latency", offsetof(arch_model, message.hop_latency), "seconds a hop"},
    {"occupancy", offsetof(arch_model, message.occupancy), "seconds"},
    {"short_bytes", offsetof(arch_model, short_bytes), "bytes"},
    {"short_latency", offsetof(arch_model, short_message.latency), "seconds"},
    {"short_hop_latency", offsetof(arch_model, short_message.hop_latency), "seconds a hop"},
    {"short_occupancy", offsetof(arch_model, short_message.occupancy), "seconds"},
    {"barrier_time", offsetof(arch_model, barrier_time), "seconds"},
    {"poll_time", offsetof(arch_model, poll_time), "seconds"},
};
static const char *const topologies[] = {[ARCH_CROSSBAR] = "crossbar",
                                         [ARCH_HYPERCUBE] = "hypercube",
                                         [ARCH_RING] = "ring",
                                         [ARCH_MESH] = "mesh",
                                         [ARCH_FAT_TREE] = "fat-tree"};
enum {
    CONSTANTS = sizeof constants / sizeof *constants,
    TOPOLOGIES = sizeof topologies / sizeof *topologies
};

static double *constant_of(const arch_model *model, int i)
{
    return (double *)(void *)((char *)model + constants[i].offset);
}

static bool is_cost(double value)
{
    return isfinite(value) && value >= 0;
}

arch_status arch_model_check(const arch_model *model)
{
    if ((unsigned)model->topology >= TOPOLOGIES)
        return ARCH_FAIL(ARCH_EINVAL, "%d is not an arch_topology", (int)model->topology);
    for (int i = 0; i < CONSTANTS; i++)
        if (!is_cost(*constant_of(model, i)))
            return ARCH_FAIL(ARCH_EINVAL, "%s cannot be %g", constants[i].key,
                             *constant_of(model, i));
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
    arch_text_add(&all, "name = %.*s\ntopology = %s\n", (int)sizeof model->name - 1, model->name,
                  (unsigned)model->topology < TOPOLOGIES ? topologies[model->topology] : "?");
    for (int i = 0; i < CONSTANTS; i++) {
        char number[32];
        double value = *constant_of(model, i);
        for (int digits = 6; digits <= 17; digits++)
            if (snprintf(number, sizeof number, "%.*g", digits, value) &&
                strtod(number, NULL) == value)
                break;
        arch_text_add(&all, "%-18s = %-12s # %s\n", constants[i].key, number, constants[i].unit);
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
        return ARCH_FAIL(ARCH_EFORMAT, "the base is cm5 or ipsc2, not \"%s\"", name);
    arch_model named = *model;
    *model = *base;
    set_name(model, named.name);
    return ARCH_OK;
}

static arch_status set_topology(arch_model *model, const char *name)
{
    for (int i = 0; i < TOPOLOGIES; i++) {
        if (strcasecmp(name, topologies[i]) == 0) {
            model->topology = (arch_topology)i;
            return ARCH_OK;
        }
    }
    return ARCH_FAIL(ARCH_EFORMAT,
                     "the topology is crossbar, hypercube, ring, mesh or fat-tree, not \"%s\"",
                     name);
}

static arch_status set_constant(arch_model *model, const char *key, const char *text)
{
    for (int i = 0; i < CONSTANTS; i++) {
        if (strcasecmp(key, constants[i].key) != 0)
            continue;
        char *end;
        *constant_of(model, i) = strtod(text, &end);
        if (end == text || *end || !is_cost(*constant_of(model, i)))
            return ARCH_FAIL(ARCH_EFORMAT,
                             "%s is a number of %s, 0 or more and written like 1.5e-6, not \"%s\"",
                             key, constants[i].unit, text);
        return ARCH_OK;
    }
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
    if (strcasecmp(key, "topology") == 0)
        return set_topology(model, value);
    return set_constant(model, key, value);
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
                         "\"%s\" is neither cm5, ipsc2 nor a file that can be read: %s", path,
                         strerror(error));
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
