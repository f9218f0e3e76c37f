/* Everything is drawn by role; a theme, which is a file in themes/, gives each role its look. */
#pragma once
#include <glib.h>

typedef enum {
    ROLE_TEXT,
    ROLE_MUTED,
    ROLE_ACCENT,
    ROLE_BORDER,
    ROLE_BORDER_FOCUS,
    ROLE_TITLE,
    ROLE_TITLE_FOCUS,
    ROLE_BRAND,
    ROLE_KEY,    /* A key's name in a hint. */
    ROLE_ESCAPE, /* A control or hidden character, spelled out. */
    ROLE_USER,   /* What the person said. */
    ROLE_TOOL,
    ROLE_WORKER,
    ROLE_REASONING,
    ROLE_PATH,
    /* Statuses. Each goes with a word or a glyph, never alone. */
    ROLE_OK,
    ROLE_FAILED,
    ROLE_WARNING,
    ROLE_RUNNING,
    ROLE_WAITING,
    /* Diffs. */
    ROLE_ADDED, /* The sign, and counts. */
    ROLE_REMOVED,
    ROLE_HUNK,
    ROLE_LINE_NUMBER,
    /* The context meter. */
    ROLE_METER_PINNED,
    ROLE_METER_SUMMARY,
    ROLE_METER_RECENT,
    ROLE_METER_FREE,
    /* Markdown. */
    ROLE_HEADING,
    ROLE_STRONG,
    ROLE_EMPHASIS,
    ROLE_CODE,
    ROLE_LINK,
    ROLE_QUOTE,
    /* Code, in the order of SyntaxClass. */
    ROLE_KEYWORD,
    ROLE_STRING,
    ROLE_NUMBER,
    ROLE_COMMENT,
    ROLE_FUNCTION,
    ROLE_TYPE,
    ROLE_CONSTANT,
    /* Grounds, for canvas_tint(): they lie under text of any role. */
    ROLE_BAR,
    ROLE_SELECTED,
    ROLE_MATCH,
    ROLE_ADDED_LINE,
    ROLE_ADDED_WORD,
    ROLE_REMOVED_LINE,
    ROLE_REMOVED_WORD,
    ROLE_CODE_BLOCK,
    ROLE_COUNT,
} Role;

enum {
    COLOUR_DEFAULT = -1, /* The terminal's own. 0 to 255 index its palette. */
    COLOUR_RGB = 1 << 24,
};

typedef enum {
    LOOK_BOLD = 1 << 0,
    LOOK_DIM = 1 << 1,
    LOOK_ITALIC = 1 << 2,
    LOOK_UNDERLINE = 1 << 3,
    LOOK_REVERSE = 1 << 4,
    LOOK_OVER = 1 << 5, /* On a ground: its foreground replaces that of the text. */
} LookFlags;

typedef struct {
    int foreground, background;
    guint flags;
} RoleLook;

typedef enum {
    BACKDROP_UNKNOWN,
    BACKDROP_DARK,
    BACKDROP_LIGHT,
} Backdrop;

typedef struct Theme Theme;

/* `name` is a path, or a file in the user's themes folder or in belay's. `colours` is how many the
 * terminal has; with 0 only bold and its like are left. Errors name the file and the role. */
Theme *theme_load(const char *name, int colours, GError **error);
void theme_free(Theme *theme);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Theme, theme_free)

GPtrArray *theme_names(void);
/* Colours come back as the terminal can show them. */
RoleLook theme_look(const Theme *theme, Backdrop backdrop, Role role, Role ground);
