/* Running a job again and again, with each of its allocations failing in turn. */
#include "tests/support/test.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char EARLIER[] = "an earlier result";

static int count_entries(const char *folder)
{
    DIR *stream = opendir(folder);
    ck_assert_ptr_nonnull(stream);
    int count = 0;
    while (readdir(stream))
        count++;
    closedir(stream);
    return count;
}

static bool holds(const char *path, const char *bytes, size_t size)
{
    size_t found_size;
    char *found = test_read_file(path, &found_size);
    bool same = found_size == size && memcmp(found, bytes, size) == 0;
    free(found);
    return same;
}

/* A file that cannot be opened is ARCH_EIO, whatever the cause. */
static bool blames_memory(arch_status status)
{
    const char *message = arch_error_message();
    if (status == ARCH_EIO)
        return strstr(message, strerror(ENOMEM));
    return status == ARCH_ENOMEM && (strstr(message, "memory") || strstr(message, "no room") ||
                                     strstr(message, "stack") || strstr(message, "start worker"));
}

long test_starve(test_job *job, void *arg)
{
    const char *folder = test_path("."), *result = test_write_text("result", EARLIER);
    ASSERT_OK(job(result, arg));
    size_t size;
    char *wanted = test_read_file(result, &size);
    int files = count_entries(folder), descriptors = count_entries("/proc/self/fd");

    long failures = 0;
    for (int lasting = 0; lasting <= test_full(); lasting++) {
        bool struck = true;
        for (long nth = 1; struck; nth++) {
            FILE *file = fopen(result, "w");
            ck_assert(file && fputs(EARLIER, file) >= 0 && fclose(file) == 0);
            if (lasting)
                test_fail_allocations_from(nth);
            else
                test_fail_allocation(nth);
            arch_status status = job(result, arg);
            struck = test_fail_allocation(0);

            failures += status != ARCH_OK;
            ck_assert_msg(status == ARCH_OK || (struck && blames_memory(status)),
                          "allocation %ld gave %s: %s", nth, arch_status_name(status),
                          arch_error_message());
            ck_assert_msg(holds(result, wanted, size) ||
                              (status != ARCH_OK && holds(result, EARLIER, strlen(EARLIER))),
                          "allocation %ld gave %s and a wrong file", nth, arch_status_name(status));
            ck_assert_msg(count_entries(folder) == files, "allocation %ld left a file", nth);
            ck_assert_msg(count_entries("/proc/self/fd") == descriptors,
                          "allocation %ld left a file open", nth);
        }
    }
    free(wanted);
    return failures;
}
