/* A text that grows. A failed allocation is remembered, so that writers check once, at the end. */
#ifndef NN_READ_LOG_IMPL_H
#define NN_READ_LOG_IMPL_H

#include "arch/arch.h"

typedef struct {
    char *text;
    size_t size, capacity;
    bool failed;
} nn_log;

void nn_log_add(nn_log *log, const char *format, ...) ARCH_PRINTF(2);
void nn_log_append(nn_log *log, const nn_log *other);
void nn_log_release(nn_log *log);

/* ARCH_OK or ARCH_ENOMEM. */
arch_status nn_log_status(const nn_log *log);

static inline const char *nn_log_text(const nn_log *log)
{
    return log->size > 0 ? log->text : "";
}

/* The ending of a noun that is counted. */
static inline const char *nn_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#define NN_OUT_OF_MEMORY() ARCH_FAIL(ARCH_ENOMEM, "out of memory for reading data")

#endif
