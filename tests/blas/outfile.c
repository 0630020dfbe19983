#include "blas/io/outfile_impl.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/test.h"

static arch_status write_text(const char *path, const char *text)
{
    spread_outfile file;
    arch_status status = spread_outfile_open(&file, path);
    if (status != ARCH_OK)
        return status;
    fputs(text, file.stream);
    return spread_outfile_commit(&file);
}

/* Also asserts how many files the folder has, to catch a temporary one that was left behind. */
static void assert_holds(const char *path, const char *want, int files)
{
    char *text = test_read_file(path, NULL);
    ck_assert_str_eq(text, want);
    free(text);
    DIR *folder = opendir(test_path("."));
    ck_assert_ptr_nonnull(folder);
    while (readdir(folder))
        files--;
    closedir(folder);
    ck_assert_int_eq(files, -2);
}

TEST_ALONE(the_earlier_file_lasts_until_the_commit)
{
    const char *path = test_write_text("a", "old");
    spread_outfile file;
    struct stat info;
    ck_assert_int_eq(chmod(path, 0640), 0);
    ASSERT_OK(spread_outfile_open(&file, path));
    ASSERT_OK(spread_outfile_write(&file, "new", 3));
    assert_holds(path, "old", file.temporary ? 2 : 1);
    spread_outfile_discard(&file);
    assert_holds(path, "old", 1);

    ASSERT_OK(write_text(path, "new"));
    assert_holds(path, "new", 1);
    ck_assert_int_eq(stat(path, &info), 0);
    ck_assert_int_eq(info.st_mode & 0777, 0640);
}

TEST_ALONE(a_link_stays_a_link)
{
    ck_assert_int_eq(symlink("target", test_path("link")), 0);
    ASSERT_OK(write_text(test_path("link"), "first"));
    ASSERT_OK(write_text(test_path("link"), "second"));
    assert_holds(test_path("target"), "second", 2);
}

TEST_ALONE(running_out_of_room_keeps_the_earlier_file)
{
    static char text[20000];
    const char *path = test_write_text("a", "old");
    struct rlimit before;
    memset(text, 'x', sizeof text - 1);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    arch_status status = write_text(path, text);
    setrlimit(RLIMIT_FSIZE, &before);
    ASSERT_STATUS(status, ARCH_EIO, path, "too large");
    assert_holds(path, "old", 1);
}

TEST_ALONE(a_pipe_is_written_directly)
{
    char got[8] = "";
    ck_assert_int_eq(mkfifo(test_path("pipe"), 0600), 0);
    int reader = open(test_path("pipe"), O_RDONLY | O_NONBLOCK);
    ASSERT_OK(write_text(test_path("pipe"), "text"));
    ck_assert_int_eq(read(reader, got, sizeof got - 1), 4);
    ck_assert_str_eq(got, "text");
    close(reader);
}

TEST_ALONE(redirected_output_is_continued_not_replaced)
{
    const char *path = test_write_text("log", "");
    fflush(stdout);
    int saved = dup(STDOUT_FILENO), log = open(path, O_WRONLY);
    dup2(log, STDOUT_FILENO);
    fputs("one ", stdout);
    arch_status first = write_text("/dev/stdout", "two "), second = write_text("-", "three");
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(log);
    ASSERT_OK(first);
    ASSERT_OK(second);
    assert_holds(path, "one two three", 1);
}

TEST_ALONE(a_folder_is_refused)
{
    ASSERT_STATUS(write_text(test_path("."), ""), ARCH_EIO, "directory");
}
