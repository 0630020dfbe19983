/* As much of libcheck as the kernel suites use, for a cross compiler that has only a C library. */
#ifndef TESTS_CROSS_CHECK_H
#define TESTS_CROSS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    void (*fn)(int);
    const char *file;
    int line;
} TTest;

#define ck_abort_msg(...) (printf(__VA_ARGS__), puts(""), exit(EXIT_FAILURE))
#define ck_assert(condition) \
    ((condition) ? (void)0 : ck_abort_msg("%s:%d: not %s", __FILE__, __LINE__, #condition))
#define ck_assert_ptr_nonnull(pointer) ck_assert((pointer) != NULL)

#endif
