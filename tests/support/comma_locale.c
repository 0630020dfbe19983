#include "tests/support/comma_locale.h"

#include "tests/support/test.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

void test_comma_locale_enter(void)
{
    test_write_text("comma.def", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\n"
                                 "grouping 3\nEND LC_NUMERIC\n");
    test_write_text("comma.map", "<code_set_name> ASCII\nCHARMAP\n<U0000>..<U007F> \\x00\n"
                                 "END CHARMAP\n");
    setenv("LOCPATH", test_path("."), 1);
    /* localedef warns of the categories that are left out, so its status says nothing. */
    ck_assert_int_ne(system("cd \"$LOCPATH\" && localedef -c -f ./comma.map -i ./comma.def ./comma "
                            "2>/dev/null"),
                     -1);
    ck_assert_msg(setlocale(LC_NUMERIC, "comma"), "localedef made no locale");
    unsetenv("LOCPATH");
    ck_assert_str_eq(localeconv()->decimal_point, ",");
}

void test_comma_locale_leave(void)
{
    setlocale(LC_NUMERIC, "C");
}
