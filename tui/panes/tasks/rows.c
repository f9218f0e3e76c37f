#include "tui/panes/tasks/rows.h"

#include "core/base/text.h"
#include "core/protocol/figures.h"
#include "tui/panes/output.h"

#define EVIDENCE_ROWS 12

static const char *status_of(const cJSON *task)
{
    return json_string(task, "status", "todo");
}

static void add_status(Styled *styled, const cJSON *task)
{
    const char *status = status_of(task);

    styled_add(styled, role_for_status(status),
               g_str_equal(status, "blocked") ? "needs you" : status);
}

static void add_owner(Styled *styled, const cJSON *task, const char *before, const char *after)
{
    const char *owner = json_string(task, "owner", "");

    if (json_get(task, "session") && json_is(task, "status", "doing"))
        owner = json_string(task, "session", "");
    if (*owner)
        styled_addf(styled, ROLE_WORKER, "%s%s%s", before, owner, after);
}

static void add_field(Layout *layout, const Styled *margin, const char *name, Role role,
                      const char *value)
{
    g_autoptr(Styled) text = styled_new();
    g_autoptr(Styled) rest = styled_new();

    if (text_is_blank(value))
        return;
    styled_addf(text, ROLE_MUTED, "%s: ", name);
    styled_add(text, role, value);
    styled_add_styled(rest, margin);
    styled_add(rest, ROLE_TEXT, "  ");
    styled_wrap(text, layout->width, margin, rest, layout->rows);
}

static void add_list(Layout *layout, const Styled *margin, const char *name, const cJSON *array)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const cJSON *item;

    cJSON_ArrayForEach (item, array) {
        g_autofree char *number = json_print(item);

        g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                               cJSON_IsString(item) ? item->valuestring : number);
    }
    add_field(layout, margin, name, ROLE_TEXT, list->str);
}

static void add_evidence(Layout *layout, const Styled *margin, const cJSON *evidence)
{
    const char *status = json_true(evidence, "ok") ? "passed" : "failed";
    g_autoptr(GString) text = g_string_new(status);
    g_autoptr(Styled) bar = styled_new();

    if (!evidence) {
        add_field(layout, margin, "evidence", ROLE_TEXT, "none yet");
        return;
    }
    if (json_int(evidence, "exit_code", 0) != 0)
        g_string_append_printf(text, " with exit %.0f", json_number(evidence, "exit_code", 0));
    g_string_append_printf(
        text, " at step %.0f in %s, on revision %.10s", json_number(evidence, "step", 0),
        figure_duration(json_int(evidence, "ms", 0)).text, json_string(evidence, "revision", "?"));
    if (json_true(evidence, "original_tests"))
        g_string_append(text, ", with your own tests");
    add_field(layout, margin, "evidence", role_for_status(status), text->str);
    styled_add_styled(bar, margin);
    styled_add(bar, ROLE_BORDER, "  ▏");
    (json_true(evidence, "ok") ? output_lay_out_tail : output_lay_out_failure)(
        json_string(evidence, "output", ""), EVIDENCE_ROWS, bar, layout);
}

static void add_details(Layout *layout, const Styled *margin, const cJSON *task,
                        const cJSON *evidence)
{
    const char *check = json_string(task, "check", "");

    add_field(layout, margin, "id", ROLE_TEXT, json_string(task, "id", ""));
    add_field(layout, margin, "session", ROLE_WORKER, json_string(task, "session", ""));
    add_field(layout, margin, "stopped", ROLE_WARNING, json_string(task, "why", ""));
    add_list(layout, margin, "after", json_get(task, "depends_on"));
    add_list(layout, margin, "inputs", json_get(task, "inputs"));
    add_list(layout, margin, "outputs", json_get(task, "outputs"));
    add_list(layout, margin, "missing", json_get(task, "missing"));
    add_list(layout, margin, "the model took back", json_get(task, "replaced"));
    add_list(layout, margin, "steps", json_get(task, "steps"));
    if (!*check) {
        add_field(layout, margin, "check", ROLE_TEXT, "none, so done is only the model's word");
        return;
    }
    add_field(layout, margin,
              json_is(evidence, "by", "user") ? "your check" : "the model's own check", ROLE_CODE,
              check);
    add_evidence(layout, margin, evidence);
}

static void add_standing(Styled *styled, const cJSON *task)
{
    double passed = json_number(task, "passed_step", 0), tries = json_number(task, "tries", 0);

    add_status(styled, task);
    if (passed > 0)
        styled_addf(styled, ROLE_MUTED, " %s step %.0f",
                    json_is(task, "status", "verified") ? "at" : "· passed at", passed);
    add_owner(styled, task, " · ", "");
    if (tries > 0)
        styled_addf(styled, ROLE_MUTED, " · %.0f failed %s", tries, tries == 1 ? "try" : "tries");
    if (json_get(task, "missing"))
        styled_add(styled, ROLE_WARNING, " · output missing");
    if (json_get(task, "replaced"))
        styled_add(styled, ROLE_WARNING, " · terms changed");
}

void task_lay_out(const LaneRow *row, const cJSON *evidence, const char *activity, Detail detail,
                  Layout *layout)
{
    const char *title = json_string(row->task, "title", json_string(row->task, "id", ""));
    Role role = json_is(row->task, "status", "doing") ? ROLE_STRONG : ROLE_TEXT;
    g_autoptr(Styled) node = styled_of(ROLE_TEXT, " ");
    g_autoptr(Styled) margin = styled_of(ROLE_TEXT, " ");
    g_autoptr(Styled) text = styled_of(role, title);
    g_autoptr(Styled) standing = styled_new();

    styled_add_styled(node, row->node);
    styled_add_styled(margin, row->below);
    if (detail == DETAIL_LEAST) {
        add_owner(standing, row->task, "", " ");
        add_status(standing, row->task);
        styled_add(standing, ROLE_TEXT, " ");
        styled_add_styled(node, text);
        /* The task's glyph shows its standing too, so the words for that are left out where the
         * title needs the room. */
        layout_add_line(layout, node,
                        styled_width(node) + styled_width(standing) < layout->width ? standing
                                                                                    : NULL);
        if (row->needs_link)
            layout_add_line(layout, margin, NULL);
        return;
    }
    styled_wrap(text, layout->width, node, margin, layout->rows);
    if (activity) { /* On one row, so that the graph keeps still as it changes. */
        styled_add_styled(standing, margin);
        styled_add(standing, ROLE_WORKER, json_string(row->task, "session", ""));
        styled_addf(standing, ROLE_RUNNING, " %s", activity);
        layout_add_line(layout, standing, NULL);
    } else {
        add_standing(standing, row->task);
        styled_wrap(standing, layout->width, margin, margin, layout->rows);
    }
    if (detail == DETAIL_ALL)
        add_details(layout, margin, row->task, evidence);
}

void check_lay_out(const char *command, const cJSON *evidence, gboolean is_stale, gboolean open,
                   Layout *layout)
{
    const char *outcome = json_true(evidence, "ok") ? "passed" : "failed";
    /* The run with the user's own tests follows a pass with the agent's. */
    gboolean needs_review = !json_true(evidence, "ok") && json_true(evidence, "original_tests");
    const char *status = !evidence      ? "not run"
                         : is_stale     ? "stale"
                         : needs_review ? "needs_review"
                                        : outcome;
    g_autofree char *headline = text_headline(command, 200);
    g_autoptr(Styled) left = styled_new();
    g_autoptr(Styled) right = styled_new();
    g_autoptr(Styled) margin = styled_of(ROLE_TEXT, "   ");

    styled_addf(left, role_for_status(status), " %s ", glyph_for_status(status));
    styled_add(left, ROLE_TEXT, headline);
    styled_addf(right, role_for_status(status), "%s ", label_for_status(status));
    layout_add_line(layout, left, right);
    if (open) {
        add_field(layout, margin, "your check", ROLE_CODE, command);
        add_evidence(layout, margin, evidence);
    }
}
