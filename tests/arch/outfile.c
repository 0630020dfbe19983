#include "arch/file/outfile_impl.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/test.h"

static arch_status write_text(const char *path, const char *text)
{
    arch_outfile file;
    arch_status status = arch_outfile_open(&file, path);
    if (status != ARCH_OK)
        return status;
    fputs(text, file.stream);
    return arch_outfile_commit(&file);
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
    arch_outfile file;
    struct stat info;
    ck_assert_int_eq(chmod(path, 0640), 0);
    ASSERT_OK(arch_outfile_open(&file, path));
    ASSERT_OK(arch_outfile_write(&file, "new", 3));
    assert_holds(path, "old", file.temporary ? 2 : 1);
    arch_outfile_discard(&file);
    assert_holds(path, "old", 1);

    ASSERT_OK(write_text(path, "new"));
    assert_holds(path, "new", 1);
    ck_assert_int_eq(stat(path, &info), 0);
    ck_assert_int_eq(info.st_mode & 0777, 0640);
}

/* ---- Other users' files, which only root can set up ---- */

enum { ALICE = 40001, BOB = 40002, STAFF = 40003 };

static const char ACCESS_LIST[] = "system.posix_acl_access";

/* As the kernel stores it: the owner and Bob may read and write, and the group may not. */
static const struct {
    uint32_t version;
    struct {
        uint16_t tag, rights;
        uint32_t id;
    } entries[5];
} bob_only = {2, {{1, 6, ~0U}, {2, 6, BOB}, {4, 0, ~0U}, {16, 6, ~0U}, {32, 0, ~0U}}};

static const char *file_of_alice(mode_t mode)
{
    const char *path = test_write_text("a", "the earlier text");
    return geteuid() == 0 && chown(path, ALICE, STAFF) == 0 && chmod(path, mode) == 0 ? path : NULL;
}

static void assert_is_alices(const char *path, mode_t mode)
{
    struct stat info;
    assert_holds(path, "new", 1);
    ck_assert_int_eq(stat(path, &info), 0);
    ck_assert(info.st_uid == ALICE && info.st_gid == STAFF && (info.st_mode & 0777) == mode);
}

TEST_ALONE(a_replaced_file_keeps_its_owner_group_and_access_list)
{
    const char *path = file_of_alice(0600);
    if (!path || setxattr(path, ACCESS_LIST, &bob_only, sizeof bob_only, 0) != 0)
        return;
    ASSERT_OK(write_text(path, "new"));
    assert_is_alices(path, 0660);
    char list[100];
    ck_assert_int_eq(getxattr(path, ACCESS_LIST, list, sizeof list), sizeof bob_only);
    ck_assert_mem_eq(list, &bob_only, sizeof bob_only);
}

TEST_ALONE(a_replaced_file_does_not_gain_its_folders_access_list)
{
    const char *path = file_of_alice(0640);
    if (!path ||
        setxattr(test_path("."), "system.posix_acl_default", &bob_only, sizeof bob_only, 0) != 0)
        return;
    ASSERT_OK(write_text(path, "new"));
    assert_is_alices(path, 0640);
    ck_assert_int_lt(getxattr(path, ACCESS_LIST, NULL, 0), 0);
}

TEST_ALONE_OVER(another_users_writable_file_is_written_whatever_the_folder_allows, 3)
{
    static const mode_t folders[] = {01777, 0777, 0755};
    const char *path = file_of_alice(0666);
    if (!path)
        return;
    ck_assert(chmod(test_path("."), folders[_i]) == 0 && chdir(test_path(".")) == 0);
    ck_assert_int_eq(seteuid(BOB), 0);
    arch_status status = write_text("a", "new");
    ck_assert_int_eq(seteuid(0), 0);
    ASSERT_OK(status);
    assert_is_alices(path, 0666);
}

TEST_ALONE(a_mounted_file_is_written)
{
    const char *path = test_write_text("a", ""), *source = test_write_text("b", "the earlier text");
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return;
    ck_assert_int_eq(mount(source, path, NULL, MS_BIND, NULL), 0);
    arch_status status = write_text(path, "new");
    ck_assert_int_eq(umount(path), 0);
    ASSERT_OK(status);
    assert_holds(source, "new", 2);
}

static const char *write_old_file(const char *name)
{
    const char *path = test_write_text(name, "");
    ck_assert_int_eq(utimes(path, (struct timeval[2]){{0}}), 0);
    return path;
}

/* Without /proc a file must have a name from the start, as it must on NFS. */
TEST_ALONE(what_a_killed_writer_left_is_removed_and_nothing_else)
{
    if (test_sanitized() || unshare(CLONE_NEWNS) != 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return;
    ck_assert_int_eq(mount("none", "/proc", "tmpfs", 0, NULL), 0);
    arch_outfile slow;
    ASSERT_OK(arch_outfile_open(&slow, test_path("slow")));
    ck_assert_int_eq(utimes(slow.temporary, (struct timeval[2]){{0}}), 0);
    const char *left = write_old_file(".arch-1-0.tmp"), *other = write_old_file(".arch-notes.tmp");
    const char *recent = test_write_text(".arch-2-0.tmp", "");

    ASSERT_OK(write_text(test_path("a"), "new"));
    ck_assert(access(left, F_OK) != 0 && access(other, F_OK) == 0 && access(recent, F_OK) == 0);
    ASSERT_OK(arch_outfile_commit(&slow));
    ck_assert_int_eq(umount("/proc"), 0);
}

/* ---- Other kinds of path ---- */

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
