#include "arch/file/outfile_impl.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_ATTEMPTS = 1000, ABANDONED_SECONDS = 24 * 3600 };

/* The static functions here fail as system calls do: with NULL or -1, and errno. */

/* The path of `name` as seen from the directory that holds `path`. */
static char *beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    int length = slash && name[0] != '/' ? (int)(slash - path) + 1 : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", length, path, name) < 0 ? NULL : joined;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = strdup(path);
    for (int i = 0; current && i < MAX_LINKS; i++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0)
            break;
        link[length] = '\0';
        char *next = beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

typedef struct {
    char path[32];
} descriptor_path;

static descriptor_path path_of(int fd)
{
    descriptor_path own;
    snprintf(own.path, sizeof own.path, "/proc/self/fd/%d", fd);
    return own;
}

/* A file without a name vanishes with the process, however that ends. Naming it takes /proc. */
static int create_nameless(const char *target, mode_t mode)
{
    char *directory = beside(target, ".");
    int fd = directory ? open(directory, O_RDWR | O_TMPFILE | O_CLOEXEC, mode) : -1;
    free(directory);
    if (fd < 0)
        return -1;
    descriptor_path own = path_of(fd);
    if (access(own.path, F_OK) == 0)
        return fd;
    close(fd);
    return -1;
}

/* Returns a descriptor of the file that now has this name: the nameless one, or with -1 a new. */
static int claim(const char *path, int nameless, mode_t mode)
{
    if (nameless < 0)
        return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    descriptor_path own = path_of(nameless);
    return linkat(AT_FDCWD, own.path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? nameless : -1;
}

static int claim_temporary(arch_outfile *file, int nameless, mode_t mode)
{
    static ARCH_SHARED atomic_uint serial;
    for (int i = 0; i < MAX_ATTEMPTS; i++) {
        char name[64];
        snprintf(name, sizeof name, ".arch-%ld-%u.tmp", (long)getpid(),
                 atomic_fetch_add(&serial, 1));
        char *path = beside(file->target, name);
        if (!path)
            return -1;
        int fd = claim(path, nameless, mode);
        if (fd >= 0) {
            file->temporary = path;
            return fd;
        }
        free(path);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

/* A new file may have inherited a list from its directory that the earlier one lacks. */
static int copy_access_list(const char *earlier, int fd)
{
    static const char name[] = "system.posix_acl_access";
    char *list = malloc(XATTR_SIZE_MAX);
    ssize_t size = list ? getxattr(earlier, name, list, XATTR_SIZE_MAX) : -1;
    int result = size >= 0 ? fsetxattr(fd, name, list, (size_t)size, 0) : -1;
    if (size < 0 && errno == ENODATA)
        result = fremovexattr(fd, name);
    int cause = errno;
    free(list);
    return result == 0 || cause == ENODATA || cause == ENOTSUP ? 0 : -1;
}

/* Gives a new file, which only its maker can open so far, the rights of the one that it replaces.
 */
static int inherit_rights(int fd, const char *path, const struct stat *earlier)
{
    struct stat own;
    if (fstat(fd, &own) != 0)
        return -1;
    if ((own.st_uid != earlier->st_uid || own.st_gid != earlier->st_gid) &&
        fchown(fd, earlier->st_uid, earlier->st_gid) != 0)
        return -1;
    if (copy_access_list(path, fd) != 0)
        return -1;
    (void)fchmod(fd, earlier->st_mode & 0777); /* not every file system has permissions */
    return 0;
}

/* A writer holds a lock on its temporary file. Some mounts keep locks to one host, so the file must
 * be old too. */
static bool is_abandoned(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid() &&
           time(NULL) - info.st_mtime > ABANDONED_SECONDS && flock(fd, LOCK_SH | LOCK_NB) == 0;
}

/* Removes the temporary files that killed processes have left beside a target. */
static void sweep_beside(const char *target)
{
    char *path = beside(target, ".");
    DIR *directory = path ? opendir(path) : NULL;
    free(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (fnmatch(".arch-[0-9]*-[0-9]*.tmp", entry->d_name, 0) != 0)
            continue;
        int fd =
            openat(dirfd(directory), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 && is_abandoned(fd))
            unlinkat(dirfd(directory), entry->d_name, 0);
        if (fd >= 0)
            close(fd);
    }
    closedir(directory);
}

static int create_beside_target(arch_outfile *file, mode_t mode)
{
    int fd = create_nameless(file->target, mode);
    if (fd >= 0)
        return fd;
    sweep_beside(file->target);
    fd = claim_temporary(file, -1, mode);
    if (fd >= 0)
        (void)flock(fd, LOCK_EX | LOCK_NB); /* not every file system has locks */
    return fd;
}

static int create_in_temporary_directory(void)
{
    FILE *stream = tmpfile();
    int fd = stream ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1;
    if (stream)
        fclose(stream);
    return fd;
}

/* `earlier` describes the file to be replaced, if there is one. */
static int open_replacement(arch_outfile *file, const struct stat *earlier)
{
    if (earlier && faccessat(AT_FDCWD, file->name, W_OK, AT_EACCESS) != 0)
        return -1;
    file->target = follow_links(file->name);
    if (!file->target)
        return -1;
    int fd = create_beside_target(file, earlier ? 0600 : 0666);
    if (!earlier || (fd < 0 && errno != EACCES && errno != EROFS))
        return fd;
    file->copies = fd < 0 || inherit_rights(fd, file->target, earlier) != 0;
    return fd >= 0 ? fd : create_in_temporary_directory();
}

/* Sharing the descriptor shares its position, so that earlier output is not overwritten. */
static int share(FILE *stream)
{
    fflush(stream);
    return fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0);
}

static bool is_file_of(FILE *stream, const struct stat *info)
{
    struct stat own;
    return fstat(fileno(stream), &own) == 0 && own.st_dev == info->st_dev &&
           own.st_ino == info->st_ino;
}

static bool names_a_descriptor(const char *path)
{
    return strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/self/fd/", 14) == 0;
}

static int open_descriptor(arch_outfile *file)
{
    struct stat info;
    if (strcmp(file->name, "-") == 0)
        return share(stdout);
    if (stat(file->name, &info) != 0)
        return errno == ENOENT && file->name[0] ? open_replacement(file, NULL) : -1;
    if (is_file_of(stdout, &info))
        return share(stdout);
    if (is_file_of(stderr, &info))
        return share(stderr);
    if (S_ISREG(info.st_mode) && !names_a_descriptor(file->name))
        return open_replacement(file, &info);
    return open(file->name, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static arch_status fail(const char *name, int error)
{
    return arch_error_of_write(name, error);
}

arch_status arch_outfile_open(arch_outfile *file, const char *path)
{
    *file = (arch_outfile){.name = strdup(path)};
    int fd = file->name ? open_descriptor(file) : -1;
    file->stream = fd >= 0 ? fdopen(fd, "wb") : NULL;
    if (file->stream)
        return ARCH_OK;

    arch_status status = fail(path, errno);
    if (fd >= 0)
        close(fd);
    arch_outfile_discard(file);
    return status;
}

arch_status arch_outfile_write(arch_outfile *file, const void *bytes, size_t size)
{
    if (!file->error && size > 0 && fwrite(bytes, 1, size, file->stream) != size)
        file->error = errno ? errno : EIO;
    return file->error ? fail(file->name, file->error) : ARCH_OK;
}

/* The functions from here on return an errno, or 0. */

/* Reports the first thing that went wrong with the stream. */
static int flush(arch_outfile *file)
{
    int error = file->error;
    if (fflush(file->stream) != 0 && !error)
        error = errno;
    if (ferror(file->stream) && !error) {
        /* A write of the caller's failed and its errno is gone. The file is lost anyway, so a
         * further byte can ask for the cause again. */
        bool again = file->target && write(fileno(file->stream), "", 1) < 0;
        error = again ? errno : EIO;
    }
    return error;
}

static int sync_file(int fd)
{
    return fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
}

/* Takes the room first, so that a full disk leaves the earlier bytes as they were. */
static int copy_bytes(int from, int to)
{
    off_t size = lseek(from, 0, SEEK_END);
    if (size > 0 && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP)
        return errno;
    for (off_t done = 0; done < size;)
        if (sendfile(to, from, &done, (size_t)(size - done)) < 0 && errno != EINTR)
            return errno;
    return ftruncate(to, size) == 0 ? sync_file(to) : errno;
}

static int copy_into_target(const arch_outfile *file)
{
    int fd = open(file->target, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = copy_bytes(fileno(file->stream), fd);
    return close(fd) == 0 || error ? error : errno;
}

/* Makes the rename outlast a power cut, where the file system can. */
static void sync_directory(const char *path)
{
    char *directory = beside(path, ".");
    int fd = directory ? open(directory, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        (void)fsync(fd);
        close(fd);
    }
    free(directory);
}

static int replace_target(arch_outfile *file)
{
    int fd = fileno(file->stream), error = sync_file(fd);
    if (error)
        return error;
    if (!file->temporary && claim_temporary(file, fd, 0) < 0)
        return errno;
    if (rename(file->temporary, file->target) != 0)
        return errno == EBUSY ? copy_into_target(file) : errno; /* a mount point */
    sync_directory(file->target);
    free(file->temporary);
    file->temporary = NULL;
    return 0;
}

arch_status arch_outfile_commit(arch_outfile *file)
{
    int error = flush(file);
    if (!error && file->target)
        error = file->copies ? copy_into_target(file) : replace_target(file);
    if (fclose(file->stream) != 0 && !error && !file->target)
        error = errno;
    file->stream = NULL;
    arch_status status = error ? fail(file->name, error) : ARCH_OK;
    arch_outfile_discard(file);
    return status;
}

void arch_outfile_discard(arch_outfile *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->target);
    free(file->name);
    *file = (arch_outfile){0};
}
