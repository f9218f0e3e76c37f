#include <fcntl.h>
#include <unistd.h>

#include "core/sandbox/unpack.h"
#include "tests/support/scratch.h"

/* Unpacks the file "t" into the folder "in". Returns the error's message, or NULL. */
static char *unpack(const Scratch *scratch, UnpackKind kind)
{
    g_autofree char *archive = scratch_path(scratch, "t"), *folder = scratch_path(scratch, "in");
    g_autoptr(GError) error = NULL;
    int fd = open(archive, O_RDONLY | O_CLOEXEC);

    g_mkdir_with_parents(folder, 0700);
    unpack_archive(fd, &(UnpackSpec){ .folder = folder, .kind = kind, .max_bytes = 1 << 20 },
                   &error);
    close(fd);
    return error ? g_strdup(error->message) : NULL;
}

static void assert_refused(const Scratch *scratch, UnpackKind kind, const char *words)
{
    g_autofree char *message = unpack(scratch, kind);

    g_assert_nonnull(message);
    if (!strstr(message, words))
        g_error("\"%s\" lacks \"%s\"", message, words);
}

static void test_keeps_content(void)
{
    g_autoptr(Scratch) scratch = scratch_new();

    scratch_run(scratch, "mkdir -p s/d && cd s && echo a >d/é && chmod 4555 d/é && ln d/é hard && "
                         "ln -s /etc link && mkfifo pipe && touch -d @1000 hard && chmod 555 d && "
                         "tar --format=pax -czf ../t . && chmod 755 d");
    g_assert_null(unpack(scratch, UNPACK_FILES));
    g_autofree char *found = scratch_output(
        scratch, "cd in; cat d/é; stat -c '%a %h %Y' hard; stat -c %a d; readlink link; ls");
    g_assert_cmpstr(found, ==, "a\n555 2 1000\n755\n/etc\nd\nhard\nlink\n");
}

static void test_stays_inside(void)
{
    g_autoptr(Scratch) scratch = scratch_new();

    scratch_run(scratch, "mkdir out && echo x >f && tar -cPf t --transform 's,^,../out/,' f");
    assert_refused(scratch, UNPACK_ROOT, "../out/f leads out");
    scratch_run(scratch, "ln f g && tar -cPf t --transform 's,^f,../f,RS' f g");
    assert_refused(scratch, UNPACK_ROOT, "hard link");
    scratch_run(scratch, "ln -s ../out way && tar -cf t --transform 's,^f,way/f,' way f");
    assert_refused(scratch, UNPACK_FILES, "through a link");

    scratch_run(scratch, "mkdir in/out");
    g_assert_null(unpack(scratch, UNPACK_ROOT));
    scratch_run(scratch, "test -f in/out/f && rmdir out && test $(stat -c %h f) = 2");
}

static void test_layers(void)
{
    g_autoptr(Scratch) scratch = scratch_new();

    scratch_run(scratch,
                "mkdir -p in/a/sub s/a/sub && touch in/gone in/kept in/a/old in/a/sub/old &&"
                "cd s && touch .wh.gone .wh... a/sub/new a/.wh..wh..opq && "
                "tar -cf ../t .wh.gone .wh... a/sub/new a/.wh..wh..opq");
    g_assert_null(unpack(scratch, UNPACK_LAYER));
    g_autofree char *found = scratch_output(scratch, "find in -type f | sort");
    g_assert_cmpstr(found, ==, "in/a/sub/new\nin/kept\n");
}

static void test_bad_archives(void)
{
    g_autoptr(Scratch) scratch = scratch_new();

    scratch_run(scratch, "echo words >t");
    assert_refused(scratch, UNPACK_ROOT, "no tar archive");
    scratch_run(scratch, "seq 9999 >f && tar -c f | head -c 9000 >t");
    assert_refused(scratch, UNPACK_ROOT, "damaged");
    scratch_run(scratch, "truncate -s 2M f && tar -czf t f");
    assert_refused(scratch, UNPACK_ROOT, "more than 1 MiB");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/unpack/keeps-content", test_keeps_content);
    g_test_add_func("/unpack/stays-inside", test_stays_inside);
    g_test_add_func("/unpack/layers", test_layers);
    g_test_add_func("/unpack/bad-archives", test_bad_archives);
    return g_test_run();
}
