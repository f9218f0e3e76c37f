#include "tui/terminal/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define NCURSES_WIDECHAR 1
#include <ncurses.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "tui/terminal/signals.h"

/* Bracketed paste and focus reports; clicks and the wheel; the window's title. */
#define MODES_ON "\033[?2004h\033[?1004h"
#define MODES_OFF "\033[?2004l\033[?1004l"
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1000l"
#define TITLE_SAVE "\033[22;2t"
#define TITLE_RESTORE "\033[23;2t"
#define ASK_BACKGROUND "\033]11;?\033\\"

struct Terminal {
    SCREEN *screen;
    Theme *theme;
    Backdrop backdrop;
    Grid *shown;
    char *title;
    gboolean mouse, utf8;
    gboolean console; /* Linux's own or a VT: no title, no clipboard and few signs. */
};

/* What a crash needs. */
static struct termios found_modes;
static volatile sig_atomic_t held;

static const struct {
    const char *signs;
    char ascii;
} stand_ins[] = {
    { "─━╌┄−–—‒", '-' }, { "│╎┆┊▏▕", '|' },    { "┌┐└┘├┤┬┴┼╭╮╰╯✓✔", '+' },
    { "┃█▌▐▎■▊", '#' },  { "▓", '%' },         { "▒═", '=' },
    { "░·…⋯", '.' },     { "●•◆◐◓◑◒", '*' },   { "○◇◦☐", 'o' },
    { "✗✘×☑", 'x' },     { "→›▸▶❯»↳↪⇒", '>' }, { "←‹◂◀«↩", '<' },
    { "↑▲▴", '^' },      { "↓▼▾", 'v' },       { "“”", '"' },
    { "‘’", '\'' },      { "⚠", '!' },         { "≈↻", '~' },
};

static void send_text(const char *text)
{
    (void)fputs(text, stdout);
    (void)fflush(stdout);
}

static void restore_after_crash(void)
{
    static const char reset[] = MOUSE_OFF MODES_OFF TITLE_RESTORE "\033[0m\033[?25h\033[?1049l";

    if (held && write(STDOUT_FILENO, reset, sizeof reset - 1) != 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &found_modes);
}

/* ncurses shows direct colour only through a terminfo entry that says so. */
static SCREEN *open_screen(const char *term)
{
    const char *depth = g_getenv("COLORTERM");
    const char *suffix = strstr(term, "-256color");
    SCREEN *screen = NULL;

    if (suffix && (g_strcmp0(depth, "truecolor") == 0 || g_strcmp0(depth, "24bit") == 0)) {
        g_autofree char *direct = g_strdup_printf("%.*s-direct", (int)(suffix - term), term);

        screen = newterm(direct, stdout, stdin);
    }
    return screen ? screen : newterm(term, stdout, stdin);
}

static gboolean can_move_cursor(void)
{
    return tigetstr("cup") != NULL;
}

Terminal *terminal_open(const char *theme, GError **error)
{
    const char *term = g_getenv("TERM") ? g_getenv("TERM") : "";
    g_autoptr(Terminal) terminal = g_new0(Terminal, 1);

    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &found_modes) != 0) {
        error_set(error, BELAY_ERROR_USAGE,
                  "The workstation needs a terminal. In a script or a pipe, use `belay run`.");
        return NULL;
    }
    (void)setlocale(LC_CTYPE, "");
    terminal->utf8 = g_str_equal(nl_langinfo(CODESET), "UTF-8");
    terminal->console = g_str_has_prefix(term, "linux") || g_str_has_prefix(term, "vt");
    signals_on_crash(restore_after_crash);
    terminal->screen = open_screen(term);
    if (!terminal->screen || !can_move_cursor()) {
        error_set(error, BELAY_ERROR_USAGE,
                  "belay cannot draw on a terminal of type \"%s\". Try TERM=xterm-256color, or use "
                  "`belay run`.",
                  term);
        return NULL;
    }
    if (has_colors() && text_is_blank(g_getenv("NO_COLOR")) && start_color() == OK)
        use_default_colors();
    if (!terminal_set_theme(terminal, theme, error))
        return NULL;
    raw();
    noecho();
    nonl();
    typeahead(-1);
    terminal_enter(terminal);
    if (!terminal->console && COLORS >= 256)
        send_text(ASK_BACKGROUND);
    return g_steal_pointer(&terminal);
}

void terminal_close(Terminal *terminal)
{
    if (!terminal)
        return;
    if (held)
        tcflush(STDIN_FILENO, TCIFLUSH); /* Late reports would land at the shell's prompt. */
    terminal_leave(terminal);
    if (terminal->screen) {
        if (!isendwin())
            endwin();
        delscreen(terminal->screen);
    }
    theme_free(terminal->theme);
    grid_free(terminal->shown);
    g_free(terminal->title);
    g_free(terminal);
}

void terminal_enter(Terminal *terminal)
{
    if (held)
        return;
    held = TRUE;
    if (isendwin())
        reset_prog_mode();
    send_text(terminal->console ? MODES_ON : MODES_ON TITLE_SAVE);
    terminal_set_mouse(terminal, terminal->mouse);
    g_clear_pointer(&terminal->title, g_free);
    terminal_repaint(terminal);
    signals_forget_keys();
}

void terminal_leave(Terminal *terminal)
{
    if (!held)
        return;
    send_text(terminal->console ? MOUSE_OFF MODES_OFF : MOUSE_OFF MODES_OFF TITLE_RESTORE);
    /* After two programs in a row no frame has been drawn, and ncurses has nothing to end. */
    if (isendwin())
        reset_shell_mode();
    else
        endwin();
    held = FALSE;
}

gboolean terminal_is_held(G_GNUC_UNUSED const Terminal *terminal)
{
    return held;
}

gboolean terminal_run(Terminal *terminal, const char *const *argv, GError **error)
{
    ChildSpec spec = {
        .argv = argv, .in = CHILD_INHERITED, .out = CHILD_INHERITED, .err = CHILD_INHERITED
    };

    terminal_leave(terminal);
    /* Ctrl+Z in the program must stop the whole job, or the shell never gets its terminal back. */
    void (*on_stop)(int) = signal(SIGTSTP, SIG_DFL);
    g_autoptr(ChildResult) result = child_run(&spec, NULL, error);
    (void)signal(SIGTSTP, on_stop);
    signals_catch();
    terminal_enter(terminal);
    return result && child_check(result, error);
}

void terminal_suspend(Terminal *terminal)
{
    terminal_leave(terminal);
    signals_stop_job();
    terminal_enter(terminal);
}

void terminal_repaint(Terminal *terminal)
{
    g_clear_pointer(&terminal->shown, grid_free);
    clearok(curscr, TRUE);
}

Grid *terminal_new_grid(Terminal *terminal)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
        (size.ws_row != LINES || size.ws_col != COLS)) {
        resize_term(size.ws_row, size.ws_col);
        terminal_repaint(terminal);
    }
    return grid_new(COLS, LINES);
}

static wchar_t stand_in(gunichar c)
{
    for (gsize i = 0; i < G_N_ELEMENTS(stand_ins); i++)
        if (g_utf8_strchr(stand_ins[i].signs, -1, c))
            return stand_ins[i].ascii;
    return L'?';
}

/* Returns FALSE when the cell has to make do with a stand-in, one column wide. */
static gboolean cell_characters(const Terminal *terminal, const Cell *cell, int width, wchar_t *out)
{
    gunichar base = g_utf8_get_char(cell->text);
    gboolean is_sign = base >= 0x25a1 && base < 0x2c00;

    if (base >= 0x80 &&
        (!terminal->utf8 || wcwidth((wchar_t)base) != width || (terminal->console && is_sign))) {
        *out = stand_in(base);
        return FALSE;
    }
    *out++ = (wchar_t)base;
    for (const char *at = g_utf8_next_char(cell->text); terminal->utf8 && *at;
         at = g_utf8_next_char(at)) {
        gunichar mark = g_utf8_get_char(at);

        /* Terminals disagree on how wide these two make an emoji, which would shift the row. */
        if (mark != 0x200d && mark != 0xfe0f && wcwidth((wchar_t)mark) == 0)
            *out++ = (wchar_t)mark;
    }
    return TRUE;
}

static int curses_colour(int colour)
{
    /* On a direct-colour terminal the numbers below 8 still mean the named colours. */
    return colour >= COLOUR_RGB ? MAX(colour - COLOUR_RGB, 8) : colour;
}

static attr_t curses_attributes(guint flags)
{
    return (flags & LOOK_BOLD ? A_BOLD : 0) | (flags & LOOK_DIM ? A_DIM : 0) |
           (flags & LOOK_ITALIC ? A_ITALIC : 0) | (flags & LOOK_UNDERLINE ? A_UNDERLINE : 0) |
           (flags & LOOK_REVERSE ? A_REVERSE : 0);
}

static void show_row(const Terminal *terminal, const Cell *cells, int width, int y)
{
    attr_t attributes = 0;
    int pair = 0;

    for (int x = 0; x < width; x++) {
        const Cell *cell = &cells[x];
        gboolean wide = x + 1 < width && !cell[1].text[0];
        wchar_t characters[CCHARW_MAX + 1] = { 0 };
        cchar_t glyph;

        if (x == 0 || cell->role != cell[-1].role || cell->ground != cell[-1].ground) {
            RoleLook look =
                theme_look(terminal->theme, terminal->backdrop, cell->role, cell->ground);

            attributes = curses_attributes(look.flags);
            pair = COLORS
                       ? alloc_pair(curses_colour(look.foreground), curses_colour(look.background))
                       : 0;
            pair = MAX(pair, 0);
        }
        gboolean whole = cell->text[0] && cell_characters(terminal, cell, 1 + wide, characters);
        setcchar(&glyph, cell->text[0] ? characters : L" ", attributes, 0, &pair);
        mvadd_wch(y, x, &glyph);
        x += wide && whole;
    }
}

void terminal_show_take(Terminal *terminal, Grid *grid)
{
    for (int y = 0; y < grid->height; y++) {
        const Cell *row = grid->cells + y * grid->width;

        if (!terminal->shown ||
            memcmp(row, terminal->shown->cells + y * grid->width, grid->width * sizeof *row) != 0)
            show_row(terminal, row, grid->width, y);
    }
    if (grid->has_caret)
        move(grid->caret_y, grid->caret_x);
    else
        curs_set(0);
    refresh();
    curs_set(grid->has_caret);
    grid_free(terminal->shown);
    terminal->shown = grid;
}

gboolean terminal_set_theme(Terminal *terminal, const char *theme, GError **error)
{
    Theme *loaded = theme_load(theme, COLORS, error);

    if (!loaded)
        return FALSE;
    theme_free(terminal->theme);
    terminal->theme = loaded;
    g_clear_pointer(&terminal->shown, grid_free);
    return TRUE;
}

void terminal_set_backdrop(Terminal *terminal, Backdrop backdrop)
{
    terminal->backdrop = backdrop;
    g_clear_pointer(&terminal->shown, grid_free);
}

void terminal_set_mouse(Terminal *terminal, gboolean capture)
{
    terminal->mouse = capture;
    send_text(capture ? MOUSE_ON : MOUSE_OFF);
}

gboolean terminal_has_mouse(const Terminal *terminal)
{
    return terminal->mouse;
}

void terminal_set_title(Terminal *terminal, const char *title)
{
    if (terminal->console || g_strcmp0(title, terminal->title) == 0)
        return;
    g_autofree char *line = text_headline(title, 100);
    g_autofree char *printable = text_printable(line);
    g_autofree char *shown = terminal->utf8 ? g_strdup(printable) : g_str_to_ascii(printable, "C");
    g_autofree char *sequence = g_strconcat("\033]2;", shown, "\a", NULL);

    send_text(sequence);
    text_assign(&terminal->title, title);
}

void terminal_ring(G_GNUC_UNUSED Terminal *terminal)
{
    send_text("\a");
}

void terminal_copy(Terminal *terminal, const char *text)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    g_autofree char *sequence = g_strconcat("\033]52;c;", encoded, "\a", NULL);

    if (!terminal->console)
        send_text(sequence);
}
