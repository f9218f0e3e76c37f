#include "core/workspace/attributes.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"

/* These vouch for the old content. The kernel drops or renews them on any write. */
static const char *const of_content[] = { "security.capability", "security.ima", "security.evm",
                                          NULL };

static gboolean copy_one(int from, int to, const char *name)
{
    g_autofree char *wanted = g_malloc(XATTR_SIZE_MAX), *found = g_malloc(XATTR_SIZE_MAX);
    gssize size = fgetxattr(from, name, wanted, XATTR_SIZE_MAX);

    if (size < 0)
        return errno == ENODATA;
    /* A security label that the new file has already may be one that we may not set. */
    if (fgetxattr(to, name, found, XATTR_SIZE_MAX) == size && memcmp(wanted, found, size) == 0)
        return TRUE;
    return fsetxattr(to, name, wanted, size, 0) == 0;
}

gboolean attributes_copy(int from, int to, GPtrArray *lost)
{
    g_autofree char *names = g_malloc(XATTR_LIST_MAX);
    gssize length = flistxattr(from, names, XATTR_LIST_MAX);
    struct stat st;

    if (length < 0)
        return errno == ENOTSUP;
    /* The new file may have inherited a list from its folder that the old one lacked. */
    fremovexattr(to, ACCESS_LIST);
    if (!length)
        return TRUE;
    /* Setting an attribute takes the right to write. */
    if (fstat(to, &st) < 0 || fchmod(to, S_IRUSR | S_IWUSR) < 0)
        return FALSE;
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        if (g_strv_contains(of_content, name) || g_str_equal(name, ACCESS_LIST) ||
            copy_one(from, to, name))
            continue;
        if (g_str_has_prefix(name, "system."))
            return FALSE;
        g_ptr_array_add(lost, g_strdup(name));
    }
    return (fgetxattr(from, ACCESS_LIST, NULL, 0) < 0 || copy_one(from, to, ACCESS_LIST)) &&
           fchmod(to, st.st_mode & ACCESSPERMS) == 0;
}
