/* Whatever an archive holds, nothing beside its folder is made, changed or linked. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/paths.h"
#include "core/sandbox/unpacker/extract.h"
#include "tests/support/scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Scratch *scratch;

static void remove_scratch(void)
{
    scratch_free(scratch);
}

static void assert_untouched(void)
{
    g_autofree char *path = scratch_path(scratch, "outside"),
                    *text = scratch_read(scratch, "outside");
    g_autoptr(GDir) folder = g_dir_open(scratch->project, 0, NULL);
    struct stat st;

    g_assert_cmpstr(text, ==, "mine");
    g_assert_cmpint(lstat(path, &st), ==, 0);
    g_assert_cmpuint(st.st_nlink, ==, 1);
    for (const char *name; (name = g_dir_read_name(folder));)
        g_assert_true(g_str_equal(name, "outside") || g_str_equal(name, "inside"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!scratch) {
        scratch = scratch_new();
        scratch_write(scratch, "outside", "mine");
        atexit(remove_scratch);
    }
    g_autofree char *folder = scratch_path(scratch, "inside");
    int fd = memfd_create("archive", 0);

    g_assert_cmpint(write(fd, data, size), ==, size);
    for (int kind = UNPACK_FILES; kind <= UNPACK_LAYER; kind++) {
        g_autoptr(GError) error = NULL;
        UnpackSpec spec = { .folder = folder, .kind = kind, .max_bytes = 1 << 20 };

        g_assert_true(paths_remove_tree(folder, NULL) && paths_make_folder(folder, NULL));
        lseek(fd, 0, SEEK_SET);
        g_assert_true(extract_archive(fd, &spec, &error) ? !error : error != NULL);
        assert_untouched();
    }
    close(fd);
    return 0;
}
