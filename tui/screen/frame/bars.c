#include "tui/screen/frame/bars.h"

#include "core/protocol/figures.h"
#include "tui/panes/proof-summary.h"
#include "tui/screen/ask/ask.h"

enum {
    GAP = 2,
    SPIN_MS = 250,
    /* The ranks of the header's fields down to which the proof stays whole, and stays at all. */
    WHOLE_PROOF_RANK = 3,
    SHORT_PROOF_RANK = 1,
    /* When commands run elsewhere, the workspace always stays, and is whole down to this rank. */
    WHOLE_PLACE_RANK = 2,
};

typedef void (*HeaderField)(AppParts *parts, const Ask *ask, Styled *out);

static void add_project(AppParts *parts, G_GNUC_UNUSED const Ask *ask, Styled *out)
{
    const char *branch = status_text(parts->status, "ready", "branch");
    const char *own = status_text(parts->status, "ready", "session_branch");

    styled_add(out, ROLE_TITLE, parts->project->name);
    if (*branch)
        styled_addf(out, ROLE_MUTED, " · %s", *own ? own : branch);
    if (*own)
        styled_addf(out, ROLE_WAITING, " (you: %s)", branch);
}

static void add_model(AppParts *parts, G_GNUC_UNUSED const Ask *ask, Styled *out)
{
    if (parts->guide)
        styled_add(out, ROLE_WAITING, "demo: scripted model");
    else
        styled_add(out, ROLE_TEXT, status_text(parts->status, "ready", "model"));
}

static void add_workspace(AppParts *parts, G_GNUC_UNUSED const Ask *ask, Styled *out)
{
    styled_add(out, ROLE_MUTED, status_text(parts->status, "ready", "workspace"));
}

static void add_jobs(AppParts *parts, G_GNUC_UNUSED const Ask *ask, Styled *out)
{
    const cJSON *job, *url = NULL;
    int running = 0;

    cJSON_ArrayForEach (job, json_get(status_latest(parts->status, "jobs"), "jobs")) {
        running += json_true(job, "running");
        if (json_true(job, "running") && !url)
            url = cJSON_GetArrayItem(json_get(job, "urls"), 0);
    }
    if (running)
        styled_addf(out, ROLE_ACCENT, "%d job%s%s", running, running == 1 ? "" : "s",
                    url ? " " : "");
    styled_add(out, ROLE_LINK, cJSON_GetStringValue(url));
}

static gboolean is_working(AppParts *parts, const Ask *ask)
{
    return status_is_busy(parts->status) && !ask_is_open(ask);
}

static const char *word(AppParts *parts)
{
    return parts->board_only ? "board" : parts->in_setup ? "no model" : status_word(parts->status);
}

static void add_status(AppParts *parts, const Ask *ask, Styled *out)
{
    static const char *const spinner[] = { "◐", "◓", "◑", "◒" };
    const char *glyph = is_working(parts, ask)
                            ? spinner[parts->ui->now_ms / SPIN_MS % G_N_ELEMENTS(spinner)]
                            : glyph_for_status(word(parts));

    if (!parts->board_only)
        styled_addf(out, role_for_status(word(parts)), "%s %s", glyph,
                    label_for_status(word(parts)));
}

static void add_proof(AppParts *parts, int rank, Styled *out)
{
    const cJSON *proof = json_get(status_latest(parts->status, "change"), "proof");
    gboolean is_pass =
        g_str_equal(word(parts), "verified") || g_str_equal(word(parts), "needs_review");

    if (rank < SHORT_PROOF_RANK || !is_pass || !(proof || status_is_proving(parts->status)))
        return;
    styled_add(out, ROLE_MUTED, " · ");
    if (status_is_proving(parts->status))
        styled_add(out, ROLE_MUTED, "proving…");
    else
        proof_summary_add(out, proof, rank < WHOLE_PROOF_RANK);
}

static void add_step(AppParts *parts, G_GNUC_UNUSED const Ask *ask, Styled *out)
{
    if (parts->status->step)
        styled_addf(out, ROLE_TEXT, "step %" G_GINT64_FORMAT, parts->status->step);
}

static void add_time(AppParts *parts, const Ask *ask, Styled *out)
{
    const Status *status = parts->status;
    gint64 ms =
        is_working(parts, ask) ? parts->ui->now_ms - status->turn_began_ms : status->turn_ms;

    if (ms >= G_TIME_SPAN_MINUTE / 1000)
        styled_add(out, ROLE_MUTED, figure_duration(ms).text);
    else if (ms >= 1000)
        styled_addf(out, ROLE_MUTED, "%ds", (int)(ms / 1000));
}

static void add_cost(AppParts *parts, G_GNUC_UNUSED const Ask *ask, Styled *out)
{
    const cJSON *context = status_latest(parts->status, "context");
    double cost = json_number(context, "cost", -1), limit = json_number(context, "max_cost", 0);

    if (cost >= 0)
        styled_add(out, limit > 0 && cost > 0.8 * limit ? ROLE_WARNING : ROLE_TEXT,
                   figure_cost(cost).text);
    else if (parts->status->step)
        styled_add(out, ROLE_MUTED, "cost unknown");
    if (limit > 0 && out->text->len)
        styled_addf(out, ROLE_MUTED, " of %s", figure_cost(limit).text);
}

/* In the order shown. A narrow screen drops those of the highest rank first. */
static const struct {
    HeaderField add;
    gboolean at_right;
    int rank;
} fields[] = {
    { add_project, FALSE, 4 }, { add_model, FALSE, 2 }, { add_workspace, FALSE, 7 },
    { add_jobs, FALSE, 3 },    { add_status, TRUE, 0 }, { add_step, TRUE, 5 },
    { add_time, TRUE, 6 },     { add_cost, TRUE, 1 },
};

/* "image debian:12" for "image debian:12, no network". What warns, as "unconfined" does, stays. */
static void add_place(AppParts *parts, int rank, Styled *out)
{
    static const char usual[] = ", no network";
    const char *text = status_text(parts->status, "ready", "workspace");
    gboolean is_cut = rank < WHOLE_PLACE_RANK && g_str_has_suffix(text, usual);

    styled_add_bytes(out, ROLE_MUTED, text, strlen(text) - (is_cut ? strlen(usual) : 0));
}

static void add_spaced(Styled *row, const Styled *part)
{
    if (row->text->len && part->text->len)
        styled_add(row, ROLE_TEXT, "  ");
    styled_add_styled(row, part);
}

static void draw_right(Canvas *row, const Styled *right)
{
    canvas_move(row, MAX(row->width - styled_width(right) - 1, 0), 0);
    canvas_put_styled(row, right);
}

void bars_draw_header(AppParts *parts, const Ask *ask, Canvas *screen)
{
    Canvas row = canvas_part(screen, (Rect){ 0, 0, screen->width, 1 });
    gboolean is_elsewhere = json_get(status_latest(parts->status, "ready"), "place") != NULL;

    for (int rank = G_N_ELEMENTS(fields) - 1; rank >= 0; rank--) {
        g_autoptr(Styled) left = styled_of(ROLE_BRAND, " belay "), right = styled_new();

        for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
            g_autoptr(Styled) part = styled_new();

            if (fields[i].add == add_workspace && is_elsewhere)
                add_place(parts, rank, part);
            else if (fields[i].rank <= rank)
                fields[i].add(parts, ask, part);
            if (fields[i].add == add_status)
                add_proof(parts, rank, part);
            add_spaced(fields[i].at_right ? right : left, part);
        }
        if (rank == 0 || styled_width(left) + GAP + styled_width(right) < row.width) {
            canvas_put_fitted(&row, left, MAX(row.width - styled_width(right) - GAP - 1, 0));
            draw_right(&row, right);
            break;
        }
    }
    canvas_tint(&row, (Rect){ 0, 0, row.width, 1 }, ROLE_BAR);
}

char *bars_window_title(AppParts *parts, const Ask *ask)
{
    return g_strdup_printf("%s · %s · belay",
                           ask_is_open(ask) ? "(!) needs you" : label_for_status(word(parts)),
                           parts->project->name);
}

/* Whether the key, pressed now, would run this action and no other. */
static gboolean is_live(AppParts *parts, const KeyScope *scopes, guint count, const Action *action,
                        const char *key)
{
    for (guint i = 0; i < count; i++) {
        const Action *found = keymap_find(parts->ui->keymap, &scopes[i], key);

        if (found)
            return found == action;
    }
    return FALSE;
}

static void add_hints(AppParts *parts, const GArray *active, Styled *row, gboolean essential,
                      int width)
{
    static const char *const essentials[] = { "interrupt", "help", "leave", "close", NULL };
    const KeyScope *scopes = &g_array_index(active, KeyScope, 0);
    guint count = active->len;

    for (const KeyScope *scope = scopes; scope < scopes + count; scope++) {
        for (const Action *action = scope->actions; action && action->name; action++) {
            const char *key = keymap_keys(parts->ui->keymap, action)[0];
            g_autoptr(Styled) hint = styled_new();

            if (!key || !action->hint || scope->actions == ask_actions ||
                g_strv_contains(essentials, action->name) != essential ||
                !is_live(parts, scopes, count, action, key))
                continue;
            styled_add_hint(hint, key, action->hint);
            if (styled_width(row) + GAP + styled_width(hint) > width)
                return;
            add_spaced(row, hint);
        }
    }
}

static void add_waiting(AppParts *parts, const Ask *ask, Styled *out)
{
    g_autofree char *pending = status_pending(parts->status);

    if (ask_is_open(ask) && (parts->ui->boxes->len || parts->panes->focus != FOCUS_COMPOSER)) {
        styled_add(out, ROLE_WAITING, "the agent waits for you");
    } else if (pending && parts->panes->focus != PANE_DIFF && !parts->ui->boxes->len) {
        styled_addf(out, ROLE_WAITING, "%s: ", pending);
        styled_add(out, ROLE_KEY, ui_key(parts->ui, "global.diff"));
    }
}

void bars_draw_footer(AppParts *parts, const Ask *ask, const GArray *scopes, Canvas *screen)
{
    Canvas row = canvas_part(screen, (Rect){ 0, screen->height - 1, screen->width, 1 });
    g_autoptr(Styled) hints = styled_new(), always = styled_new(), waiting = styled_new();

    add_waiting(parts, ask, waiting);
    int room = row.width - 2 - (waiting->text->len ? styled_width(waiting) + GAP : 0);
    add_hints(parts, scopes, always, TRUE, room);
    add_hints(parts, scopes, hints, FALSE, room - styled_width(always) - GAP);
    /* F1 leads the function keys in the composer; elsewhere the pane's own keys lead. */
    gboolean own_first = parts->panes->focus != FOCUS_COMPOSER || parts->ui->boxes->len;
    add_spaced(own_first ? hints : always, own_first ? always : hints);
    canvas_move(&row, 1, 0);
    canvas_put_styled(&row, own_first ? hints : always);
    draw_right(&row, waiting);
    canvas_tint(&row, (Rect){ 0, 0, row.width, 1 }, ROLE_BAR);
}
