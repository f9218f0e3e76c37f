/* Plays each script in this folder against the panes, and compares what they draw and request with
 * the reviewed lines in the script. README.md describes the scripts. */
#include <locale.h>

#include "core/base/text.h"
#include "tests/support/scratch.h"
#include "tui/screen/app/app.h"

#define OUTPUT_MARK '|'
#define TYPING_GAP_MS 150
#define SLOW_GAP_MS 1900

typedef struct {
    App *app;
    const Host *host;
    GString *transcript;
    GQueue unanswered; /* The numbers of requests. */
    gsize requests;
    gint64 now_ms;
    Change *change; /* For the next event. */
} Stage;

static cJSON *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    cJSON *json = json_parse(text, -1, &error);

    g_assert_no_error(error);
    return json;
}

static void send_take(Stage *stage, cJSON *json)
{
    Event *event = g_new(Event, 1);

    if (stage->change)
        change_finish(stage->change);
    *event = (Event){ json, g_steal_pointer(&stage->change) };
    if (!event->change && json_is(json, "type", "change"))
        event->change = change_new();
    app_on_event(stage->app, event);
    event_free(event);
}

static void run_event(Stage *stage, const char *argument)
{
    send_take(stage, parse(argument));
}

static void run_done(Stage *stage, const char *argument)
{
    cJSON *done = parse(argument);

    g_assert_cmpuint(stage->unanswered.length, >, 0);
    json_set_string(done, "type", "done");
    json_set_number(done, "request", GPOINTER_TO_SIZE(g_queue_pop_head(&stage->unanswered)));
    send_take(stage, done);
}

/* A NUL is written as ␀, since JSON text here can hold none. */
static GBytes *content_of(const cJSON *file, const char *side)
{
    const char *text = json_string(file, side, NULL);

    if (!text)
        return NULL;
    GString *content = g_string_new(text);
    char *nul = strstr(content->str, "␀");
    if (nul)
        *nul = '\0';
    return g_string_free_to_bytes(content);
}

static void run_file(Stage *stage, const char *argument)
{
    g_autoptr(cJSON) json = parse(argument);
    g_autoptr(GBytes) before = content_of(json, "before");
    g_autoptr(GBytes) after = content_of(json, "after");
    guint plain = 0100644, mode = json_true(json, "executable") ? 0100755 : plain;

    stage->change = stage->change ? stage->change : change_new();
    if (json_get(json, "ignored")) {
        change_add_ignored(stage->change, json_string(json, "path", ""),
                           json_int(json, "ignored", 0));
        return;
    }
    ChangeFile *file = change_add(stage->change, json_string(json, "path", ""), before,
                                  before ? plain : 0, after, after ? mode : 0);
    file->conflict = json_true(json, "conflict");
    file->touches_tests = json_true(json, "tests");
    file->reverts_user = json_true(json, "reverts");
    for (guint i = 0; i < file->hunks->len; i++) {
        ChangeHunk *hunk = file->hunks->pdata[i];

        hunk->reverts_user = file->reverts_user;
        hunk->touches_tests = file->touches_tests;
    }
}

static void run_press(Stage *stage, const char *argument)
{
    g_auto(GStrv) keys = g_strsplit(argument, " ", -1);

    for (char **key = keys; *key; key++)
        app_press(stage->app, *key);
}

static void run_type(Stage *stage, const char *argument)
{
    app_on_input(stage->app, &(Input){ .kind = INPUT_PASTE, .text = argument });
}

static void pass_time(Stage *stage, gint64 ms)
{
    stage->now_ms += ms;
    app_set_time(stage->app, stage->now_ms);
}

static void run_wait(Stage *stage, const char *argument)
{
    pass_time(stage, strtol(argument, NULL, 10));
}

static void type_keys(Stage *stage, const char *argument, gint64 gap_ms)
{
    for (const char *at = argument; *at; at = g_utf8_next_char(at)) {
        g_autofree char *key = g_utf8_substring(at, 0, 1);

        pass_time(stage, gap_ms);
        app_on_input(stage->app, &(Input){ .kind = INPUT_KEY, .text = *at == ' ' ? "Space" : key });
    }
}

static void run_key(Stage *stage, const char *argument)
{
    app_on_input(stage->app, &(Input){ .kind = INPUT_KEY, .text = argument });
}

/* Each is typed into Diff at two speeds, and must reach the composer whole. */
static void run_sentences(Stage *stage, const char *argument)
{
    g_auto(GStrv) sentences = g_strsplit(argument, "|", -1);

    for (guint i = 0; sentences[i / 2]; i++) {
        g_autoptr(Grid) grid = grid_new(80, 24);
        g_autofree char *expected = g_strconcat("> ", sentences[i / 2], " ", NULL);

        run_key(stage, "F4");
        type_keys(stage, sentences[i / 2], i % 2 ? SLOW_GAP_MS : TYPING_GAP_MS);
        for (int tries = 0; tries < 2 && stage->host->panes->focus != FOCUS_COMPOSER; tries++)
            run_key(stage, "Enter");
        pass_time(stage, 60000);
        app_draw(stage->app, grid);
        g_autofree char *screen = grid_to_text(grid);
        if (!strstr(screen, expected))
            g_test_fail_printf("\"%s\" is not in the composer:\n%s", sentences[i / 2], screen);
        run_key(stage, "Ctrl+U");
    }
}

static void run_keys(Stage *stage, const char *argument)
{
    type_keys(stage, argument, TYPING_GAP_MS);
}

static void run_slowly(Stage *stage, const char *argument)
{
    type_keys(stage, argument, SLOW_GAP_MS);
}

static char ground_letter(const Cell *cell)
{
    static const char letters[ROLE_COUNT] = { [ROLE_SELECTED] = '>',
                                              [ROLE_MATCH] = '?',
                                              [ROLE_ADDED_WORD] = '+',
                                              [ROLE_REMOVED_WORD] = '-' };

    return letters[cell->ground] ? letters[cell->ground] : ' ';
}

static char syntax_letter(const Cell *cell)
{
    return cell->role >= ROLE_KEYWORD && cell->role <= ROLE_CONSTANT
               ? "ksn#ftc"[cell->role - ROLE_KEYWORD]
               : ' ';
}

static void print_grid(Stage *stage, const Grid *grid, char (*letter)(const Cell *cell))
{
    g_autofree char *text = grid_to_text(grid);
    g_auto(GStrv) rows = g_strsplit(g_strchomp(text), "\n", -1);

    for (int y = 0; rows[y]; y++) {
        g_autofree char *marks = g_malloc0(grid->width + 1);

        for (int x = 0; letter && x < grid->width; x++)
            marks[x] = letter(&grid->cells[y * grid->width + x]);
        g_string_append_printf(stage->transcript, "%c%s\n", OUTPUT_MARK, rows[y]);
        if (*g_strchomp(marks))
            g_string_append_printf(stage->transcript, "%c%s\n", OUTPUT_MARK, marks);
    }
}

static PaneId pane_named(const Panes *panes, const char *name)
{
    for (PaneId id = 0; id < PANE_COUNT; id++)
        if (g_str_equal(panes->ops[id]->view.name, name))
            return id;
    g_error("There is no pane \"%s\"", name);
}

static void run_draw(Stage *stage, const char *argument)
{
    g_auto(GStrv) words = g_strsplit(argument, " ", -1);
    const Panes *panes = stage->host->panes;
    PaneId id = pane_named(panes, words[0]);
    const ViewOps *ops = &panes->ops[id]->view;
    gpointer self = panes_state(panes, id);
    g_autoptr(Grid) grid =
        grid_new((int)strtol(words[1], NULL, 10), (int)strtol(words[2], NULL, 10));
    Canvas canvas = canvas_of(grid);
    const char *option = words[3] ? words[3] : "";
    g_autoptr(Styled) left = styled_new();
    g_autoptr(Styled) right = styled_new();

    if (g_str_equal(option, "strip"))
        panes->ops[id]->draw_strip(self, &canvas);
    else
        ops->draw(self, &canvas, !g_str_equal(option, "unfocused"));
    if (ops->describe)
        ops->describe(self, left, right);
    if (left->text->len + right->text->len > 0)
        g_string_append_printf(stage->transcript, "%c[%s] [%s]\n", OUTPUT_MARK, left->text->str,
                               right->text->str);
    print_grid(stage, grid,
               g_str_equal(option, "grounds")
                   ? ground_letter
                   : (g_str_equal(option, "syntax") ? syntax_letter : NULL));
}

static void run_screen(Stage *stage, const char *argument)
{
    char *height;
    int width = (int)strtol(argument, &height, 10);
    g_autoptr(Grid) grid = grid_new(width, (int)strtol(height, NULL, 10));

    app_draw(stage->app, grid);
    print_grid(stage, grid, NULL);
}

static void run_focus(Stage *stage, const char *argument)
{
    panes_focus(stage->host->panes, pane_named(stage->host->panes, argument));
}

static void print_requests(Stage *stage)
{
    for (cJSON *request; (request = requests_next(stage->host->requests)); cJSON_Delete(request)) {
        g_autofree char *text = json_print(request);

        requests_sent(stage->host->requests, (gint64)++stage->requests);
        g_queue_push_tail(&stage->unanswered, GSIZE_TO_POINTER(stage->requests));
        g_string_append_printf(stage->transcript, "%crequest %s\n", OUTPUT_MARK, text);
    }
}

static void run_line(Stage *stage, const char *line)
{
    static const struct {
        const char *word;
        void (*run)(Stage *stage, const char *argument);
    } commands[] = {
        { "event ", run_event },         { "done ", run_done },     { "file ", run_file },
        { "press ", run_press },         { "type ", run_type },     { "draw ", run_draw },
        { "focus ", run_focus },         { "keys ", run_keys },     { "wait ", run_wait },
        { "screen ", run_screen },       { "slowly ", run_slowly }, { "key ", run_key },
        { "sentences ", run_sentences },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_has_prefix(line, commands[i].word)) {
            commands[i].run(stage, line + strlen(commands[i].word));
            print_requests(stage);
            return;
        }
    }
    g_assert_true(*line == '#' || *line == '\0');
}

/* Whatever a script leaves must survive any size, and any move at that size. */
static void shake(const Panes *panes)
{
    static const int sizes[][2] = { { 1, 1 }, { 3, 2 }, { 9, 40 }, { 20, 5 }, { 250, 70 } };

    for (gsize i = 0; i < G_N_ELEMENTS(sizes) * PANE_COUNT; i++) {
        const Window *pane = &panes->windows[i % PANE_COUNT];
        const int *size = sizes[i / PANE_COUNT];

        for (Move move = MOVE_UP; move <= MOVE_WHEEL_DOWN; move++) {
            g_autoptr(Grid) grid = grid_new(size[0], size[1]);
            Canvas canvas = canvas_of(grid);

            pane->ops->draw(pane->self, &canvas, TRUE);
            pane->ops->move(pane->self, move);
            pane->ops->click(pane->self, size[0] / 2, (int)move % size[1]);
        }
    }
}

static void play(Stage *stage, const char *script)
{
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    g_autoptr(GString) command = g_string_new(NULL);

    for (char **line = lines; line[0] && line[1]; line++) {
        if (**line == OUTPUT_MARK)
            continue;
        g_string_append_printf(stage->transcript, "%s\n", *line);
        g_string_append(command, *line + (**line == '\t'));
        if (*line[1] != '\t') {
            run_line(stage, command->str);
            g_string_truncate(command, 0);
        }
    }
}

static void assert_same_lines(const char *actual, const char *expected)
{
    g_auto(GStrv) drawn = g_strsplit(actual, "\n", -1);
    g_auto(GStrv) reviewed = g_strsplit(expected, "\n", -1);

    for (guint i = 0; drawn[i] || reviewed[i]; i++) {
        if (g_strcmp0(drawn[i], reviewed[i]) != 0) {
            g_test_fail_printf("Line %u is \"%s\", not \"%s\"", i + 1, drawn[i], reviewed[i]);
            return;
        }
    }
}

static void test_script(gconstpointer path)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Project) project = project_find(scratch->project, NULL);
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(App) app = app_new(project, settings, NULL);
    g_autoptr(GString) transcript = g_string_new(NULL);
    g_autofree char *script = text_load(path, NULL);
    Stage stage = { .app = app, .host = app_host(app), .transcript = transcript };

    play(&stage, script);
    shake(stage.host->panes);
    g_queue_clear(&stage.unanswered);
    if (g_getenv("BELAY_UPDATE_SCREENS"))
        g_assert_true(g_file_set_contents(path, transcript->str, -1, NULL));
    else
        assert_same_lines(transcript->str, script);
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_assert_nonnull(setlocale(LC_ALL, "C.UTF-8"));
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GDir) folder = g_dir_open(SCRIPTS_DIR, 0, NULL);

    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *test = g_strconcat("/screens/", name, NULL);

        if (g_str_has_suffix(name, ".txt"))
            g_test_add_data_func_full(test, g_build_filename(SCRIPTS_DIR, name, NULL), test_script,
                                      g_free);
    }
    return g_test_run();
}
