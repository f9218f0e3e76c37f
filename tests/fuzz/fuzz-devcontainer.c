/* Any devcontainer.json is read or gets a message, and none takes a variable of the user's or hands
 * the engine an option of its own choice. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sandbox/image/devcontainer.h"
#include "tests/support/scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Scratch *scratch;
static char *secret;

static void remove_scratch(void)
{
    scratch_free(scratch);
    g_free(secret);
}

static void assert_no_secret(const char *text)
{
    /* Not strstr(), from which libFuzzer would learn the word. */
    g_assert_false(text && g_strrstr(text, secret));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!scratch) {
        scratch = scratch_new();
        secret = g_uuid_string_random();
        g_setenv("KEY", secret, TRUE);
        atexit(remove_scratch);
    }
    g_autofree char *path = scratch_path(scratch, ".devcontainer.json");
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    g_auto(Devcontainer) found = { .build_options = options,
                                   .variables = variables,
                                   .ignored = ignored };
    g_autoptr(GError) error = NULL;

    unlink(path);
    g_assert_true(g_file_set_contents_full(path, size ? (const char *)data : "", (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    if (!devcontainer_read(&(Project){ .root = scratch->project, .name = "shop" }, &found,
                           &error)) {
        g_assert_true(error && g_utf8_validate(error->message, -1, NULL));
        return 0;
    }
    g_assert_true(!error && (found.image || g_path_is_absolute(found.dockerfile)));
    assert_no_secret(found.image);
    assert_no_secret(found.setup);
    for (guint i = 0; i < options->len; i++) {
        assert_no_secret(options->pdata[i]);
        g_assert_true(
            g_str_has_prefix(options->pdata[i], "--target=") ||
            g_regex_match_simple("^--build-arg=[^=]+=", options->pdata[i], G_REGEX_RAW, 0));
    }
    for (guint i = 0; i < variables->len; i++) {
        g_autofree char *pair =
            devcontainer_expand(variables->pdata[i], (char *[]){ "PATH=/bin", NULL });
        assert_no_secret(pair);
    }
    return 0;
}
