/* One cell: it is tidied, and read as a date. */
#include "tests/fuzz/fuzz.h"

#include "nn/read/read_impl.h"

static arch_status read_date(const char *text)
{
    nn_date date;
    if (!nn_date_read(text, &date))
        return ARCH_FAIL(ARCH_EFORMAT, "it is no date");
    size_t readings = 0;
    for (int order = 0; order < NN_DATE_ORDERS; order++) {
        double seconds = date.seconds[order];
        FUZZ_CHECK(isnan(seconds) || (seconds > -6.3e10 && seconds < 2.6e11)); /* 1 to 9999 */
        FUZZ_CHECK(!date.is_clock || (seconds >= 0 && seconds <= NN_DAY));
        readings += !isnan(seconds);
    }
    FUZZ_CHECK(readings > 0);
    return ARCH_OK;
}

arch_status fuzz_date(fuzz_input *input)
{
    const char *text = fuzz_text(input, "");
    size_t size = strlen(text);
    char *tidy = malloc(3 * size + 1);
    FUZZ_CHECK(tidy);
    nn_unicode_tidy(text, size, tidy);
    char *exact = strdup(tidy); /* so that a sanitizer sees a step past its end */
    FUZZ_CHECK(exact);
    arch_status status = read_date(exact);
    free(tidy);
    free(exact);
    return fuzz_verdict(status);
}
