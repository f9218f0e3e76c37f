#include "tui/terminal/theme.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/settings.h"
#include "core/base/string-list.h"
#include "core/base/text.h"

enum {
    MAX_BASES = 8,
    PALETTE_SIZE = 256,
    CUBE_START = 16,
    GREY_START = 232,
};

struct Theme {
    int colours;
    RoleLook looks[BACKDROP_LIGHT + 1][ROLE_COUNT];
};

static const char *const role_names[ROLE_COUNT + 1] = {
    [ROLE_TEXT] = "text",
    [ROLE_MUTED] = "muted",
    [ROLE_ACCENT] = "accent",
    [ROLE_BORDER] = "border",
    [ROLE_BORDER_FOCUS] = "border_focus",
    [ROLE_TITLE] = "title",
    [ROLE_TITLE_FOCUS] = "title_focus",
    [ROLE_BRAND] = "brand",
    [ROLE_KEY] = "key",
    [ROLE_ESCAPE] = "escape",
    [ROLE_USER] = "user",
    [ROLE_TOOL] = "tool",
    [ROLE_WORKER] = "worker",
    [ROLE_REASONING] = "reasoning",
    [ROLE_PATH] = "path",
    [ROLE_OK] = "ok",
    [ROLE_FAILED] = "failed",
    [ROLE_WARNING] = "warning",
    [ROLE_RUNNING] = "running",
    [ROLE_WAITING] = "waiting",
    [ROLE_ADDED] = "added",
    [ROLE_REMOVED] = "removed",
    [ROLE_HUNK] = "hunk",
    [ROLE_LINE_NUMBER] = "line_number",
    [ROLE_METER_PINNED] = "meter_pinned",
    [ROLE_METER_SUMMARY] = "meter_summary",
    [ROLE_METER_RECENT] = "meter_recent",
    [ROLE_METER_FREE] = "meter_free",
    [ROLE_HEADING] = "heading",
    [ROLE_STRONG] = "strong",
    [ROLE_EMPHASIS] = "emphasis",
    [ROLE_CODE] = "code",
    [ROLE_LINK] = "link",
    [ROLE_QUOTE] = "quote",
    [ROLE_KEYWORD] = "keyword",
    [ROLE_STRING] = "string",
    [ROLE_NUMBER] = "number",
    [ROLE_COMMENT] = "comment",
    [ROLE_FUNCTION] = "function",
    [ROLE_TYPE] = "type",
    [ROLE_CONSTANT] = "constant",
    [ROLE_BAR] = "bar",
    [ROLE_SELECTED] = "selected",
    [ROLE_MATCH] = "match",
    [ROLE_ADDED_LINE] = "added_line",
    [ROLE_ADDED_WORD] = "added_word",
    [ROLE_REMOVED_LINE] = "removed_line",
    [ROLE_REMOVED_WORD] = "removed_word",
    [ROLE_CODE_BLOCK] = "code_block",
};

static const char *const colour_names[] = {
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white", NULL,
};

/* In the order of LookFlags. */
static const char *const flag_names[] = {
    "bold", "dim", "italic", "underline", "reverse", "over", NULL,
};

/* Each lies over those before it, where the terminal has the colours for it. */
static const struct {
    const char *name;
    int colours;
    Backdrop only;
} sections[] = {
    { "no colours", 0, BACKDROP_UNKNOWN },
    { "8 colours", 8, BACKDROP_UNKNOWN },
    { "256 colours", PALETTE_SIZE, BACKDROP_UNKNOWN },
    { "dark background", PALETTE_SIZE, BACKDROP_DARK },
    { "light background", PALETTE_SIZE, BACKDROP_LIGHT },
};

static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

static int palette_rgb(int index)
{
    static const int levels[] = { 0, 0x5f, 0x87, 0xaf, 0xd7, 0xff };
    static const int bright[] = { 0x7f7f7f, 0xff5555, 0x55ff55, 0xffff55,
                                  0x5c5cff, 0xff55ff, 0x55ffff, 0xffffff };

    if (index < CUBE_START)
        return bright[index % 8];
    if (index >= GREY_START)
        return (8 + 10 * (index - GREY_START)) * 0x010101;
    index -= CUBE_START;
    return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

static int nearest_in_palette(int rgb)
{
    int best = CUBE_START, best_distance = G_MAXINT;

    for (int index = CUBE_START; index < PALETTE_SIZE; index++) {
        int distance = 0;

        for (int shift = 0; shift <= 16; shift += 8) {
            int apart = (rgb >> shift & 0xff) - (palette_rgb(index) >> shift & 0xff);

            distance += apart * apart;
        }
        if (distance < best_distance) {
            best = index;
            best_distance = distance;
        }
    }
    return best;
}

/* A name, a palette number, #rrggbb, or #rrggbb/NUMBER to choose the stand-in from the palette. */
static gboolean parse_colour(const char *word, int colours, int *colour)
{
    g_auto(GStrv) parts = g_strsplit(word, "/", 2);
    gboolean is_rgb = word[0] == '#', direct = colours > PALETTE_SIZE;
    const char *number = is_rgb ? parts[1] : word;
    guint64 rgb = 0, index = 0;

    *colour = index_of(colour_names, word);
    if (*colour >= 0 || g_ascii_strcasecmp(word, "default") == 0)
        return TRUE;
    if (is_rgb && (strlen(parts[0]) != strlen("#rrggbb") ||
                   !g_ascii_string_to_unsigned(parts[0] + 1, 16, 0, 0xffffff, &rgb, NULL)))
        return FALSE;
    if (number && !g_ascii_string_to_unsigned(number, 10, 0, PALETTE_SIZE - 1, &index, NULL))
        return FALSE;
    if (is_rgb && direct)
        *colour = COLOUR_RGB | (int)rgb;
    else if (direct && index >= 8) /* Such a terminal's entry has only the first eight. */
        *colour = COLOUR_RGB | palette_rgb((int)index);
    else
        *colour = number ? (int)index : nearest_in_palette((int)rgb);
    if (!direct && *colour >= colours)
        *colour = COLOUR_DEFAULT;
    return TRUE;
}

/* Returns the word that it could not read, to g_free(); or NULL. */
static char *parse_look(const char *text, int colours, RoleLook *look)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t,", -1);
    int *colour = &look->foreground;

    *look = (RoleLook){ COLOUR_DEFAULT, COLOUR_DEFAULT, 0 };
    for (char **word = words; *word; word++) {
        int flag = index_of(flag_names, *word);

        if (flag >= 0)
            look->flags |= 1U << flag;
        else if (g_ascii_strcasecmp(*word, "on") == 0)
            colour = &look->background;
        else if (**word && !parse_colour(*word, colours, colour))
            return g_strdup(*word);
    }
    return NULL;
}

static gboolean read_section(Theme *theme, const Settings *file, gsize section, const char *path,
                             GError **error)
{
    const char *group = sections[section].name;
    g_auto(GStrv) keys = settings_keys(file, group);

    for (char **key = keys; *key; key++) {
        int role = index_of(role_names, *key);
        RoleLook look;

        if (role < 0)
            return error_set(error, BELAY_ERROR_USAGE,
                             "%s: there is no role \"%s\". The theme \"dark\" lists them all.",
                             path, *key);
        g_autofree char *wrong =
            parse_look(settings_text(file, group, *key, ""), theme->colours, &look);
        if (wrong)
            return error_set(error, BELAY_ERROR_USAGE,
                             "%s: \"%s\" in %s is no colour. Write a name such as red, a number up "
                             "to 255, or #rrggbb.",
                             path, wrong, *key);
        for (Backdrop backdrop = 0; backdrop <= BACKDROP_LIGHT; backdrop++)
            if (theme->colours >= sections[section].colours &&
                (!sections[section].only || sections[section].only == backdrop))
                theme->looks[backdrop][role] = look;
    }
    return TRUE;
}

/* `except` lets a user's theme build on the shipped one of the same name. */
static char *find_theme(const char *name, const char *except, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *relative = g_build_filename("themes", name, NULL);
    g_autofree char *shipped = g_build_filename("themes", lower, NULL);
    g_autofree char *own = strchr(name, '/') ? g_strdup(name) : paths_config(relative);
    g_autofree char *path = paths_data(shipped);

    if (g_strcmp0(own, except) != 0 && g_file_test(own, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&own);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    g_autoptr(GPtrArray) names = theme_names();
    if (names->len == 0) {
        error_set(error, BELAY_ERROR_USAGE,
                  "belay's data files are missing, such as %s. Run it where it was built, or "
                  "install it with `make install`.",
                  path);
        return NULL;
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    error_set(error, BELAY_ERROR_USAGE, "There is no theme \"%s\". Choose from %s, or give a path.",
              name, list);
    return NULL;
}

static gboolean check_groups(const Settings *file, const char *path, GError **error)
{
    SettingSpec specs[G_N_ELEMENTS(sections) + 2] = { { .group = "theme", .key = "base" } };
    g_autoptr(GPtrArray) unknown = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(sections); i++)
        specs[i + 1] = (SettingSpec){ .group = sections[i].name, .key = "*" };
    if (!settings_validate(file, (const SettingSpec *[]){ specs, NULL }, unknown, error))
        return FALSE;
    return unknown->len == 0 ||
           error_set(error, BELAY_ERROR_USAGE,
                     "%s In %s, roles go under [no colours], [8 colours] or [256 colours].",
                     (const char *)unknown->pdata[0], path);
}

static gboolean read_theme(Theme *theme, const char *name, const char *child, int depth,
                           GError **error)
{
    g_autofree char *path = find_theme(name, child, error);
    g_autoptr(Settings) file = settings_new();

    if (!path || !settings_load(file, path, ORIGIN_USER, error) || !check_groups(file, path, error))
        return FALSE;
    if (depth == MAX_BASES)
        return error_set(error, BELAY_ERROR_USAGE,
                         "%s: bases go round in a circle, or more than %d deep.", path, MAX_BASES);
    const char *base = settings_text(file, "theme", "base", "terminal");
    if (g_ascii_strcasecmp(base, "none") != 0 && !read_theme(theme, base, path, depth + 1, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!read_section(theme, file, i, path, error))
            return FALSE;
    return TRUE;
}

Theme *theme_load(const char *name, int colours, GError **error)
{
    g_autoptr(Theme) theme = g_new0(Theme, 1);

    theme->colours = colours;
    for (Backdrop backdrop = 0; backdrop <= BACKDROP_LIGHT; backdrop++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            theme->looks[backdrop][role] = (RoleLook){ COLOUR_DEFAULT, COLOUR_DEFAULT, 0 };
    return read_theme(theme, name, NULL, 0, error) ? g_steal_pointer(&theme) : NULL;
}

void theme_free(Theme *theme)
{
    g_free(theme);
}

GPtrArray *theme_names(void)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    char *folders[] = { paths_data("themes"), paths_config("themes") };

    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autoptr(GDir) dir = g_dir_open(folders[i], 0, NULL);

        for (const char *name; dir && (name = g_dir_read_name(dir));)
            string_list_add_once(names, name);
        g_free(folders[i]);
    }
    g_ptr_array_sort(names, text_compare);
    return names;
}

static int first_colour(int first, int second, int third)
{
    if (first != COLOUR_DEFAULT)
        return first;
    return second != COLOUR_DEFAULT ? second : third;
}

RoleLook theme_look(const Theme *theme, Backdrop backdrop, Role role, Role ground)
{
    const RoleLook *looks = theme->looks[backdrop];
    const RoleLook none = { COLOUR_DEFAULT, COLOUR_DEFAULT, 0 }, page = looks[ROLE_TEXT];
    RoleLook under = ground == ROLE_TEXT ? none : looks[ground];
    RoleLook text = role == ROLE_TEXT || under.flags & LOOK_OVER ? none : looks[role];

    return (RoleLook){
        .foreground = first_colour(text.foreground, under.foreground, page.foreground),
        .background = first_colour(text.background, under.background, page.background),
        .flags = (text.flags | under.flags) & ~(guint)LOOK_OVER,
    };
}
