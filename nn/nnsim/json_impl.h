/* The one object that a command prints with --json. */
#ifndef NN_NNSIM_JSON_IMPL_H
#define NN_NNSIM_JSON_IMPL_H

#include "arch/arch.h"

#include <jansson.h>

/* A number that is not finite becomes null. All return NULL if memory runs out. */
json_t *cli_json_number(double value);
json_t *cli_json_numbers(const double *values, size_t count);
json_t *cli_json_size(size_t value);
json_t *cli_json_sizes(const size_t *values, size_t count);

/* Text that is not UTF-8, as a file's name may be, becomes null. */
json_t *cli_json_text(const char *text);

/* Hand value over to an object or an array. If either is NULL or memory runs out, both are freed
 * and *container becomes NULL, which cli_json_print reports. */
void cli_json_set(json_t **container, const char *key, json_t *value);
void cli_json_append(json_t **container, json_t *value);

/* Prints object on stdout and frees it. Fails with ARCH_EIO or ARCH_ENOMEM. */
arch_status cli_json_print(json_t *object);

#endif
