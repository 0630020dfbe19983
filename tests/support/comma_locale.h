/* A decimal-comma locale for machines that have none installed. For tests that run alone. */
#ifndef TESTS_SUPPORT_COMMA_LOCALE_H
#define TESTS_SUPPORT_COMMA_LOCALE_H

/* Sets the locale of the whole process, as a caller of the library might, and sets it back. */
void test_comma_locale_enter(void);
void test_comma_locale_leave(void);

#endif
