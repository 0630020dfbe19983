/* Finds the one file in a zip, among the folders and the litter that desktops add. */
#include "nn/read/unpack/unpack_impl.h"

#include <archive_entry.h>
#include <locale.h>
#include <string.h>

static const char *name_of(struct archive_entry *entry)
{
    const char *path = archive_entry_pathname(entry);
    return path ? path : "";
}

static bool is_litter(struct archive_entry *entry)
{
    static const char *const names[] = {".DS_Store", "Thumbs.db", "desktop.ini", NULL};
    const char *path = name_of(entry), *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return archive_entry_filetype(entry) != AE_IFREG || strncmp(path, "__MACOSX/", 9) == 0 ||
           strncmp(name, "._", 2) == 0 || nn_name_find(names, name) >= 0;
}

static arch_status find_file(nn_archive *archive, uint64_t *size)
{
    const char *zip = nn_store_name(archive->store);
    nn_excerpt first = {""};
    bool found = false, encrypted = false;
    ARCH_TRY(nn_archive_open(archive));
    for (size_t i = 0;; i++) {
        struct archive_entry *entry;
        ARCH_TRY(nn_archive_next_entry(archive, &entry));
        if (!entry)
            break;
        if (is_litter(entry))
            continue;
        if (found)
            return ARCH_FAIL(ARCH_EFORMAT,
                             "%s is a zip of several files, such as '%s' and '%s'; unpack the one "
                             "with the data, or if it is .xlsx or .npz, save it as CSV or .npy",
                             zip, first.text, nn_excerpt_of(name_of(entry)).text);
        found = true;
        first = nn_excerpt_of(name_of(entry));
        encrypted = archive_entry_is_encrypted(entry);
        archive->entry = i;
        *size = archive_entry_size_is_set(entry) ? (uint64_t)archive_entry_size(entry) : UINT64_MAX;
    }
    if (encrypted)
        return ARCH_FAIL(ARCH_EFORMAT, "%s is a zip with a password; unpack it first", zip);
    return found ? ARCH_OK : ARCH_FAIL(ARCH_EFORMAT, "%s is a zip without a file", zip);
}

/* libarchive spells names in the thread's locale, and drops those that do not fit there. */
arch_status nn_zip_choose(nn_archive *archive, uint64_t *size)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    arch_status status = find_file(archive, size);
    nn_archive_close(archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return status;
}
