/* Runs the tests that are linked in, one after another, until one fails. */
#include "tests/blas/kernel_support.h"

#include <stdio.h>
#include <stdlib.h>

static test_entry *entries;

void test_register(test_entry *entry, int count)
{
    entry->count = count;
    entry->next = entries;
    entries = entry;
}

bool test_full(void)
{
    return false;
}

int main(void)
{
    int passed = 0;
    for (const test_entry *entry = entries; entry; entry = entry->next) {
        printf("%s\n", entry->test.name);
        for (int i = 0; i < entry->count; i++, passed++)
            entry->test.fn(i);
    }
    printf("%d tests passed; the best kernel set here is %s\n", passed, kernel_table(0)->name);
    return passed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
