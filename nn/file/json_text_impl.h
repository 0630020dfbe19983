/* Jansson's values to and from text, in any locale. Use these in place of json_dumps and
 * json_loads, which go on after a failed allocation: one leaves out a key, and the other drops a
 * character or runs off the end of its buffer. */
#ifndef NN_FILE_JSON_TEXT_IMPL_H
#define NN_FILE_JSON_TEXT_IMPL_H

#include "arch/arch.h"

#include <jansson.h>

/* Returns text from malloc, or NULL if memory runs out or value is NULL. */
char *nn_json_dump(const json_t *value, size_t flags);

/* Fails with ARCH_ENOMEM, or with ARCH_EFORMAT and only the parser's words as the message. */
arch_status nn_json_parse(const char *text, size_t length, size_t flags, json_t **value);

#endif
