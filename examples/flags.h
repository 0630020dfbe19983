/* The command line of the larger examples. */
#ifndef EXAMPLES_FLAGS_H
#define EXAMPLES_FLAGS_H

#include <arch/arch.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One of the first five pointers is set, and receives the value. */
typedef struct {
    const char *name; /* "--seed"; without a hyphen, an operand */
    bool *on;
    const char **text;
    size_t *number;
    double *real; /* positive */
    int *choice;  /* the index of one of the words, from `least` on; they end in NULL */
    const char *const *words;
    size_t least, most;
    size_t *count; /* of numbers, if a list such as "1,2" may give as many as there is room for */
    size_t room;
    const char *alias;
    bool optional; /* an operand that may be left out */
} flag;

typedef struct {
    const char *name, *help;
} program;

/* Ends the program for wrong usage, with the message of the last failure. */
ARCH_NORETURN static inline void flags_refuse(const program *self)
{
    if (arch_hosts_node_zero())
        fprintf(stderr, "%s: %s\nTry '%s --help' for the usage.\n", self->name,
                arch_error_message(), self->name);
    arch_withdraw(ARCH_EINVAL);
    exit(2);
}

static inline arch_status flags_store_numbers(const flag *known, const char *value)
{
    char *end;
    const char *rest = value;
    for (size_t i = 0; i < (known->count ? known->room : 1); i++, rest = end + 1) {
        errno = 0;
        size_t number = known->number[i] = strtoumax(rest, &end, 10);
        if (*rest < '0' || *rest > '9' || errno || number < known->least || number > known->most ||
            (*end && *end != ','))
            break;
        if (known->count)
            *known->count = i + 1;
        if (!*end)
            return ARCH_OK;
    }
    if (known->count)
        return ARCH_FAIL(ARCH_EINVAL, "%s needs up to %zu whole numbers from %zu to %zu, not '%s'",
                         known->name, known->room, known->least, known->most, value);
    return ARCH_FAIL(ARCH_EINVAL, "%s needs a whole number from %zu to %zu, not '%s'", known->name,
                     known->least, known->most, value);
}

static inline arch_status flags_store_choice(const flag *known, const char *value)
{
    char all[128] = "";
    for (size_t i = known->least; known->words[i]; i++) {
        if (strcmp(value, known->words[i]) == 0) {
            *known->choice = (int)i;
            return ARCH_OK;
        }
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s",
                 !*all                 ? ""
                 : known->words[i + 1] ? ", "
                                       : " or ",
                 known->words[i]);
    }
    return ARCH_FAIL(ARCH_EINVAL, "%s needs %s, not '%s'", known->name, all, value);
}

static inline arch_status flags_store(const flag *known, const char *value)
{
    if (known->on) {
        *known->on = true;
        return value ? ARCH_FAIL(ARCH_EINVAL, "%s takes no value", known->name) : ARCH_OK;
    }
    if (!value || !*value)
        return ARCH_FAIL(ARCH_EINVAL, "%s needs a value", known->name);
    if (known->text) {
        *known->text = value;
        return ARCH_OK;
    }
    if (known->choice)
        return flags_store_choice(known, value);
    if (known->number)
        return flags_store_numbers(known, value);
    char *end;
    *known->real = strtod(value, &end);
    if (!*end && *known->real > 0 && isfinite(*known->real))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL, "%s needs a positive number, not '%s'", known->name, value);
}

static inline bool flags_spell(const char *argument, const char *name)
{
    size_t length = strcspn(argument, "=");
    return name && strlen(name) == length && strncmp(argument, name, length) == 0;
}

/* Takes the flag or operand at **rest, and moves on to its value if that follows. */
static inline arch_status flags_take(const flag *flags, char ***rest)
{
    const char *argument = **rest, *value = strchr(argument, '=');
    bool is_flag = argument[0] == '-' && argument[1];
    for (const flag *known = flags; known->name; known++) {
        if (!is_flag && known->name[0] != '-' && !*known->text)
            return flags_store(known, argument);
        if (!is_flag ||
            !(flags_spell(argument, known->name) || flags_spell(argument, known->alias)))
            continue;
        const char *next = (*rest)[1];
        if (!value && !known->on && next && strncmp(next, "--", 2) != 0)
            return flags_store(known, *++*rest);
        return flags_store(known, value ? value + 1 : NULL);
    }
    return ARCH_FAIL(ARCH_EINVAL, is_flag ? "unknown flag %s" : "unexpected argument '%s'",
                     argument);
}

/* Stores the arguments by flags, which end in {0}. Ends the program after --help, --version or
 * wrong usage. */
static inline void flags_parse(const program *self, const flag *flags, char **argv)
{
    for (char **rest = argv + 1; *rest; rest++) {
        bool help = strcmp(*rest, "--help") == 0 || strcmp(*rest, "-h") == 0;
        if (help || strcmp(*rest, "--version") == 0) {
            if (arch_hosts_node_zero())
                printf(help ? "%s" : "%s (ARCH) " ARCH_VERSION "\n",
                       help ? self->help : self->name);
            exit(fflush(stdout) != 0);
        }
        if (flags_take(flags, &rest) != ARCH_OK)
            flags_refuse(self);
    }
    for (const flag *known = flags; known->name; known++) {
        if (known->name[0] != '-' && !known->optional && !*known->text) {
            arch_error_set(ARCH_EINVAL, "%s is missing", known->name);
            flags_refuse(self);
        }
    }
}

#endif
