/* The entry point for libFuzzer. FUZZ_TARGET names the target. */
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    FUZZ_CHECK(name);
    fuzz_try(name, bytes, size);
    return 0;
}
