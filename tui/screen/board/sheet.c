#include "tui/screen/board/sheet.h"

#include "core/base/text.h"
#include "tui/screen/ask/ask-text.h"
#include "tui/screen/board/sheet-text.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/prompt.h"

enum {
    /* A letter that follows another sooner may be part of a sentence typed into the wrong place. */
    CALM_MS = 350
};

struct Sheet {
    Ui *ui;
    SheetHost host;
    BoxOps ops;
    SheetKind kind;
    BoardRow *row;
    Styled *sharing;
    gboolean follows, is_outdated;
};

static int count_rows(gpointer pager, int width)
{
    Sheet *sheet = pager_subject(pager);

    if (sheet->is_outdated)
        pager_outdate(pager);
    sheet->is_outdated = FALSE;
    return pager_box.rows(pager, width);
}

Sheet *sheet_new(Ui *ui, const SheetHost *host)
{
    Sheet *sheet = g_new(Sheet, 1);

    *sheet = (Sheet){ .ui = ui, .host = *host, .ops = pager_box };
    sheet->ops.view.name = "sheet";
    sheet->ops.view.actions = sheet_actions;
    sheet->ops.rows = count_rows;
    return sheet;
}

static void forget_row(Sheet *sheet)
{
    g_clear_pointer(&sheet->row, board_row_unref);
    g_clear_pointer(&sheet->sharing, styled_free);
}

static void set_row(Sheet *sheet, BoardRoster *roster, BoardRow *row)
{
    forget_row(sheet);
    sheet->row = board_row_ref(row);
    sheet->sharing = sheet_describe_sharing(roster, row);
    sheet->is_outdated = TRUE;
}

void sheet_on_rows(Sheet *sheet, BoardRoster *roster, const GPtrArray *rows)
{
    for (guint i = rows->len; sheet->follows && i-- > 0;) {
        BoardRow *row = rows->pdata[i];

        if (!g_str_equal(row->key, sheet->row->key))
            continue;
        if (row->urgency != URGENCY_GONE)
            set_row(sheet, roster, row);
        return;
    }
}

void sheet_free(Sheet *sheet)
{
    forget_row(sheet);
    g_free(sheet);
}

/* A landing would only run the checks and refuse. The workstation shows what there is to sign. */
static gboolean needs_review(const BoardRow *row)
{
    return row->change->files->len && row->verdict == VERDICT_NEEDS_REVIEW;
}

static const char *opening_of(const Sheet *sheet)
{
    const BoardRow *row = sheet->row;

    if (sheet->follows && row->gate)
        return "It now waits for you. To answer, close this sheet and open it again.";
    if (sheet->kind == SHEET_LOOK)
        return NULL;
    if (sheet->kind == SHEET_KEEP)
        return "This keeps the try below and drops the others, but for one that you have sent a "
               "message since. `belay undo --review --session ID` brings a dropped change back.";
    if (!row->change->files->len)
        return "This takes the agent's commits into your repository.";
    if (needs_review(row))
        return "This change needs your review, so the board does not apply it. Open the session, "
               "and accept it in Diff.";
    if (g_str_equal(row->state, "conflict"))
        return "This change is in conflict with your files, so nothing will be applied. It goes "
               "back to its agent, unless that failed or was stopped: then send it a message.";
    if (row->in_turn)
        return row->verdict == VERDICT_NONE
                   ? "Its agent is still working. This applies the change so far. No check is set."
                   : "Its agent is still working. This applies the change so far, if its checks "
                     "pass on your files as they would then be.";
    return row->verdict == VERDICT_NONE
               ? "This applies the whole change to your files. No check is set."
               : "This applies the whole change, if its checks pass on your files as they would "
                 "then be. If they fail, nothing is applied.";
}

/* It names the session, since `belay undo` alone acts on the latest, which may be another. */
static char *describe_drop(const BoardRow *row)
{
    return g_strdup_printf("This stops the session and rejects all that it has pending. Your files "
                           "stay as they are. `belay undo --review --session %s` brings the change "
                           "back, and then any commits.",
                           row->id);
}

static void render(gpointer self, int width, GPtrArray *rows)
{
    const Sheet *sheet = self;
    g_autofree char *opening =
        sheet->kind == SHEET_DROP ? describe_drop(sheet->row) : g_strdup(opening_of(sheet));

    sheet_render(sheet->ui, sheet->row, opening, sheet->sharing, width, rows);
}

void sheet_open(Sheet *sheet, SheetKind kind, BoardRoster *roster, BoardRow *row)
{
    static const char *const titles[] = {
        [SHEET_LOOK] = "Session",
        [SHEET_ACCEPT] = "Accept it?",
        [SHEET_DROP] = "Drop it?",
    };
    g_autoptr(Styled) title = styled_new(), asker = styled_new();

    sheet->kind = kind;
    sheet->follows = kind == SHEET_LOOK && !row->gate;
    set_row(sheet, roster, row);
    if (kind == SHEET_LOOK && row->gate)
        ask_describe(row->gate, title, asker);
    else if (kind == SHEET_KEEP)
        styled_addf(title, ROLE_TEXT, "Keep %s, and drop the others?", row->name);
    else if (kind == SHEET_ACCEPT && needs_review(row))
        styled_add(title, ROLE_TEXT, "Review it first");
    else
        styled_add(title, ROLE_TEXT, titles[kind]);
    styled_add_styled(title, asker);
    pager_generate_as(sheet->ui, &sheet->ops, g_strstrip(title->text->str), render, sheet);
}

/* An action is given the box's pager. */

static const cJSON *gate_of(gpointer pager)
{
    const Sheet *sheet = pager_subject(pager);

    return sheet->kind == SHEET_LOOK && !sheet->follows ? sheet->row->gate : NULL;
}

static gboolean at_gate(gpointer pager)
{
    return json_is(gate_of(pager), "type", "approval");
}

static gboolean at_question(gpointer pager)
{
    return json_is(gate_of(pager), "type", "question");
}

static gboolean has_rule(gpointer pager)
{
    return json_get(gate_of(pager), "rule") != NULL;
}

static gboolean has_registries(gpointer pager)
{
    return json_get(gate_of(pager), "registries") != NULL;
}

static gboolean has_run(gpointer pager)
{
    return json_true(gate_of(pager), "after");
}

static gboolean has_not_run(gpointer pager)
{
    return at_gate(pager) && !has_run(pager);
}

static gboolean offers_commits(gpointer pager)
{
    return json_true(gate_of(pager), "host") &&
           json_get(((Sheet *)pager_subject(pager))->row->commits, "id");
}

static gboolean asks_to_accept(gpointer pager)
{
    const Sheet *sheet = pager_subject(pager);

    return sheet->kind == SHEET_ACCEPT && !needs_review(sheet->row);
}

static gboolean asks_to_drop(gpointer pager)
{
    return ((Sheet *)pager_subject(pager))->kind == SHEET_DROP;
}

static gboolean asks_to_keep(gpointer pager)
{
    return ((Sheet *)pager_subject(pager))->kind == SHEET_KEEP;
}

static void close_sheet(gpointer pager)
{
    boxes_close(((Sheet *)pager_subject(pager))->ui->boxes);
}

static void close_and_send_take(Sheet *sheet, cJSON *request)
{
    boxes_close(sheet->ui->boxes);
    sheet->host.send_take(sheet->host.self, sheet->row, request);
}

static gboolean key_decides(const Sheet *sheet)
{
    if (sheet->ui->now_ms - sheet->ui->last_key_ms >= CALM_MS)
        return TRUE;
    ui_flash(sheet->ui, ROLE_WARNING,
             "That key came right after another, as in a sentence. Press it again.");
    return FALSE;
}

static void decide_take(gpointer pager, cJSON *request)
{
    Sheet *sheet = pager_subject(pager);

    if (key_decides(sheet))
        close_and_send_take(sheet, request);
    else
        cJSON_Delete(request);
}

static cJSON *answer_new(const Sheet *sheet, const char *decision, const char *text)
{
    cJSON *request = json_typed("answer");

    json_set_copy(request, "gate", json_get(sheet->row->gate, "seq"));
    json_set_string(request, "decision", decision);
    json_set_string(request, "text", text);
    return request;
}

static void say_yes(gpointer pager)
{
    decide_take(pager, answer_new(pager_subject(pager), "yes", NULL));
}

static void say_always(gpointer pager)
{
    decide_take(pager, answer_new(pager_subject(pager), "always", NULL));
}

static void say_registries(gpointer pager)
{
    decide_take(pager, answer_new(pager_subject(pager), "registries", NULL));
}

static void say_no(gpointer pager)
{
    decide_take(pager, answer_new(pager_subject(pager), "no", NULL));
}

static void refuse_with(gpointer sheet, const char *comment)
{
    close_and_send_take(sheet, answer_new(sheet, "no", *comment ? comment : NULL));
}

static void say_why_not(gpointer pager)
{
    Sheet *sheet = pager_subject(pager);

    prompt_open(sheet->ui, "Refuse, and tell the agent why", NULL, refuse_with, sheet);
}

static void answer_with(gpointer self, const char *text)
{
    Sheet *sheet = self;

    if (!text_is_blank(text))
        close_and_send_take(sheet,
                            answer_new(sheet, "yes", ask_meant_answer(sheet->row->gate, text)));
}

static void reply(gpointer pager)
{
    Sheet *sheet = pager_subject(pager);

    prompt_open(sheet->ui,
                cJSON_GetArraySize(json_get(sheet->row->gate, "choices")) &&
                        !json_true(sheet->row->gate, "literal")
                    ? "Your answer, or the number of a choice"
                    : "Your answer",
                NULL, answer_with, sheet);
}

static void take_commits(gpointer pager)
{
    cJSON *request = json_typed("take_commits");

    json_set_copy(request, "commits",
                  json_get(((Sheet *)pager_subject(pager))->row->commits, "id"));
    decide_take(pager, request);
}

static void accept_change(gpointer pager)
{
    const Change *change = ((Sheet *)pager_subject(pager))->row->change;

    if (!change->files->len) {
        take_commits(pager);
        return;
    }
    cJSON *request = json_typed("land");
    json_set_take(request, "edits", footprint_edit_ids(change));
    json_set_bool(request, "again", FALSE);
    json_set_bool(request, "here", FALSE);
    json_set_bool(request, "detached", TRUE);
    decide_take(pager, request);
}

static void drop(gpointer pager)
{
    decide_take(pager, json_typed("drop"));
}

static void keep_try(gpointer pager)
{
    Sheet *sheet = pager_subject(pager);

    if (!key_decides(sheet))
        return;
    boxes_close(sheet->ui->boxes);
    sheet->host.keep_try(sheet->host.self, sheet->row);
}

static void open_session(gpointer pager)
{
    Sheet *sheet = pager_subject(pager);

    boxes_close(sheet->ui->boxes);
    sheet->host.open_session(sheet->host.self, sheet->row);
}

static gboolean asks(gpointer pager)
{
    return ((Sheet *)pager_subject(pager))->kind != SHEET_LOOK;
}

const Action sheet_actions[] = {
    { "accept", "y", "accept", "Accept the change", accept_change, asks_to_accept },
    { "drop", "y", "drop", "Drop the session", drop, asks_to_drop },
    { "drop-rest", "y", "drop them", "Drop the other tries", keep_try, asks_to_keep },
    { "reply", "y a", "answer", "Answer the agent's question", reply, at_question },
    { "take-commits", "t", "take commits", "Take the commits before a command on the host",
      take_commits, offers_commits },
    { "yes", "y", "once", "Approve once", say_yes, has_not_run },
    { "keep", "y", "keep", "Keep what a command has deleted", say_yes, has_run },
    { "always", "a", "always", "Approve, and add the rule that it shows", say_always, has_rule },
    { "registries", "g", "registries", "Allow only the project's registries", say_registries,
      has_registries },
    { "no", "n", "no", "Refuse", say_no, has_not_run },
    { "undo", "n", "undo", "Undo what a command has deleted", say_no, has_run },
    { "comment", "c", "no, and say why", "Refuse with a comment", say_why_not, at_gate },
    { "cancel", "n", "no", "Do nothing", close_sheet, asks },
    { "open", "Enter r m", "open", "Open the session, to review or commit", open_session, NULL },
    { "leave", "q", NULL, "Back to the board", close_sheet, NULL },
    { 0 },
};
