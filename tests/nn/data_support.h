/* What the suites of readers, schemas, streams and datasets share. */
#ifndef TESTS_NN_DATA_SUPPORT_H
#define TESTS_NN_DATA_SUPPORT_H

#include "nn/data/dataset.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/test.h"

typedef struct {
    const char *data;
    size_t size;
} test_bytes;

#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }

/* What a reader makes of a file: "[x,y] 1,a; 2,?" for names and two rows, with ? for a missing
 * value; or "error: " and the message. Lasts until the next call. */
const char *test_transcribe(const void *bytes, size_t size, const nn_reader_options *options);
const char *test_transcribe_file(const char *path);

/* Infers the schema of a text without a run. *remarks, if wanted, lasts until the next call. */
arch_status test_infer(const char *text, const nn_dataset_options *options, nn_schema **schema,
                       const char **remarks);

#define ASSERT_HOLDS(text, fragment) test_assert_holds(__FILE__, __LINE__, text, fragment)
void test_assert_holds(const char *file, int line, const char *text, const char *fragment);

#endif
