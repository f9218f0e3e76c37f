#include <fnmatch.h>

#include "core/base/error.h"
#include "core/base/glob.h"
#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/base/settings.h"
#include "core/base/text.h"
#include "tests/support/scratch.h"

static void test_json_refuses_truncation(void)
{
    static const char *const bad[] = {
        "{\"a\":\"x\\u0000y\"}", "{\"a\":\"C:\\users\"}", "{\"a\":\"\\ud83d\"}", "{}{}", "", "\"\\",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(json_parse(bad[i], -1, &error));
        g_assert_error(error, BELAY_ERROR, BELAY_ERROR_ARGUMENT);
    }
    g_autoptr(cJSON) good = json_parse("{\"a\":\"C:\\\\users\\\\u0000\"}\n", -1, NULL);
    g_assert_cmpstr(json_string(good, "a", NULL), ==, "C:\\users\\u0000");
    g_assert_null(json_get(good, "A"));
}

static void test_clip_says_what_is_missing(void)
{
    g_autofree char *lines = text_clip("one\ntwo\nthree\nfour\nfive\nsix\nten\n", 18, "Ask.");
    g_autofree char *wide = text_clip("ééééééééééééé", 9, "Ask.");

    g_assert_cmpstr(lines, ==, "one\ntwo\n[17 bytes left out, in lines 3 to 5. Ask.]\nsix\nten\n");
    g_assert_true(g_utf8_validate(wide, -1, NULL));
}

static void test_globs(void)
{
    g_assert_true(glob_matches_path("parser/**", "parser/deep/x"));
    g_assert_true(glob_matches_path("test_*", "a/b/test_c.py"));
    g_assert_true(glob_matches_path("**/x/*.c", "x/a.c"));
    g_assert_false(glob_matches_path("src/*.c", "src/deep/a.c"));
    g_assert_false(glob_matches_path("parser/**", "other/parser/x"));

    /* Every kind of character at either end, against the C library's own answer. */
    static const char *const texts[] = { "",   "a",   "b",    "ab",   "*", "a*", "*b",
                                         "?",  "a?",  "[ab]", "a[b]", "[", "a[", "]",
                                         "a]", "\\a", "a\\*", "a\\",  "é", "*é", "[!a]" };
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        for (gsize k = 0; k < G_N_ELEMENTS(texts); k++)
            g_assert_cmpint(glob_matches_name(texts[i], texts[k]), ==,
                            fnmatch(texts[i], texts[k], 0) == 0);
}

static void test_json_slips_are_named(void)
{
    static const char *const cases[][2] = {
        { "{\"a\": 1,\n}", "line 2 has a comma" },
        { "[1, ]\n", "a comma" },
        { "// note\n{}", "a comment" },
        { "{\n  # note\n}", "line 2 has a comment" },
        { "```json\n{}\n```", "a code fence" },
        { "", "nothing" },
        { "{\"a\": x}", "syntax" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(json_parse(cases[i][0], -1, &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void test_settings_as_people_save_them(void)
{
    static const SettingSpec spec[] = { { "agent", "max_steps", SETTING_COUNT, NULL },
                                        { "agent", "name", SETTING_TEXT, NULL },
                                        { "agent", "other", SETTING_TEXT, NULL },
                                        { 0 } };
    static const SettingSpec *const specs[] = { spec, NULL };
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *path = paths_config("config");
    g_autoptr(GError) error = NULL;

    g_assert_true(settings_save(path, "a", "b", "c", NULL));
    g_file_set_contents(path, "\xef\xbb\xbf\r\n[Agent]\r\nMax_Steps = 2k \r\ntypo=1\r\n", -1, NULL);
    g_assert_true(settings_load(settings, path, ORIGIN_USER, NULL));
    g_assert_cmpint(settings_count(settings, "agent", "max_steps", 0), ==, 2000);
    g_assert_true(settings_validate(settings, specs, warnings, NULL));
    g_assert_cmpuint(warnings->len, ==, 1);

    g_file_set_contents(path, "[agent]\rmax_steps =\u00a07\rname = a # b\rother = \"c\"\r", -1,
                        NULL);
    g_assert_true(settings_load(settings, path, ORIGIN_USER, NULL));
    g_assert_cmpint(settings_count(settings, "agent", "max_steps", 0), ==, 7);
    g_assert_true(settings_validate(settings, specs, warnings, NULL));
    g_assert_nonnull(strstr(warnings->pdata[warnings->len - 2], "The comment is taken"));
    g_assert_nonnull(strstr(warnings->pdata[warnings->len - 1], "The quotes are taken"));

    g_assert_true(settings_save(path, "agent", "max_steps", "many", NULL));
    g_assert_true(settings_load(settings, path, ORIGIN_USER, NULL));
    g_assert_false(settings_validate(settings, specs, warnings, &error));
    g_assert_nonnull(strstr(error->message, "[agent] max_steps takes a whole number"));
}

static void test_repeated_keys(void)
{
    static const SettingSpec specs[] = { { "a", "list", SETTING_LIST, NULL },
                                         { "a", "text", SETTING_TEXT, NULL },
                                         { 0 } };
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *path = scratch_path(scratch, "config");
    g_autoptr(Settings) loaded = settings_new();
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

    scratch_write(scratch, "config",
                  "[a]\nlist = 1; 2\ntext = x\n# kept\n[b]\n[A]\nlist = 3\ntext = y\n");
    g_assert_true(settings_load(loaded, path, ORIGIN_USER, NULL));
    g_autoptr(cJSON) json = settings_to_json(loaded);
    g_autoptr(Settings) settings = settings_from_json(json);
    g_auto(GStrv) list = settings_list(settings, "a", "list", NULL);
    g_assert_cmpstrv(list, ((const char *[]){ "1", "2", "3", NULL }));
    g_assert_cmpstr(settings_text(settings, "a", "text", NULL), ==, "y");
    g_assert_true(
        settings_validate(settings, (const SettingSpec *[]){ specs, NULL }, warnings, NULL));
    g_assert_cmpuint(warnings->len, ==, 1);

    g_assert_true(settings_save(path, "a", "text", "z", NULL));
    g_autofree char *saved = scratch_read(scratch, "config");
    g_assert_cmpstr(saved, ==, "[a]\nlist = 1; 2\ntext = z\n# kept\n[b]\n[A]\nlist = 3\n");
}

static void test_names_ignore_case(void)
{
    g_autoptr(Settings) settings = settings_new();

    settings_set(settings, "hook Lint", "when", "after_tool", ORIGIN_USER, "the test");
    settings_set(settings, "hook lint", "run", "make lint", ORIGIN_PROJECT, "the test");
    g_auto(GStrv) names = settings_names(settings, "hook");
    g_assert_cmpstrv(names, ((const char *[]){ "Lint", NULL }));
}

int main(int argc, char **argv)
{
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/refuses-truncation", test_json_refuses_truncation);
    g_test_add_func("/text/clip-says-what-is-missing", test_clip_says_what_is_missing);
    g_test_add_func("/text/globs", test_globs);
    g_test_add_func("/settings/as-people-save-them", test_settings_as_people_save_them);
    g_test_add_func("/json/slips-are-named", test_json_slips_are_named);
    g_test_add_func("/settings/repeated-keys", test_repeated_keys);
    g_test_add_func("/settings/names-ignore-case", test_names_ignore_case);
    return g_test_run();
}
