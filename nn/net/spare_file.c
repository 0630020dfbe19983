/* Files under a name of our own choice, for work that would otherwise be lost. */
#include "nn/net/net_impl.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BESIDE_IT, WORKING_FOLDER, TEMPORARY_FOLDER, FOLDERS };
enum { MAX_NAMESAKES = 1000, LONGEST_STEM = 200 };

static bool is_stream(const char *path)
{
    struct stat info;
    return strcmp(path, "-") == 0 || strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           (stat(path, &info) == 0 && !S_ISREG(info.st_mode));
}

static nn_path spare_name(const char *near, const char *ending, int folder, int number)
{
    near = is_stream(near) ? "model" : near;
    const char *slash = strrchr(near, '/'), *name = slash ? slash + 1 : near;
    const char *temporary = getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;
    char suffix[16] = "";
    if (number > 1)
        snprintf(suffix, sizeof suffix, "-%d", number);
    nn_path path;
    snprintf(path.text, sizeof path.text, "%.*s%s%s%.*s%s%s",
             folder == BESIDE_IT ? (int)(name - near) : 0, near,
             folder == TEMPORARY_FOLDER ? temporary : "", folder == TEMPORARY_FOLDER ? "/" : "",
             LONGEST_STEM, name, ending, suffix);
    return path;
}

/* Creates an empty file, whose permissions the real one will keep. Nobody chose this place for the
 * user's data, so only the user may read it. */
static arch_status claim(const char *near, const char *ending, int folder, nn_path *path)
{
    int fd = -1;
    errno = EEXIST;
    for (int number = 1; fd < 0 && errno == EEXIST && number <= MAX_NAMESAKES; number++) {
        *path = spare_name(near, ending, folder, number);
        fd = open(path->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (fd < 0)
        return ARCH_FAIL(ARCH_EIO, "cannot write %s: %s", path->text, strerror(errno));
    close(fd);
    return ARCH_OK;
}

static arch_status write_in(int folder, const nn_spare_file *file, nn_path *path)
{
    ARCH_TRY(NN_ON_ROOT(claim(file->near, file->ending, folder, path)));
    arch_broadcast(nn_world(), path, sizeof *path, 0);
    arch_status status = file->write(path->text, file->arg);
    if (status != ARCH_OK && nn_is_root())
        unlink(path->text);
    return status;
}

arch_status nn_spare_file_write(const nn_spare_file *file, nn_path *path)
{
    arch_status status = ARCH_EIO;
    for (int folder = 0; folder < FOLDERS && status == ARCH_EIO; folder++)
        status = write_in(folder, file, path);
    return status;
}

bool nn_spare_file_is(const char *path, const char *near, const char *ending)
{
    const char *tail = strrchr(path, '.');
    struct stat given, ours;
    if (!tail || strncmp(tail, ending, strlen(ending)) != 0 || stat(path, &given) != 0)
        return false;
    int number = (int)strtol(tail + strcspn(tail, "0123456789"), NULL, 10);
    for (int folder = 0; folder < FOLDERS; folder++)
        if (stat(spare_name(near, ending, folder, number).text, &ours) == 0 &&
            ours.st_dev == given.st_dev && ours.st_ino == given.st_ino)
            return true;
    return false;
}
