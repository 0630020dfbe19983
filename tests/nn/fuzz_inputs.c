/* Replays the fuzzer's seeds, and the inputs with which it once found a fault. A name that starts
 * with "ok-" must be accepted, and any other refused. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/test.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const targets[] = {"table",  "records", "date",   "model",
                                      "memory", "matrix",  "machine"};

TEST_ALONE_OVER(each_input_gets_its_verdict, COUNT_OF(targets))
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "tests/fuzz/inputs/%s/*", targets[_i]);
    glob_t found;
    ck_assert_msg(glob(pattern, 0, NULL, &found) == 0, "no %s; run from the top folder", pattern);
    for (char **path = found.gl_pathv; *path; path++) {
        size_t size;
        char *bytes = test_read_file(*path, &size);
        bool accepted = fuzz_try(targets[_i], bytes, size) == ARCH_OK;
        ck_assert_msg(accepted == (strstr(*path, "/ok-") != NULL), "%s was %s%s", *path,
                      accepted ? "accepted" : "refused: ", accepted ? "" : arch_error_message());
        free(bytes);
    }
    globfree(&found);
}
