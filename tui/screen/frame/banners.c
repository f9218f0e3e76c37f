#include "tui/screen/frame/banners.h"

#include "core/base/text.h"
#include "core/policy/trust.h"
#include "core/session/sessions.h"
#include "tui/panes/diff/diff.h"
#include "tui/screen/ask/ask.h"
#include "tui/screen/board/board.h"

enum {
    QUOTE_CHARACTERS = 88,
    LEAST_QUOTE_CHARACTERS = 12,
};

struct Banners {
    AppParts *parts;
    const Ask *ask;
    cJSON *surroundings; /* What banners_look_around() found. */
    int width;           /* Of a row. */
};

Banners *banners_new(AppParts *parts, const Ask *ask)
{
    return g_memdup2(&(Banners){ parts, ask, NULL, 0 }, sizeof(Banners));
}

void banners_free(Banners *banners)
{
    cJSON_Delete(banners->surroundings);
    g_free(banners);
}

static gboolean look(const BackgroundTask *task, G_GNUC_UNUSED GError **error)
{
    /* If the journal cannot be read, the agent is about to say so. */
    cJSON *sessions = sessions_list(task->project, task->settings, NULL);

    if (sessions)
        json_set_take(task->data, "sessions", sessions);
    json_set_take(task->data, "news", sessions_take_news(task->project));
    json_set_bool(task->data, "untrusted", trust_state(task->project) == TRUST_MISSING);
    return TRUE;
}

static void on_looked(gpointer self, const cJSON *data)
{
    ((Banners *)self)->surroundings = cJSON_Duplicate(data, TRUE);
}

void banners_look_around(Banners *banners)
{
    background_start_take(banners->parts->background, look, NULL, on_looked, banners);
}

static gboolean is_fresh(AppParts *parts)
{
    return status_is_ready(parts->status) && parts->status->points->len == 0;
}

/* Ends the line with as much of `quote` as leaves room for `tail` on the same row. */
static void add_quote(const Banners *banners, Styled *line, const char *quote, const Styled *tail)
{
    int room = banners->width - styled_width(line) - styled_width(tail) - 1;
    g_autofree char *cut =
        text_headline(quote, CLAMP(room, LEAST_QUOTE_CHARACTERS, QUOTE_CHARACTERS));

    styled_add(line, ROLE_TEXT, cut);
    styled_add_styled(line, tail);
}

static void add_queue(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    g_auto(GStrv) messages = json_strv(status_latest(parts->status, "queue"), "messages");

    if (!*messages)
        return;
    g_autofree char *joined = g_strjoinv(" | ", messages);
    g_autoptr(Styled) tail = styled_of(ROLE_TEXT, "  ");
    styled_add(line, ROLE_ACCENT, "↳ queued: ");
    styled_add_hint(tail, ui_key(parts->ui, "composer.withdraw"), "takes it back");
    add_quote(banners, line, joined, tail);
}

static void add_commit_failure(const Banners *banners, Styled *line)
{
    if (!banners->parts->dialog.commit_failure)
        return;
    styled_add(line, ROLE_FAILED, "Nothing was committed.");
    styled_add_hint(line, ui_key(banners->parts->ui, "global.send-failure"),
                    "sends git's output to the agent");
}

static void add_install(const Banners *banners, Styled *line)
{
    const cJSON *installs = banners->parts->dialog.installs;

    if (!installs)
        return;
    styled_add(line, ROLE_WAITING, "Your files need ");
    styled_add(line, ROLE_CODE, json_string(installs->child, "command", ""));
    styled_add(line, ROLE_WAITING, installs->child->next ? " and more." : ".");
    styled_add_hint(line, "/install", "offers to run it");
}

static void add_branch(const Banners *banners, Styled *line)
{
    const Status *status = banners->parts->status;
    const char *own = status_text(status, "ready", "session_branch");

    if (!*own)
        return;
    styled_addf(line, ROLE_WAITING, "The agent stays on %s.", own);
    styled_add_hint(line, "/branch",
                    status_number(status, "change", "files")
                        ? "commits its change, or brings it here"
                        : "brings it here");
}

static void add_conflict(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    const char *paths = status_text(parts->status, "change", "conflicts");

    if (*paths && !status_is_busy(parts->status))
        styled_addf(line, ROLE_FAILED,
                    "Conflict with your edits in %s. Ask the agent to settle it.", paths);
}

static void add_comments(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    guint count = diff_unsent_comments(parts->panes);

    if (!count || parts->panes->focus == PANE_DIFF)
        return;
    styled_addf(line, ROLE_WAITING, "%u comment%s not sent.", count, count == 1 ? " is" : "s are");
    styled_add_hint(line, "/send", count == 1 ? "sends it" : "sends them");
}

static void add_countdown(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    int seconds = (int)((status_retry_left_ms(parts->status) + 999) / 1000);

    if (!seconds)
        return;
    styled_addf(line, ROLE_WARNING, "Trying again in %d:%02d.", seconds / 60, seconds % 60);
    if (editor_is_empty(parts->draft))
        styled_add_hint(line, ui_key(parts->ui, "composer.send"), "tries now");
    styled_add_hint(line, ui_key(parts->ui, "global.interrupt"), "stops");
}

static void add_wait_for_others(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    const cJSON *status = status_latest(parts->status, "status");

    if (!json_is(status, "status", "queued") || json_get(status, "until"))
        return;
    g_autoptr(Styled) tail = styled_of(ROLE_TEXT, "  ");
    styled_add_hint(tail, ui_key(parts->ui, "global.interrupt"), "stops");
    add_quote(banners, line, json_string(status, "detail", ""), tail);
}

static void add_guide(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    const char *tip = parts->guide ? parts->guide(parts->status) : NULL;

    if (tip) {
        styled_add(line, ROLE_WAITING, "Tour: ");
        styled_add(line, ROLE_TEXT, tip);
    }
}

static void add_setup(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;

    if (!parts->in_setup)
        return;
    styled_add(line, ROLE_WAITING, "No model is set up.");
    styled_add_hint(line, ui_key(parts->ui, "composer.send"), "chooses one, or starts the demo");
}

static void add_plan(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;

    if (!g_str_equal(status_text(parts->status, "ready", "mode"), "plan") ||
        status_is_busy(parts->status) || is_fresh(parts))
        return;
    styled_add(line, ROLE_WAITING, "The plan waits for you.");
    styled_add_hint(line, "/plan approve", "starts it");
    styled_add_hint(line, "/plan edit", "changes it");
}

static void add_ranking(const Banners *banners, Styled *line)
{
    if (!g_str_equal(status_word(banners->parts->status), "ranked"))
        return;
    styled_add(line, ROLE_WAITING, "The tries are ranked.");
    styled_add_hint(line, "/tries", "shows two side by side, to open one and drop the rest");
}

static void add_trust(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;

    if (!json_true(banners->surroundings, "untrusted") || !is_fresh(parts))
        return;
    styled_add(line, ROLE_WARNING, "This project's own settings are off until you trust them.");
    styled_add_hint(line, "/trust", "shows them");
}

static gboolean has_news(const Banners *banners, const cJSON *session)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, json_get(banners->surroundings, "news"))
        if (json_is(row, "id", json_string(session, "id", "")))
            return TRUE;
    return json_true(session, "open") && !json_get(session, "forked_from") &&
           (json_is(session, "status", "waiting") || json_is(session, "status", "running"));
}

/* Sessions that work with no screen, or that ended so. One that needs a person comes first. */
static void add_news(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    const char *own = status_text(parts->status, "ready", "session");
    const cJSON *session, *first = NULL;
    int count = 0;

    if (!status_is_ready(parts->status) || parts->status->has_spoken ||
        board_has_shown(parts->board))
        return;
    cJSON_ArrayForEach (session, json_get(banners->surroundings, "sessions")) {
        if (json_is(session, "id", own) || !has_news(banners, session))
            continue;
        if (!count++ ||
            (json_is(session, "status", "waiting") && !json_is(first, "status", "waiting")))
            first = session;
    }
    if (!first)
        return;
    const char *status = json_string(first, "status", "");
    g_autoptr(Styled) tail = styled_new();

    if (g_str_equal(status, "waiting"))
        styled_add(line, ROLE_WAITING, "Another session is waiting for you: ");
    else if (g_str_equal(status, "running"))
        styled_add(line, ROLE_RUNNING, "Another session is running: ");
    else
        styled_addf(line, role_for_status(status), "Another session ended as %s: ", status);
    if (count > 1)
        styled_addf(tail, ROLE_MUTED, " (and %d more)", count - 1);
    styled_add(tail, ROLE_TEXT, "  ");
    styled_add_hint(tail, "/resume", "opens it");
    add_quote(banners, line, json_string(first, "goal", ""), tail);
}

static void add_pending_session(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    const char *own = status_text(parts->status, "ready", "session");
    const cJSON *session;

    /* One that began from a handoff has taken over what was pending. */
    if (!is_fresh(parts) || status_number(parts->status, "change", "files"))
        return;
    cJSON_ArrayForEach (session, json_get(banners->surroundings, "sessions")) {
        int files = (int)json_int(session, "pending", 0);

        if ((!files && !json_get(session, "commits")) || json_is(session, "id", own) ||
            json_true(session, "open") || has_news(banners, session))
            continue;
        g_autoptr(Styled) tail = styled_of(ROLE_TEXT, "  ");
        if (!files)
            styled_addf(line, ROLE_WAITING,
                        "An earlier session has %s: ", json_string(session, "commits", ""));
        else
            styled_addf(line, ROLE_WAITING, "An earlier session has %d file%s pending: ", files,
                        files == 1 ? "" : "s");
        styled_add_hint(tail, "/resume", "opens it");
        add_quote(banners, line, json_string(session, "goal", ""), tail);
        return;
    }
}

static void add_proposal(const Banners *banners, Styled *line)
{
    AppParts *parts = banners->parts;
    const char *check = status_text(parts->status, "ready", "proposed_check");

    if (!*check || ask_is_open(banners->ask) ||
        cJSON_GetArraySize(json_get(status_latest(parts->status, "ready"), "checks")))
        return;
    styled_add(line, ROLE_TEXT, "No check is set. Use ");
    styled_add(line, ROLE_CODE, check);
    styled_add(line, ROLE_TEXT, "?");
    styled_add_hint(line, ui_key(parts->ui, "global.check"), "chooses");
    styled_add_hint(line, "/check off", "declines");
}

GPtrArray *banners_make(Banners *banners, int width)
{
    static void (*const makers[])(const Banners *banners, Styled *line) = {
        add_guide,          add_setup,   add_countdown, add_wait_for_others, add_queue,
        add_commit_failure, add_install, add_branch,    add_conflict,        add_comments,
        add_plan,           add_ranking, add_news,      add_trust,           add_pending_session,
        add_proposal,
    };
    GPtrArray *lines = styled_rows_new();

    banners->width = width;
    for (gsize i = 0; i < G_N_ELEMENTS(makers); i++) {
        g_autoptr(Styled) line = styled_new();

        makers[i](banners, line);
        if (line->text->len)
            g_ptr_array_add(lines, g_steal_pointer(&line));
    }
    return lines;
}
