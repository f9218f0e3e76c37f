#include "tui/screen/ask/ask-text.h"

#include "core/protocol/commit-rows.h"
#include "tui/widgets/markdown.h"

enum {
    LABEL_WIDTH = 10,
    MAX_FILES = 8,
    MAX_COMMIT_ROWS = 6,
};

static const struct {
    const char *kind, *title;
} titles[] = {
    { "delete", "Approve deleting?" },
    { "deploy", "Approve a deploy?" },
    { "credentials", "Approve touching credentials?" },
    { "service", "Approve changing a service?" },
    { "network", "Approve network access?" },
    { "host", "Approve a command on the host?" },
};

static const char *title_of(const cJSON *event)
{
    if (json_is(event, "type", "end"))
        return "Paused: budget";
    if (json_is(event, "type", "ready"))
        return "Upload this project?";
    if (json_is(event, "type", "question"))
        return "The agent asks";
    if (json_true(event, "after"))
        return "Approve what it deleted?";
    for (gsize i = 0; i < G_N_ELEMENTS(titles); i++)
        if (json_is(event, "kind", titles[i].kind))
            return titles[i].title;
    return "Approve this call?";
}

void ask_describe(const cJSON *event, Styled *title, Styled *right)
{
    const char *server = json_string(event, "server", NULL);

    if (server)
        styled_addf(title, ROLE_WAITING, " The MCP server %s asks ", server);
    else
        styled_addf(title, ROLE_WAITING, " %s ", title_of(event));
    if (json_string(event, "worker", NULL))
        styled_addf(right, ROLE_WORKER, "worker %s", json_string(event, "worker", NULL));
}

/* Stricter than the canvas: what a person approves holds no character that they cannot see. */
static Styled *revealed(Role role, const char *text)
{
    Styled *styled = styled_new();
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        const gunichar blank_braille = 0x2800;

        if (c == '\r')
            styled_add(styled, ROLE_ESCAPE, "^M");
        else if (c >= 0x80 &&
                 (g_unichar_isspace(c) || g_unichar_iszerowidth(c) || c == blank_braille))
            styled_addf(styled, ROLE_ESCAPE, "<U+%04X>", c);
        else
            styled_add_bytes(styled, role, at, g_utf8_skip[(guchar)*at]);
    }
    return styled;
}

static void add_field_take(GPtrArray *rows, int width, const char *label, Styled *value)
{
    g_autoptr(Styled) first = styled_new(), rest = styled_new();

    styled_addf(first, ROLE_MUTED, "%-*s", LABEL_WIDTH, label);
    styled_addf(rest, ROLE_MUTED, "%-*s", LABEL_WIDTH, "");
    if (value->text->len)
        styled_wrap(value, width, first, rest, rows);
    styled_free(value);
}

static void add_paragraph_take(GPtrArray *rows, int width, Styled *text)
{
    styled_wrap(text, width, NULL, NULL, rows);
    styled_free(text);
}

static Styled *list_files(const cJSON *event)
{
    g_auto(GStrv) files = json_strv(event, "files");
    int count = (int)g_strv_length(files);
    Styled *list = styled_new();

    for (int i = 0; i < MIN(count, MAX_FILES); i++) {
        g_autoptr(Styled) path = revealed(ROLE_PATH, g_strdelimit(files[i], "\n", '\r'));

        styled_add(list, ROLE_MUTED, i ? ", " : "");
        styled_add_styled(list, path);
    }
    if (count > MAX_FILES)
        styled_addf(list, ROLE_TEXT, " and %d more", count - MAX_FILES);
    return list;
}

static Styled *list_registries(const cJSON *event)
{
    g_auto(GStrv) hosts = json_strv(event, "registries");
    g_autofree char *names = g_strjoinv(" ", hosts);
    Styled *list = revealed(ROLE_CODE, names);

    if (*hosts)
        styled_add(list, ROLE_TEXT, "  the project's registries, from now on");
    return list;
}

static void add_commits_first(AppParts *parts, const cJSON *commits, Styled *text)
{
    g_autofree char *list = commit_rows_text(commits, MAX_COMMIT_ROWS);

    styled_add(text, ROLE_WAITING, "Take the commits first: ");
    styled_addf(text, ROLE_TEXT,
                "your repository lacks them, so this would use the old history.\n%s\n", list);
    for (const char *const *key = commit_notes; *key; key++)
        if (json_get(commits, *key))
            styled_addf(text, ROLE_WARNING, "%s\n", json_string(commits, *key, ""));
    if (!json_get(commits, "obstacle"))
        styled_add_hint(text, ui_key(parts->ui, "gate.take-commits"), "take them");
    styled_add_hint(text, ui_key(parts->ui, "gate.review"), "review");
}

static void add_review_first(AppParts *parts, GPtrArray *rows, int width)
{
    g_autofree char *pending = status_pending(parts->status);
    g_autoptr(Styled) text = styled_new();
    const cJSON *commits = status_commits(parts->status);
    const cJSON *review = status_latest(parts->status, "review");

    if (json_get(commits, "id")) {
        add_commits_first(parts, commits, text);
    } else if (json_get(commits, "elsewhere")) {
        styled_addf(text, ROLE_WARNING, "%s That is what this command sees.",
                    json_string(commits, "elsewhere", ""));
        if (pending)
            styled_addf(text, ROLE_TEXT, " %s.", pending);
    } else if (pending) {
        styled_add(text, ROLE_WAITING, "Review and accept first: ");
        styled_addf(text, ROLE_TEXT, "%s, so this would run on the old code.\n", pending);
        styled_add_hint(text, ui_key(parts->ui, "gate.review"), "review");
        styled_add_hint(text, ui_key(parts->ui, "gate.commit"), "commit what you accepted");
    } else if (json_is(review, "action", "accept") && !json_get(review, "commits")) {
        styled_add(text, ROLE_WARNING, "What you accepted is in your files, but not committed.");
        styled_add_hint(text, ui_key(parts->ui, "gate.commit"), "commit it");
    } else {
        return;
    }
    add_paragraph_take(rows, width, g_steal_pointer(&text));
    g_ptr_array_add(rows, styled_new());
}

/* The event's evidence is as of when the gate was raised; an accept since then moves it. */
static Styled *describe_evidence(AppParts *parts, const cJSON *event)
{
    gint64 pending = status_number(parts->status, "change", "files");

    if (json_get(status_commits(parts->status), "elsewhere"))
        return styled_of(ROLE_TEXT,
                         g_str_equal(status_text(parts->status, "change", "evidence"), "passed")
                             ? "They passed on the agent's files, which are not yours."
                             : "No pass is on record for the agent's files, or for yours.");
    if (pending == json_int(event, "pending", 0))
        return styled_of(ROLE_TEXT, json_string(event, "evidence", ""));
    if (pending == 0 && g_str_equal(status_text(parts->status, "change", "evidence"), "passed"))
        return styled_of(ROLE_OK, "They passed on your files as they are now.");
    return styled_of(ROLE_WARNING, "No pass is on record for your files as they are now.");
}

static void add_gate(AppParts *parts, const cJSON *event, GPtrArray *rows, int width)
{
    gboolean host = json_true(event, "host");
    g_autoptr(Styled) subject = revealed(ROLE_STRONG, json_string(event, "subject", ""));
    g_autoptr(Styled) bar = styled_of(ROLE_WAITING, "┃ ");

    /* A list of commits is long enough to push the command out of a small box, so it follows. */
    gboolean lists_commits = json_get(status_commits(parts->status), "id") != NULL;
    if (host && !lists_commits)
        add_review_first(parts, rows, width);
    styled_wrap(subject, width, bar, bar, rows);
    g_ptr_array_add(rows, styled_new());
    if (host && lists_commits)
        add_review_first(parts, rows, width);
    add_field_take(rows, width, "Why", revealed(ROLE_TEXT, json_string(event, "reason", "")));
    add_field_take(rows, width, "At stake", list_files(event));
    if (host) {
        add_field_take(rows, width, "Where",
                       styled_of(ROLE_WARNING, "Outside the sandbox: on your real files, with your "
                                               "credentials. Undo cannot help."));
        add_field_take(rows, width, "Checks", describe_evidence(parts, event));
    }
    if (json_string(event, "rule", NULL)) {
        Styled *rule = revealed(ROLE_CODE, json_string(event, "rule", NULL));

        styled_addf(rule, ROLE_TEXT, "  %s", json_string(event, "scope", ""));
        add_field_take(rows, width, "Always", rule);
    }
    add_field_take(rows, width, "Or allow", list_registries(event));
}

static void add_upload(const cJSON *ready, GPtrArray *rows, int width)
{
    const char *address = json_string(ready, "upload_to", "");

    add_field_take(rows, width, "To", revealed(ROLE_STRONG, address));
    add_field_take(rows, width, "Why",
                   styled_of(ROLE_TEXT, "The setting [sandbox] remote names it."));
    add_field_take(rows, width, "What",
                   styled_of(ROLE_TEXT, "All git history and all files, also ignored ones, but no "
                                        "secrets files or build output."));
    if (g_str_has_prefix(address, "ssh://"))
        add_field_take(rows, width, "Risk",
                       styled_of(ROLE_WARNING, "Commands run there with no sandbox."));
    add_field_take(rows, width, "A yes",
                   styled_of(ROLE_TEXT, "Lasts for this project and address."));
}

static void add_question(const cJSON *event, int selected, GPtrArray *rows, int width)
{
    g_auto(GStrv) choices = json_strv(event, "choices");

    markdown_render(json_string(event, "text", ""), width, rows);
    for (int i = 0; choices[i]; i++) {
        g_autoptr(Styled) first = styled_new(), rest = styled_of(ROLE_TEXT, "     ");
        g_autoptr(Styled) choice = styled_of(i == selected ? ROLE_STRONG : ROLE_TEXT, choices[i]);

        styled_addf(first, ROLE_ACCENT, "%s ", i == selected ? "›" : " ");
        if (!json_true(event, "literal"))
            styled_addf(first, ROLE_ACCENT, "%d. ", i + 1);
        styled_wrap(choice, width, first, rest, rows);
    }
}

GPtrArray *ask_body(AppParts *parts, const cJSON *event, int selected, int width)
{
    GPtrArray *rows = styled_rows_new();

    if (json_is(event, "type", "approval"))
        add_gate(parts, event, rows, width);
    else if (json_is(event, "type", "ready"))
        add_upload(event, rows, width);
    else if (json_is(event, "type", "question"))
        add_question(event, selected, rows, width);
    else
        add_paragraph_take(rows, width, styled_of(ROLE_TEXT, json_string(event, "reason", "")));
    return rows;
}

const char *ask_meant_answer(const cJSON *question, const char *text)
{
    g_auto(GStrv) choices = json_strv(question, "choices");
    guint64 number = 0;

    if (json_true(question, "literal") || g_strv_contains((const char **)choices, text) ||
        !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &number, NULL))
        return text;
    const char *choice =
        cJSON_GetStringValue(cJSON_GetArrayItem(json_get(question, "choices"), (int)number - 1));
    return choice ? choice : text;
}
