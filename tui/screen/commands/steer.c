#include "tui/screen/commands/steer.h"

#include "tui/screen/commands/programs.h"
#include "tui/screen/commands/setup.h"
#include "tui/widgets/external-editor.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

#include <math.h>

#include "core/base/text.h"

static const struct {
    const char *name, *summary;
} modes[] = {
    { "normal", "Asks before deleting, deploying and leaving the sandbox" },
    { "plan", "Reads and plans, and changes nothing" },
    { "strict", "Asks before every edit and command" },
};

static void on_mode(gpointer self, guint index)
{
    AppParts *parts = self;

    requests_send(parts->requests, "set_mode", "mode", modes[index].name);
}

void command_mode(AppParts *parts, const char *arguments)
{
    if (*arguments) {
        requests_send(parts->requests, "set_mode", "mode", arguments);
        return;
    }
    GPtrArray *rows = styled_rows_new();
    for (gsize i = 0; i < G_N_ELEMENTS(modes); i++) {
        Styled *row = styled_new();

        styled_addf(row, ROLE_STRONG, "%-8s", modes[i].name);
        styled_add(row, ROLE_TEXT, modes[i].summary);
        g_ptr_array_add(rows, row);
    }
    picker_open_take(parts->ui, "Mode", rows, on_mode, parts);
}

void command_next_mode(AppParts *parts)
{
    for (guint i = 0; i < G_N_ELEMENTS(modes); i++)
        if (g_str_equal(modes[i].name, status_text(parts->status, "ready", "mode")))
            on_mode(parts, (i + 1) % G_N_ELEMENTS(modes));
}

static void on_plan_set(gpointer self, const Event *done)
{
    AppParts *parts = self;

    if (!json_true(done->json, "ok"))
        return;
    g_clear_pointer(&parts->dialog.plan_draft, g_free);
    ui_flash(parts->ui, ROLE_TEXT, "%s", json_string(done->json, "text", ""));
}

/* A plan that the agent refuses stays as a draft, so the next edit starts from it. */
static void on_plan_edited(gpointer self, const char *text)
{
    AppParts *parts = self;
    cJSON *request = json_typed("set_plan");

    json_set_string(request, "text", text);
    text_assign(&parts->dialog.plan_draft, text);
    requests_send_take(parts->requests, request, on_plan_set, parts);
}

static void on_plan_source(gpointer self, const Event *done)
{
    AppParts *parts = self;
    g_autofree char *draft = g_steal_pointer(&parts->dialog.plan_draft);

    if (json_true(done->json, "ok"))
        external_edit_text(parts->ui, "plan.txt",
                           draft ? draft : json_string(done->json, "text", ""), on_plan_edited,
                           self);
}

void command_plan(AppParts *parts, const char *arguments)
{
    if (g_str_equal(arguments, "edit")) {
        cJSON *request = json_typed("show");

        json_set_string(request, "what", "plan_source");
        requests_send_take(parts->requests, request, on_plan_source, parts);
    } else if (g_str_equal(arguments, "approve")) {
        cJSON *request = json_typed("set_plan");

        json_set_number(request, "approve", (double)status_number(parts->status, "plan", "seq"));
        requests_send_take(parts->requests, request, NULL, NULL);
    } else if (!*arguments &&
               cJSON_GetArraySize(json_get(status_latest(parts->status, "plan"), "tasks"))) {
        panes_focus(parts->panes, PANE_TASKS);
    } else {
        requests_send(parts->requests, "set_mode", "mode", "plan");
        if (*arguments)
            parts_send_message(parts, arguments);
    }
}

void command_by_task(AppParts *parts, const char *arguments)
{
    gboolean is_off = g_ascii_strcasecmp(arguments, "off") == 0;
    gboolean has_goal = *arguments && !is_off && g_ascii_strcasecmp(arguments, "on") != 0;
    cJSON *request = json_typed("by_task");

    json_set_bool(request, "on", !is_off);
    requests_send_take(parts->requests, request, NULL, NULL);
    if (has_goal)
        parts_send_message(parts, arguments);
}

static const char *limit_key(const char *unit, gboolean in_dollars)
{
    if (in_dollars || g_str_has_prefix(unit, "$") || g_str_has_prefix(unit, "usd") ||
        g_str_has_prefix(unit, "dollar"))
        return "max_cost";
    if (g_str_has_prefix(unit, "step"))
        return "max_steps";
    return g_str_has_prefix(unit, "min") ? "max_minutes" : NULL;
}

/* "400 steps, $2.50 30 minutes". NULL for anything else. */
static cJSON *parse_limits(const char *text)
{
    g_autoptr(cJSON) request = json_typed("set_limits");
    g_autofree char *lower = g_ascii_strdown(text, -1);
    char *at = lower + strspn(lower, " ");

    do {
        gboolean in_dollars = *at == '$';
        double value = g_ascii_strtod(at + in_dollars, &at);
        const char *key = limit_key(at + strspn(at, " "), in_dollars);

        if (!key || !isfinite(value) || value <= 0 || value > G_MAXINT)
            return NULL;
        json_set_number(request, key, value);
        at += strspn(at, " ");
        at += in_dollars ? 0 : strcspn(at, " ,");
        at += strspn(at, " ,");
    } while (*at);
    return g_steal_pointer(&request);
}

static void set_budget(gpointer self, const char *text)
{
    AppParts *parts = self;
    cJSON *request = parse_limits(text);

    if (!request) {
        ui_flash(parts->ui, ROLE_FAILED, "\"%s\" is no budget. Write 400 steps, $2 or 30 minutes.",
                 text);
        return;
    }
    requests_send_take(parts->requests, request, NULL, NULL);
    if (g_str_equal(status_word(parts->status), "budget"))
        requests_send(parts->requests, "continue", NULL, NULL);
}

static void prompt_budget(AppParts *parts, const char *title, int steps, double cost)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (steps > 0)
        g_string_append_printf(text, "%d steps%s", steps, cost > 0 ? ", " : "");
    if (cost > 0)
        g_string_append_printf(text, "$%.2f", MAX(cost, 0.01));
    prompt_open(parts->ui, title, text->str, set_budget, parts);
}

void command_budget(AppParts *parts, const char *arguments)
{
    const cJSON *context = status_latest(parts->status, "context");

    if (*arguments)
        set_budget(parts, arguments);
    else
        prompt_budget(parts, "Budget: steps, $ or minutes", (int)json_int(context, "max_steps", 0),
                      json_number(context, "max_cost", 0));
}

void command_raise_budget(AppParts *parts, const char *reason)
{
    const cJSON *context = status_latest(parts->status, "context");
    const char *title = "Raise the budget, and go on";

    if (strchr(reason, '$'))
        prompt_budget(parts, title, 0,
                      json_number(context, "cost", 0) + json_number(context, "max_cost", 0));
    else if (strstr(reason, " steps "))
        prompt_budget(parts, title, 2 * (int)json_int(context, "max_steps", 0), 0);
    else /* Time, rounds and circles start afresh by going on. */
        requests_send(parts->requests, "continue", NULL, NULL);
}

void command_fact(AppParts *parts, const char *arguments)
{
    g_auto(GStrv) words = g_strsplit(arguments, " ", 3);
    gint64 number;

    if (g_strv_length(words) < 2 || !g_ascii_string_to_signed(words[1] + (words[1][0] == '#'), 10,
                                                              1, G_MAXINT, &number, NULL)) {
        ui_flash(parts->ui, ROLE_WARNING,
                 "Write /fact pin 3, unpin 3, drop 3 or correct 3 TEXT. /state has the numbers.");
        return;
    }
    cJSON *request = json_typed("fact");
    json_set_string(request, "action", words[0]);
    json_set_number(request, "number", (double)number);
    json_set_string(request, "text", words[2]);
    requests_send_take(parts->requests, request, NULL, NULL);
}

static void use_model(gpointer self, const char *name)
{
    AppParts *parts = self;

    requests_send(parts->requests, "set_model", "model", name);
}

static void on_model(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *model = dialog_choose(&parts->dialog, index);

    if (!model) {
        setup_choose_provider(self);
        return;
    }
    use_model(self, json_string(model, "name", ""));
}

static gboolean list_models(const BackgroundTask *task, GError **error)
{
    return setup_list_models(task, task->settings, error);
}

static void on_models(gpointer self, const cJSON *data)
{
    AppParts *parts = self;
    GPtrArray *rows = styled_rows_new();
    const cJSON *model;

    if (!json_get(data, "error"))
        flash_clear(parts->ui->flash);
    dialog_offer_take(&parts->dialog, cJSON_Duplicate(json_get(data, "models"), TRUE));
    cJSON_ArrayForEach (model, parts->dialog.choices) {
        g_ptr_array_add(rows, command_model_row(model));
    }
    g_ptr_array_add(rows, styled_of(ROLE_ACCENT, "Another provider, or another default…"));
    picker_open_take(parts->ui, "Model, for this session", rows, on_model, parts);
}

void command_model(AppParts *parts, const char *arguments)
{
    if (parts->guide) {
        ui_flash(parts->ui, ROLE_WARNING,
                 "The demo has only its script. Run belay in a project for a real model.");
    } else if (parts->in_setup) {
        setup_begin(parts);
    } else if (*arguments) {
        use_model(parts, arguments);
    } else {
        ui_flash(parts->ui, ROLE_MUTED, "Asking the server for its models…");
        background_start_take(parts->background, list_models, NULL, on_models, parts);
    }
}

static void on_job_output(gpointer self, const Event *done)
{
    AppParts *parts = self;

    if (json_true(done->json, "ok"))
        pager_open(parts->ui, "Output of the job", json_string(done->json, "text", ""));
}

/* The rows are the job's URLs, then its output, then stopping it. */
static void on_job_action(gpointer self, guint index)
{
    AppParts *parts = self;
    g_auto(GStrv) urls = json_strv(parts->dialog.chosen, "urls");
    guint count = g_strv_length(urls);

    if (index < count) {
        programs_open_url(parts, urls[index]);
        return;
    }
    cJSON *request = json_typed("job");
    json_set_copy(request, "job", json_get(parts->dialog.chosen, "id"));
    json_set_bool(request, "stop", index > count);
    requests_send_take(parts->requests, request, index > count ? NULL : on_job_output, parts);
}

static void on_job(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *job = dialog_choose(&parts->dialog, index);
    g_auto(GStrv) urls = json_strv(job, "urls");
    GPtrArray *rows = styled_rows_new();

    for (char **url = urls; *url; url++) {
        Styled *row = styled_of(ROLE_TEXT, "Open ");

        styled_add(row, ROLE_LINK, *url);
        g_ptr_array_add(rows, row);
    }
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Read its output"));
    if (json_true(job, "running"))
        g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Stop it"));
    picker_open_take(parts->ui, json_string(job, "command", "Job"), rows, on_job_action, self);
}

static Styled *job_row(const cJSON *job)
{
    g_auto(GStrv) urls = json_strv(job, "urls");
    Styled *row = styled_new();

    if (json_true(job, "running"))
        styled_add(row, ROLE_RUNNING, "● running   ");
    else
        styled_addf(row, ROLE_MUTED, "■ exit %-5d", (int)json_int(job, "exit_code", 0));
    for (char **url = urls; *url; url++) {
        styled_add(row, ROLE_LINK, *url);
        styled_add(row, ROLE_TEXT, "  ");
    }
    styled_add(row, ROLE_TEXT, json_string(job, "command", ""));
    return row;
}

void command_jobs(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    const cJSON *jobs = json_get(status_latest(parts->status, "jobs"), "jobs"), *job;

    if (cJSON_GetArraySize(jobs) == 0) {
        ui_flash(parts->ui, ROLE_MUTED, "There are no background jobs.");
        return;
    }
    GPtrArray *rows = styled_rows_new();
    cJSON_ArrayForEach (job, jobs) {
        g_ptr_array_add(rows, job_row(job));
    }
    dialog_offer_take(&parts->dialog, cJSON_Duplicate(jobs, TRUE));
    picker_open_take(parts->ui, "Jobs", rows, on_job, parts);
}
