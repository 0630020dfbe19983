/* The main function of every test binary. */
#include "tests/support/test.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static test_entry *entries; /* by file, then by line */
static char hang_report[512];

static bool precedes(const TTest *a, const TTest *b)
{
    int order = strcmp(a->file, b->file);
    return order < 0 || (order == 0 && a->line < b->line);
}

void test_register(test_entry *entry, int count)
{
    test_entry **link = &entries;
    while (*link && precedes(&(*link)->test, &entry->test))
        link = &(*link)->next;
    entry->count = count;
    entry->next = *link;
    *link = entry;
}

/* Over a hundred times what a test takes, so that only a hang reaches it, however busy the machine.
 * 0 is no limit. */
static unsigned timeout_seconds(void)
{
    return test_seed() ? 0 : 1800;
}

/* libcheck keeps the name, which lives as long as the process. */
static Suite *suite_for(const test_entry *entry)
{
    static char stems[1 << 14];
    static size_t used;
    static const char *file, *stem;
    if (!file || strcmp(file, entry->test.file) != 0) {
        file = entry->test.file;
        const char *name = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
        size_t length = strcspn(name, ".");
        if (used + length >= sizeof stems)
            abort();
        stem = memcpy(stems + used, name, length);
        used += length + 1;
    }
    return suite_create(stem);
}

static TCase *add_case(Suite *suite, const test_entry *entry, int first, int end)
{
    TCase *tcase = tcase_create(entry->test.name);
    tcase_set_timeout(tcase, timeout_seconds());
    tcase_add_checked_fixture(tcase, test_folder_enter, test_folder_leave);
    tcase_add_loop_test(tcase, &entry->test, first, end);
    suite_add_tcase(suite, tcase);
    return tcase;
}

static int report(int ran, int failed)
{
    if (ran == 0 && arch_rank_count() == 1)
        fprintf(stderr, "no test was chosen\n");
    else if (arch_hosts_node_zero())
        printf("%d tests, %d failed\n", ran, failed);
    return failed || (ran == 0 && arch_rank_count() == 1) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void print_failures(SRunner *runner)
{
    TestResult **failures = srunner_failures(runner);
    for (int i = 0; i < srunner_ntests_failed(runner); i++)
        fprintf(stderr, "%s:%d: %s: %s\n", tr_lfile(failures[i]), tr_lno(failures[i]),
                tr_tcname(failures[i]), tr_msg(failures[i]));
    free(failures);
}

static int run_alone(void)
{
    SRunner *runner = srunner_create(NULL);
    Suite *suite = NULL;
    for (const test_entry *entry = entries, *last = NULL; entry;
         last = entry, entry = entry->next) {
        if (!last || strcmp(last->test.file, entry->test.file) != 0) {
            suite = suite_for(entry);
            srunner_add_suite(runner, suite);
        }
        add_case(suite, entry, 0, entry->count);
    }
    srunner_run_all(runner, getenv("CK_VERBOSITY") ? CK_ENV : CK_SILENT);
    if (!getenv("CK_VERBOSITY") && srunner_ntests_failed(runner))
        srunner_print(runner, CK_NORMAL);
    int status = report(srunner_ntests_run(runner), srunner_ntests_failed(runner));
    srunner_free(runner);
    return status;
}

static void report_hang(int signal)
{
    (void)signal;
    ssize_t written = write(STDERR_FILENO, hang_report, strlen(hang_report));
    _exit(written < 0 ? 2 : EXIT_FAILURE);
}

/* A fixture, because libcheck starts each run with a handler that kills without a word. */
static void catch_alarm(void)
{
    signal(SIGALRM, report_hang);
}

/* MPI does not survive a fork, and ranks that disagree about one test are out of step for the
 * next. So the first failure ends this process, and the launcher then ends the others. */
static int run_in_step(const test_entry *entry, int index)
{
    Suite *suite = suite_for(entry);
    tcase_add_checked_fixture(add_case(suite, entry, index, index + 1), catch_alarm, NULL);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    snprintf(hang_report, sizeof hang_report, "%s:%d: %s, _i = %d, hangs\n", entry->test.file,
             entry->test.line, entry->test.name, index);
    alarm(timeout_seconds());
    srunner_run_all(runner, CK_SILENT);
    if (srunner_ntests_failed(runner)) {
        fprintf(stderr, "failed with _i = %d:\n", index);
        print_failures(runner);
        _exit(EXIT_FAILURE);
    }
    int ran = srunner_ntests_run(runner);
    srunner_free(runner);
    return ran;
}

static int run_on_ranks(void)
{
    int ran = 0;
    for (const test_entry *entry = entries; entry; entry = entry->next)
        for (int index = 0; index < entry->count && !entry->alone; index++)
            ran += run_in_step(entry, index);
    return report(ran, 0);
}

int main(void)
{
    check_set_max_msg_size(1 << 14);
    test_folders_create();
    int status = arch_rank_count() > 1 ? run_on_ranks() : run_alone();
    test_folders_remove();
    return status;
}
