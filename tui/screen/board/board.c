#include "tui/screen/board/board.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/board/survey.h"
#include "core/session/try-choice.h"
#include "tui/screen/board/errands.h"
#include "tui/screen/board/listing.h"
#include "tui/screen/board/sheet.h"
#include "tui/screen/commands/help.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/prompt.h"

enum {
    TITLE_CHARACTERS = 50
};

struct Board {
    AppParts *parts;
    BoardHost *host;
    int epoll_fd;
    Errands *errands;
    Sheet *sheet;
    Survey *survey; /* These two only while it shows. */
    BoardRoster *roster;
    gboolean has_read;
    guint unread;
    BoardScroll scroll;
    char *needle;
    /* Where the text that is being typed goes. With no session it is a new task. */
    char *text_root, *text_session;
    char *unsent; /* The last text that could not be delivered, to offer again; or NULL. */
};

static BoardRow *selected(gpointer board)
{
    return board_roster_selected(((Board *)board)->roster);
}

/* Whatever the person does to a session, the selection stays with it from then on. */
static BoardRow *take_selected(Board *board)
{
    board_roster_select_at(board->roster, board_roster_selected_index(board->roster));
    return selected(board);
}

/* The survey */

static void stop_survey(Board *board)
{
    if (board->survey)
        epoll_ctl(board->epoll_fd, EPOLL_CTL_DEL, survey_fd(board->survey), NULL);
    g_clear_pointer(&board->survey, survey_free);
    g_clear_pointer(&board->roster, board_roster_free);
}

static void start_survey(Board *board)
{
    stop_survey(board);
    board->survey = survey_new(board->parts->project, board->parts->settings, board->host->of_all);
    board->roster = board_roster_new();
    board->has_read = FALSE;
    board->scroll = (BoardScroll){ 0 };
    epoll_ctl(board->epoll_fd, EPOLL_CTL_ADD, survey_fd(board->survey),
              &(struct epoll_event){ .events = EPOLLIN });
}

static void take_news(Board *board, const SurveyNews *news)
{
    Ui *ui = board->parts->ui;
    gboolean calls = board_roster_update(board->roster, news->rows);
    const GArray *entries = board_roster_entries(board->roster);

    sheet_on_rows(board->sheet, board->roster, news->rows);
    board->has_read = TRUE;
    board->unread = news->unread;
    board->host->at_work = 0;
    for (const BoardEntry *entry = &g_array_index(entries, BoardEntry, 0);
         entries->len && entry < &g_array_index(entries, BoardEntry, entries->len); entry++)
        board->host->at_work += entry->row->in_turn && !entry->depth;
    if (news->trouble)
        ui_flash(ui, ROLE_WARNING, "%s", news->trouble);
    if (calls && ui->terminal && settings_switch(board->parts->settings, "screen", "bell", TRUE))
        terminal_ring(ui->terminal);
}

gboolean board_on_wake(Board *board)
{
    gboolean has_changed = errands_collect(board->errands);

    for (SurveyNews *news; board->survey && (news = survey_next(board->survey));) {
        take_news(board, news);
        survey_news_free(news);
        has_changed = TRUE;
    }
    return has_changed;
}

int board_fd(const Board *board)
{
    return board->epoll_fd;
}

/* Requests */

static void on_answer(gpointer self, const char *session, const cJSON *request, const cJSON *answer)
{
    Board *board = self;
    gboolean is_message = json_is(request, "type", "message"), ok = json_true(answer, "ok");
    const char *text = json_string(answer, "text", is_message ? "The agent has it." : "");
    const char *error = json_string(answer, "error", "");

    if (is_message && !ok)
        text_assign(&board->unsent, json_string(request, "text", NULL));
    if (json_get(answer, "status"))
        ok = !json_is(answer, "status", "failed");
    /* What has landed goes to the foot of the list, and the next to decide on is at its head. */
    if (ok && json_is(request, "type", "land") && board->roster && selected(board) &&
        g_str_equal(selected(board)->id, session))
        board_roster_unselect(board->roster);
    if (*text || *error)
        ui_flash(board->parts->ui, ok ? ROLE_TEXT : ROLE_FAILED, "%s: %s%s%s%s",
                 session ? session : "The task", is_message && !ok ? "" : text,
                 *error && *text && !is_message ? " " : "", error,
                 json_get(answer, "installs") ? " /install in the session runs that." : "");
}

static void send_take(gpointer self, const BoardRow *row, cJSON *request)
{
    Board *board = self;

    errands_send_take(board->errands, board->host, row->root, row->id, request);
}

static void on_reachable(gpointer self, const char *session)
{
    Board *board = self;

    if (board->survey && g_str_has_suffix(board->host->chosen_key, session))
        departure_set(&board->parts->departure, NEXT_CHOSEN, session);
}

static void open_session(gpointer self, const BoardRow *row)
{
    Board *board = self;
    AppParts *parts = board->parts;

    text_assign(&board->host->chosen_root, row->root);
    text_assign(&board->host->chosen_key, row->key);
    if (g_str_equal(row->id, status_text(parts->status, "ready", "session")))
        boxes_close(parts->ui->boxes);
    else
        errands_ping(board->errands, board->host, row->root, row->id);
}

static void keep_try(gpointer self, const BoardRow *row)
{
    Board *board = self;
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(Project) project = project_find(row->root, &error);
    g_auto(GStrv) rest = project ? try_choice_mark_kept(project, row->id, remarks, &error) : NULL;

    for (char **id = rest; id && *id; id++)
        errands_send_take(board->errands, board->host, row->root, *id, json_typed("drop"));
    if (error)
        ui_flash(board->parts->ui, ROLE_FAILED, "%s", error->message);
    else
        ui_flash(board->parts->ui, ROLE_TEXT, "Kept %s.%s", row->name, remarks->str);
}

/* Keys */

static void on_text(gpointer self, const char *text)
{
    Board *board = self;

    if (text_is_blank(text))
        return;
    cJSON *request = json_typed("message");
    json_set_string(request, "text", text);
    errands_send_take(board->errands, board->host, board->text_root, board->text_session, request);
}

static void ask_for_text(Board *board, const char *title, const char *root, const char *session)
{
    g_autofree char *unsent = g_steal_pointer(&board->unsent);

    text_assign(&board->text_root, root);
    text_assign(&board->text_session, session);
    prompt_open(board->parts->ui, title, unsent, on_text, board);
}

static void new_task(gpointer self)
{
    Board *board = self;
    const Project *own = board->parts->project;
    const BoardRow *row = board->host->of_all ? selected(board) : NULL;
    g_autofree char *title = g_strconcat("A new task in ", row ? row->project : own->name, NULL);

    ask_for_text(board, title, row ? row->root : own->root, NULL);
}

static void write_message(gpointer self)
{
    const BoardRow *row = take_selected(self);
    g_autofree char *task = text_headline(row->task, TITLE_CHARACTERS);
    g_autofree char *title = g_strconcat("A message for: ", task, NULL);

    ask_for_text(self, title, row->root, row->id);
}

static void show_sheet(Board *board, SheetKind kind)
{
    sheet_open(board->sheet, kind, board->roster, take_selected(board));
}

static void look(gpointer self)
{
    show_sheet(self, SHEET_LOOK);
}

static gboolean has_work_to_accept(const BoardRow *row)
{
    return row && !row->is_task && (row->change->files->len || json_get(row->commits, "id"));
}

/* A parent of tries that has nothing of its own stands for the best of them. May return NULL. */
static BoardRow *row_to_accept(Board *board)
{
    BoardRow *row = selected(board);

    if (row && !has_work_to_accept(row))
        row = board_roster_best_try(board->roster, row);
    return has_work_to_accept(row) ? row : NULL;
}

static void ask_to_accept(gpointer self)
{
    Board *board = self;

    board_roster_select(board->roster, row_to_accept(board)->key);
    show_sheet(board, SHEET_ACCEPT);
}

static void ask_to_drop(gpointer self)
{
    show_sheet(self, SHEET_DROP);
}

static void ask_to_keep(gpointer self)
{
    Board *board = self;

    sheet_open(board->sheet, SHEET_KEEP, board->roster,
               board_roster_try_to_keep(board->roster, take_selected(board)));
}

static void open_selected(gpointer self)
{
    open_session(self, take_selected(self));
}

static void check(gpointer self)
{
    send_take(self, take_selected(self), json_typed("verify"));
}

static void go_on(gpointer self)
{
    send_take(self, take_selected(self), json_typed("continue"));
}

static void interrupt(gpointer self)
{
    send_take(self, take_selected(self), json_typed("interrupt"));
}

static void switch_projects(gpointer self)
{
    Board *board = self;
    g_autofree char *key = selected(board) ? g_strdup(selected(board)->key) : NULL;

    board->host->of_all = !board->host->of_all;
    start_survey(board);
    board_roster_select(board->roster, key);
}

static void leave(gpointer self)
{
    boxes_close(((Board *)self)->parts->ui->boxes);
}

static gboolean has_row(gpointer self)
{
    return selected(self) != NULL;
}

static gboolean is_at_gate(gpointer self)
{
    return has_row(self) && selected(self)->gate;
}

static gboolean is_not_at_gate(gpointer self)
{
    return has_row(self) && !selected(self)->gate;
}

static gboolean is_at_work(gpointer self)
{
    return has_row(self) && selected(self)->urgency == URGENCY_WORKING;
}

static gboolean has_files(gpointer self)
{
    return has_row(self) && selected(self)->change->files->len;
}

static gboolean can_accept(gpointer self)
{
    return row_to_accept(self) != NULL;
}

static gboolean can_drop(gpointer self)
{
    return has_row(self) && selected(self)->urgency != URGENCY_DONE;
}

static gboolean can_keep(gpointer self)
{
    return has_row(self) && board_roster_try_to_keep(((Board *)self)->roster, selected(self));
}

static gboolean can_check(gpointer self)
{
    return has_files(self) && !is_at_work(self) && selected(self)->verdict > VERDICT_PASSED;
}

static gboolean can_go_on(gpointer self)
{
    return has_row(self) && selected(self)->can_continue;
}

static gboolean lists_all(gpointer self)
{
    return ((Board *)self)->host->of_all;
}

static gboolean lists_one(gpointer self)
{
    return !lists_all(self);
}

static void show_help(gpointer self);

/* The keys that act at once are capitals, which a sentence typed by mistake seldom has. */
static const Action actions[] = {
    { "answer", "Space", "answer", "Answer its gate or question", look, is_at_gate },
    { "open", "Enter", "open", "Open the workstation on it", open_selected, has_row },
    { "new", "n", "new", "Start a task", new_task, NULL },
    { "accept", "a", "accept", "Accept its change, if that passes on your files", ask_to_accept,
      can_accept },
    { "keep", "D", "drop the rest", "Keep this try, or the best, and drop the others", ask_to_keep,
      can_keep },
    { "message", "m", "message", "Send it a message", write_message, has_row },
    { "drop", "x", "drop", "Stop it, and reject its change", ask_to_drop, can_drop },
    { "look", "Space", "look", "All about it, with its change", look, is_not_at_gate },
    { "check", "V", "check", "Run its checks", check, can_check },
    { "continue", "C", "go on", "Let it go on with unfinished work", go_on, can_go_on },
    { "stop", "S", "stop", "Interrupt it", interrupt, is_at_work },
    { "all", "p", "all projects", "List the sessions of all projects", switch_projects, lists_one },
    { "one", "p", "this project", "List only this project's", switch_projects, lists_all },
    { "help", "? F1", "keys", "This help", show_help, NULL },
    { "back", "q F7", NULL, "Leave the board; the sessions go on", leave, NULL },
    { 0 },
};

static void render_help(gpointer parts, int width, GPtrArray *rows)
{
    help_render_keys(parts, actions, width, rows);
    help_render_keys(parts, sheet_actions, width, rows);
}

static void show_help(gpointer self)
{
    AppParts *parts = ((Board *)self)->parts;

    pager_generate(parts->ui, "Keys", render_help, parts);
}

/* The box */

static void on_closed(gpointer self)
{
    Board *board = self;

    stop_survey(board);
    g_clear_pointer(&board->needle, g_free);
    if (board->parts->board_only)
        departure_set(&board->parts->departure, NEXT_QUIT, NULL);
}

static void add_count(Styled *out, Role role, guint count, const char *of_one, const char *of_many)
{
    if (!count)
        return;
    styled_add(out, ROLE_MUTED, out->text->len ? " · " : NULL);
    styled_addf(out, role, "%u %s", count, count == 1 ? of_one : of_many);
}

static void describe(gpointer self, Styled *left, Styled *right)
{
    const Board *board = self;
    const BoardRoster *roster = board->roster;

    styled_add(left, ROLE_MUTED, board->host->of_all ? "all projects" : "this project");
    add_count(right, ROLE_WAITING,
              board_roster_count(roster, URGENCY_GATE) +
                  board_roster_count(roster, URGENCY_DECISION),
              "needs you", "need you");
    add_count(right, ROLE_RUNNING, board_roster_count(roster, URGENCY_WORKING), "working",
              "working");
    add_count(right, ROLE_MUTED, board_roster_count(roster, URGENCY_LEFT), "left", "left");
    add_count(right, ROLE_MUTED, board_roster_count(roster, URGENCY_DONE), "done", "done");
    add_count(right, ROLE_MUTED, board->has_read ? board->unread : 0, "to read", "to read");
}

static void draw(gpointer self, Canvas *canvas, gboolean focused G_GNUC_UNUSED)
{
    Board *board = self;
    BoardLook how = { board->host->of_all, status_text(board->parts->status, "ready", "session"),
                      board->needle, board->errands };
    g_autoptr(Styled) empty = styled_of(ROLE_MUTED, "There is no session yet.");

    styled_add_hint(empty, ui_key(board->parts->ui, "board.new"), "starts a task");
    if (has_row(board))
        board_listing_draw(board->roster, &how, &board->scroll, canvas);
    else if (board->has_read && !board->unread)
        canvas_put_fitted(canvas, empty, canvas->width);
}

static Extent extent(gpointer self)
{
    const Board *board = self;

    return has_row(self) ? (Extent){ board->scroll.top, board->scroll.total } : (Extent){ 0 };
}

static void move(gpointer self, Move how)
{
    Board *board = self;
    const int page = MAX(board->scroll.height / 2 - 1, 1), all = G_MAXINT / 2;
    const int steps[] = {
        [MOVE_UP] = -1,    [MOVE_DOWN] = 1,     [MOVE_PAGE_UP] = -page, [MOVE_PAGE_DOWN] = page,
        [MOVE_TOP] = -all, [MOVE_BOTTOM] = all, [MOVE_WHEEL_UP] = -1,   [MOVE_WHEEL_DOWN] = 1
    };

    board_roster_select_at(board->roster, board_roster_selected_index(board->roster) + steps[how]);
}

static void click(gpointer self, int x G_GNUC_UNUSED, int y)
{
    Board *board = self;
    int index = board_listing_entry_at(board->roster, &board->scroll, y);

    if (index >= 0)
        board_roster_select_at(board->roster, index);
}

static gboolean find(gpointer self, const char *text, int direction)
{
    Board *board = self;
    const GArray *entries = board_roster_entries(board->roster);
    int count = (int)entries->len, start = board_roster_selected_index(board->roster);

    text_assign(&board->needle, text);
    for (int i = 1; *text && i <= count; i++) {
        int index = (start + i * direction + count) % count;
        const BoardRow *row = g_array_index(entries, BoardEntry, index).row;
        g_autofree char *words =
            g_strjoin("\n", row->task, row->first_task ? row->first_task : "", row->id, row->state,
                      row->detail, row->project, row->branch, NULL);

        if (strcasestr(words, text)) {
            board_roster_select_at(board->roster, index);
            return TRUE;
        }
    }
    return !*text;
}

static int all_rows(gpointer self G_GNUC_UNUSED, int width G_GNUC_UNUSED)
{
    return G_MAXINT / 2;
}

static const BoxOps board_box = {
    .view = { .name = "board",
              .title = "The board",
              .actions = actions,
              .destroy = on_closed,
              .describe = describe,
              .draw = draw,
              .extent = extent,
              .move = move,
              .click = click,
              .find = find },
    .max_width = G_MAXINT,
    .rows = all_rows,
};

Board *board_new(AppParts *parts)
{
    Board *board = g_new0(Board, 1);

    board->parts = parts;
    board->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    board->errands =
        errands_new(board->epoll_fd, &(ErrandsListener){ on_answer, on_reachable, board });
    board->sheet = sheet_new(parts->ui, &(SheetHost){ send_take, open_session, keep_try, board });
    keymap_add(parts->ui->keymap, "board", "The board", actions);
    keymap_add(parts->ui->keymap, "sheet", "A session's sheet on the board", sheet_actions);
    return board;
}

void board_free(Board *board)
{
    errands_free(board->errands);
    sheet_free(board->sheet);
    close(board->epoll_fd);
    g_free(board->text_root);
    g_free(board->text_session);
    g_free(board->unsent);
    g_free(board);
}

void board_set_host(Board *board, BoardHost *host)
{
    board->host = host;
}

gboolean board_has_shown(const Board *board)
{
    return board->host && board->host->has_shown;
}

void board_open(Board *board)
{
    if (!board->host) {
        ui_flash(board->parts->ui, ROLE_WARNING,
                 "The demo has only this session, and so no board.");
        return;
    }
    board->host->has_shown = TRUE;
    start_survey(board);
    board_roster_select(board->roster, board->host->chosen_key);
    boxes_open_take(board->parts->ui->boxes, &board_box, "Board", board);
}
