#include "nn/base/text_impl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

static arch_status parse(const char *text, json_t **value)
{
    return nn_json_parse(text, strlen(text), 0, value);
}

TEST(damaged_text_is_refused)
{
    json_t *value;
    ASSERT_STATUS(parse("{\"a\": 1", &value), ARCH_EFORMAT, "ends too soon");
    ASSERT_STATUS(parse("", &value), ARCH_EFORMAT, "ends too soon");
    ASSERT_STATUS(parse("{}, {}", &value), ARCH_EFORMAT, "several");
    ASSERT_STATUS(parse("{\"a\" 1}", &value), ARCH_EFORMAT, "':' expected");
    ck_assert_ptr_null(value);
}

static arch_status parse_one_string(const char *result, void *text)
{
    (void)result;
    json_t *value;
    arch_status status = parse(text, &value);
    if (status == ARCH_OK && json_string_length(value) != strlen(text) - 2)
        status = ARCH_FAIL(ARCH_EFAIL, "a character was lost");
    json_decref(value);
    return status;
}

/* The lexer's buffer would have to grow for the closing quote, or just before or after it. */
TEST_ALONE_OVER(a_token_may_fill_the_lexers_buffer, 3)
{
    char text[1026] = "";
    size_t length = 1023 + (size_t)_i;
    memset(text, 'x', length);
    text[0] = text[length - 1] = '"';
    ck_assert_int_gt(test_starve(parse_one_string, text), 5);
}

/* As the C library's does on a pthread for which it cannot map an arena. */
static void *allocate_at_second_try(size_t size)
{
    errno = ENOMEM;
    return malloc(size);
}

TEST_ALONE(an_allocation_that_succeeds_may_set_errno)
{
    json_set_alloc_funcs(allocate_at_second_try, free);
    ASSERT_OK(parse_one_string(NULL, "\"text\""));
    json_set_alloc_funcs(malloc, free);
}
