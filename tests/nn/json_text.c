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
    ASSERT_STATUS(parse("{}, {}", &value), ARCH_EFORMAT, "end of file expected");
    ASSERT_STATUS(parse("{\"a\" 1}", &value), ARCH_EFORMAT, "':' expected");
    ck_assert_ptr_null(value);
}

static void *refuse(size_t size)
{
    (void)size;
    errno = ENOMEM;
    return NULL;
}

TEST_ALONE(lack_of_memory_is_not_called_damage)
{
    json_t *value;
    json_set_alloc_funcs(refuse, free);
    arch_status status = parse("{\"a\": 1}", &value);
    json_set_alloc_funcs(malloc, free);
    ASSERT_STATUS(status, ARCH_ENOMEM, "8 bytes of JSON");
}
