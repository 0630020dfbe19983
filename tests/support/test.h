/* The test harness. A file is a libcheck suite named by its stem, and its tests register
 * themselves:
 *
 *     static arch_status count_nodes(arch_node *node, void *arg)
 *     {
 *         EXPECT_EQ(arch_node_count(node), 15);
 *         return ARCH_OK;
 *     }
 *
 *     TEST(a_grid_has_rows_times_columns_nodes)
 *     {
 *         test_run_on(3, 5, count_nodes, NULL);
 *     }
 *
 * Outside a run check with libcheck's ck_assert family, inside one with EXPECT. Under mpirun every
 * rank runs every test, so all ranks must start the same runs, and nodes share no globals.
 * CK_RUN_SUITE=stem and CK_RUN_CASE=name choose what runs; CK_FORK=no suits a debugger. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "arch/arch.h"
#include "tests/support/allocation.h"

#include <check.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns the status of a call that fails. */
#define TRY(call)                     \
    do {                              \
        arch_status status_ = (call); \
        if (status_ != ARCH_OK)       \
            return status_;           \
    } while (0)

/* ---- Declaring tests ---- */

/* The _OVER forms run with _i = 0 .. count - 1. The _ALONE forms are left out under a launcher. */
#define TEST(name) TEST_DEFINE(name, 1, false)
#define TEST_OVER(name, count) TEST_DEFINE(name, count, false)
#define TEST_ALONE(name) TEST_DEFINE(name, 1, true)
#define TEST_ALONE_OVER(name, count) TEST_DEFINE(name, count, true)

typedef struct test_entry {
    TTest test;
    int count;
    bool alone;
    struct test_entry *next;
} test_entry;

void test_register(test_entry *entry, int count);

#define TEST_DEFINE(name, times, is_alone)                                                  \
    static void test_##name##_body(int _i);                                                 \
    __attribute__((constructor)) static void test_##name##_register(void)                   \
    {                                                                                       \
        static test_entry entry = {.test = {#name, test_##name##_body, __FILE__, __LINE__}, \
                                   .alone = (is_alone)};                                    \
        test_register(&entry, (int)(times));                                                \
    }                                                                                       \
    static void test_##name##_body(__attribute__((unused)) int _i)

/* ---- Checks inside a node: a failure ends the run, so that every rank sees it ---- */

#define EXPECT(condition) EXPECT_MSG(condition, "expected %s", #condition)
#define EXPECT_MSG(condition, ...) \
    ((condition) ? (void)0 : test_abort(__FILE__, __LINE__, __VA_ARGS__))
/* Integers. */
#define EXPECT_EQ(got, want) \
    test_expect_eq(__FILE__, __LINE__, #got, (long long)(got), (long long)(want))
/* |got - want| <= tolerance, which a NaN never is. */
#define EXPECT_NEAR(got, want, tolerance) \
    test_expect_near(__FILE__, __LINE__, #got, got, want, tolerance)
#define EXPECT_OK(call) EXPECT_STATUS(call, ARCH_OK, NULL)
/* EXPECT_STATUS(call, status, "fragment of the message", ...) */
#define EXPECT_STATUS(call, status, ...) \
    test_expect_status(__FILE__, __LINE__, #call, call, status, TEST_FRAGMENTS(__VA_ARGS__))

/* ---- The same checks of a status, outside a run ---- */

#define ASSERT_OK(call) ASSERT_STATUS(call, ARCH_OK, NULL)
#define ASSERT_STATUS(call, status, ...) \
    test_assert_status(__FILE__, __LINE__, #call, call, status, TEST_FRAGMENTS(__VA_ARGS__))

/* ---- Running a body ---- */

/* These assert that the run succeeds, or that it fails with the status and a message holding every
 * fragment. They return false, having run nothing, when test_fit refuses the options. */
#define test_run(options, body, arg) test_run_fails(options, body, arg, ARCH_OK, NULL)
#define test_run_on(rows, columns, body, arg) test_run(TEST_GRID(rows, columns), body, arg)
#define test_run_fails(options, body, arg, status, ...) \
    test_run_at(__FILE__, __LINE__, options, body, arg, status, TEST_FRAGMENTS(__VA_ARGS__))

#define TEST_GRID(r, c) (&(const arch_options){.rows = (r), .columns = (c)})

/* Returns false for a grid with fewer nodes than ranks, or with over 32 under a sanitizer. Under
 * ThreadSanitizer it asks for a worker per node, since switches hide races within a worker. */
bool test_fit(arch_options *options);

/* ---- Surroundings ---- */

/* Whether to run the wide loops: TEST_FULL=1, as "make test-full" sets it. */
bool test_full(void);
/* TEST_SEED, or 0. "make stress" gives each round its own, and watches for hangs itself. */
uint64_t test_seed(void);
/* Whether this binary was built with a sanitizer, and whether that is ThreadSanitizer. */
bool test_sanitized(void);
bool test_thread_sanitized(void);

/* A path in a folder that starts empty, is the same on every rank and is removed afterwards.
 * Callable inside and outside a run; the string lasts until the test ends. */
const char *test_path(const char *name);
/* Has one rank write test_path(name), which is returned. Outside a run, on every rank. */
const char *test_write_file(const char *name, const void *data, size_t size);
const char *test_write_text(const char *name, const char *text);
/* Returns a file's bytes and a final NUL, to be freed; size may be NULL. Outside a run. */
char *test_read_file(const char *where, size_t *size);
/* Waits for the other ranks. Outside a run. */
void test_sync(void);

/* Runs a job with each of its allocations failing in turn, and with TEST_FULL=1 also with all from
 * there on. Asserts that it fails for lack of memory or else writes the usual bytes to the file
 * result, if any; and that it leaves no file damaged, open or behind. Returns how often it failed.
 * In one process, outside a run. AddressSanitizer finds any leak when the test ends. */
typedef arch_status test_job(const char *result, void *arg);
long test_starve(test_job *job, void *arg);

/* A seeded generator: test_random random = {seed}; */
typedef struct {
    uint64_t state;
} test_random;

uint64_t test_random_bits(test_random *random);
size_t test_random_below(test_random *random, size_t bound);
double test_random_uniform(test_random *random, double low, double high);

/* ---- Behind the macros ---- */

#define TEST_FRAGMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

_Noreturn void test_abort(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void test_expect_eq(const char *file, int line, const char *what, long long got, long long want);
void test_expect_near(const char *file, int line, const char *what, double got, double want,
                      double tolerance);
void test_expect_status(const char *file, int line, const char *what, arch_status got,
                        arch_status want, const char *const *fragments);
void test_assert_status(const char *file, int line, const char *what, arch_status got,
                        arch_status want, const char *const *fragments);
bool test_run_at(const char *file, int line, const arch_options *options, arch_body *body,
                 void *arg, arch_status want, const char *const *fragments);

/* For main: the folder above those of the tests, and the folder of the test that is running. */
void test_folders_create(void);
void test_folders_remove(void);
void test_folder_enter(void);
void test_folder_leave(void);

#endif
