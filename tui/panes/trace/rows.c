#include "tui/panes/trace/rows.h"

#include "core/base/text.h"
#include "core/protocol/figures.h"
#include "tui/panes/output.h"
#include "tui/widgets/markdown.h"

enum {
    GUTTER = 5,
    SHORT_OUTCOME_WIDTH = 28,
    LABEL_WIDTH = 5,
    TAIL_ROWS = 6,
    LISTED_PATHS = 12,
    TIMES_FROM_WIDTH = 50,
    TOKENS_FROM_WIDTH = 96,
    /* Longer lines of prose are hard to read. */
    PROSE_WIDTH = 120,
};

gboolean entry_can_open(const TraceEntry *entry)
{
    return entry->kind == ENTRY_CALL ||
           (entry->body && entry->kind != ENTRY_USER && entry->kind != ENTRY_REPLY);
}

void usage_describe(const StepUsage *usage, Styled *styled)
{
    styled_addf(styled, ROLE_MUTED, "%s in", figure_tokens(usage->input).text);
    if (usage->cached > 0 && usage->input > 0)
        styled_addf(styled, ROLE_MUTED, " (%d%% cached)",
                    (int)(100 * usage->cached / usage->input));
    styled_addf(styled, ROLE_MUTED, ", %s out, %s", figure_tokens(usage->output).text,
                figure_duration(usage->ms).text);
    if (usage->cost >= 0)
        styled_addf(styled, ROLE_MUTED, ", %s", figure_cost(usage->cost).text);
}

static Styled *gutter_new(const TraceEntry *entry)
{
    Styled *gutter = styled_new();

    if (entry && entry->in_step && (entry->usage || entry->kind == ENTRY_CALL))
        styled_addf(gutter, ROLE_LINE_NUMBER, "%*" G_GINT64_FORMAT " ", GUTTER - 1, entry->step);
    else
        styled_addf(gutter, ROLE_TEXT, "%*s", GUTTER, "");
    return gutter;
}

static Styled *margin_new(Role role)
{
    Styled *margin = gutter_new(NULL);

    styled_add(margin, role, "│ ");
    return margin;
}

/* Prose */

static void lay_out_user(const TraceEntry *entry, Layout *layout)
{
    g_autoptr(Styled) first = styled_new();
    g_autoptr(Styled) rest = gutter_new(NULL);
    g_autoptr(Styled) text = styled_of(ROLE_USER, entry->body);

    styled_addf(first, ROLE_ACCENT, " %s ", entry->label);
    if (entry->summary)
        styled_addf(text, ROLE_MUTED, "\n%s", entry->summary);
    styled_wrap(text, MIN(layout->width, PROSE_WIDTH), first, rest, layout->rows);
}

static void lay_out_reply(const TraceEntry *entry, Layout *layout)
{
    g_autoptr(GPtrArray) rows = styled_rows_new();

    if (entry->worker)
        g_ptr_array_add(rows, styled_of(ROLE_WORKER, entry->worker));
    markdown_render(entry->body, MAX(MIN(layout->width - 1, PROSE_WIDTH) - GUTTER, 1), rows);
    for (guint i = 0; i < rows->len; i++) {
        const Styled *text = rows->pdata[i];
        Styled *row = text->text->len ? gutter_new(i == 0 ? entry : NULL) : styled_new();

        styled_add_styled(row, text);
        g_ptr_array_add(layout->rows, row);
    }
}

/* The one line */

static const char *short_label(const TraceEntry *entry)
{
    static const char *const labels[][2] = {
        { "read_file", "read" },      { "write_file", "write" },  { "edit_file", "edit" },
        { "list_directory", "list" }, { "search_files", "grep" }, { "run_command", "run" },
        { "fetch_url", "fetch" },     { "search_web", "web" },    { "ask_user", "ask" },
    };

    if (entry->kind == ENTRY_REASONING)
        return "think";
    for (gsize i = 0; i < G_N_ELEMENTS(labels); i++)
        if (g_strcmp0(entry->label, labels[i][0]) == 0)
            return labels[i][1];
    return entry->label == entry->status ? label_for_status(entry->status) : entry->label;
}

static Role status_role(const TraceEntry *entry)
{
    return entry_has_status(entry, "warning") ? ROLE_WARNING : role_for_status(entry->status);
}

static Styled *head_new(const TraceEntry *entry, gboolean open)
{
    Styled *head = gutter_new(entry);
    const char *glyph = entry_can_open(entry) ? (open ? "▾" : "▸") : "·";
    Role label_role = entry->kind == ENTRY_CALL ? ROLE_TOOL : status_role(entry);

    if (entry->status)
        glyph = entry_has_status(entry, "warning") ? "!" : glyph_for_status(entry->status);
    styled_addf(head, status_role(entry), "%s ", glyph);
    if (entry->worker)
        styled_addf(head, ROLE_WORKER, "%s ", entry->worker);
    if (entry->label)
        styled_addf(head, label_role, "%-*s ", LABEL_WIDTH, short_label(entry));
    return head;
}

static Styled *outcome_new(const TraceEntry *entry)
{
    Styled *outcome = styled_new();
    g_autofree char *summary = text_headline(entry->summary ? entry->summary : "", 160);
    gboolean stands_out = entry->kind != ENTRY_CALL || !entry_has_status(entry, "passed");

    if (*summary)
        styled_addf(outcome, stands_out ? status_role(entry) : ROLE_MUTED, "  %s", summary);
    if (entry->added || entry->removed) {
        styled_add(outcome, ROLE_MUTED, entry->counted_in_part ? "  at least " : "  ");
        styled_add_counts(outcome, entry->added, entry->removed);
    }
    return outcome;
}

static Styled *costs_new(const TraceEntry *entry, int width)
{
    Styled *costs = styled_new();

    if (entry->usage && entry->usage->input > 0 && width >= TOKENS_FROM_WIDTH)
        styled_addf(costs, ROLE_MUTED, " %s in %4s out", figure_tokens(entry->usage->input).text,
                    figure_tokens(entry->usage->output).text);
    if ((entry->ms >= 0 || costs->text->len > 0) && width >= TIMES_FROM_WIDTH)
        styled_addf(costs, ROLE_MUTED, " %6s ",
                    entry->ms >= 0 ? figure_duration(entry->ms).text : "");
    return costs;
}

static gboolean is_path(const TraceEntry *entry)
{
    static const char *const tools[] = { "read_file",      "write_file", "edit_file",
                                         "list_directory", "outline",    NULL };

    return entry->kind == ENTRY_CALL && entry->subject && g_strv_contains(tools, entry->label);
}

/* Thoughts that stream in show their newest words; finished ones, their first. A path
 * loses its start, since its end names the file. */
static char *subject_of(const TraceEntry *entry, int room)
{
    const char *text = entry->kind == ENTRY_REASONING ? entry->body : entry->subject;

    if (is_path(entry)) {
        const char *end = glyphs_tail(text, room);

        return end == text ? g_strdup(text) : g_strconcat("…", glyphs_tail(text, room - 1), NULL);
    }
    if (entry->kind == ENTRY_REASONING && entry->status) {
        const char *end = text + strlen(text);

        for (int i = 0; i < room && end > text; i++)
            end = g_utf8_prev_char(end);
        text = end;
    }
    return text_headline(text ? text : "", MAX(room, 1));
}

/* The subject gives way first, so that a long command cannot push its failure out of sight. */
static void lay_out_line(const TraceEntry *entry, gboolean open, Layout *layout)
{
    static const Role roles[ENTRY_END + 1] = {
        [ENTRY_REASONING] = ROLE_REASONING,
        [ENTRY_EVENT] = ROLE_MUTED,
        [ENTRY_NOTE] = ROLE_MUTED,
    };
    g_autoptr(Styled) line = head_new(entry, open);
    g_autoptr(Styled) outcome = outcome_new(entry);
    g_autoptr(Styled) costs = costs_new(entry, layout->width);
    int room = layout->width - styled_width(line) - styled_width(costs) - 1;
    /* A short outcome, such as an exit code and counts, says nothing once it is cut. */
    gboolean is_short = styled_width(outcome) <= SHORT_OUTCOME_WIDTH;
    int least = is_short ? room / 6 : room / 2;

    if (is_short && room - styled_width(outcome) < least) {
        room += styled_width(costs);
        g_string_truncate(costs->text, 0);
        g_byte_array_set_size(costs->roles, 0);
    }
    g_autofree char *subject = subject_of(entry, MAX(room - styled_width(outcome), least));

    styled_add(line, roles[entry->kind], subject);
    if (!*subject && g_str_has_prefix(outcome->text->str, "  ")) {
        g_string_erase(outcome->text, 0, 2);
        g_byte_array_remove_range(outcome->roles, 0, 2);
    }
    styled_add_styled(line, outcome);
    layout_add_line(layout, line, costs);
}

static void lay_out_whole(const TraceEntry *entry, Layout *layout)
{
    g_autoptr(Styled) head = head_new(entry, FALSE);
    g_autoptr(Styled) rest = gutter_new(NULL);
    Role role = entry->kind == ENTRY_NOTICE && entry->status ? status_role(entry) : ROLE_TEXT;
    g_autoptr(Styled) text = styled_of(role, entry->subject);

    if (entry->summary)
        styled_addf(text, status_role(entry), "  %s", entry->summary);
    styled_add(rest, ROLE_TEXT, "  ");
    styled_wrap(text, layout->width - 1, head, rest, layout->rows);
}

/* What it opens to */

static void lay_out_argument(const cJSON *arguments, const cJSON *argument, Layout *layout)
{
    g_autofree char *printed = cJSON_IsString(argument) ? NULL : json_print(argument);
    const char *value = printed ? printed : argument->valuestring, *name = argument->string;
    const char *language = json_string(arguments, "path", NULL);
    g_autoptr(Styled) margin = margin_new(ROLE_BORDER);
    g_autoptr(Styled) text = styled_new();

    if (g_str_equal(name, "old_string")) {
        styled_add(margin, ROLE_REMOVED, "- ");
    } else if (g_str_equal(name, "new_string") || g_str_equal(name, "content")) {
        styled_add(margin, ROLE_ADDED, "+ ");
    } else if (g_str_equal(name, "command")) {
        styled_add(text, ROLE_MUTED, "$ ");
        language = "bash";
    } else {
        styled_addf(text, ROLE_MUTED, "%s: ", name);
        language = printed ? "json" : NULL;
    }
    markdown_add_code(text, language, value);
    styled_wrap(text, layout->width, margin, margin, layout->rows);
}

static void lay_out_input(const TraceEntry *entry, const Styled *margin, Layout *layout)
{
    g_autoptr(cJSON) arguments = json_parse(entry->input, -1, NULL);
    const cJSON *argument;

    if (!cJSON_IsObject(arguments)) {
        layout_add_text(layout, margin, ROLE_TEXT, entry->input);
        return;
    }
    cJSON_ArrayForEach (argument, arguments)
        lay_out_argument(arguments, argument, layout);
}

static void lay_out_paths(const char *verb, char **paths, Role role, guint most, Layout *layout)
{
    g_autoptr(Styled) margin = margin_new(ROLE_BORDER);
    g_autoptr(Styled) text = styled_of(role, verb);
    guint count = paths ? g_strv_length(paths) : 0;

    for (guint i = 0; i < MIN(count, most); i++)
        styled_addf(text, role, "%s %s", i ? "," : "", paths[i]);
    if (count > most)
        styled_addf(text, role, " and %u more", count - most);
    if (count > 0)
        styled_wrap(text, layout->width, margin, margin, layout->rows);
}

static void lay_out_footer(const TraceEntry *entry, const StepUsage *usage, Layout *layout)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(entry->time / 1000);
    g_autofree char *clock = time && entry->time ? g_date_time_format(time, "%T") : NULL;
    g_autoptr(Styled) text = styled_of(ROLE_MUTED, clock);
    g_autoptr(Styled) first = gutter_new(NULL);
    g_autoptr(Styled) rest = gutter_new(NULL);

    if (usage) {
        styled_addf(text, ROLE_MUTED, "%s%s: ", clock ? "  " : "",
                    usage->model ? usage->model : "the model");
        usage_describe(usage, text);
    }
    styled_add(first, ROLE_BORDER, "└ ");
    styled_add(rest, ROLE_TEXT, "  ");
    if (text->text->len > 0)
        styled_wrap(text, layout->width, first, rest, layout->rows);
}

static void lay_out_inside(const TraceEntry *entry, const StepUsage *usage, Layout *layout)
{
    g_autoptr(Styled) margin = margin_new(ROLE_BORDER);
    g_autofree char *body = entry->body ? output_plain(entry->body) : NULL;
    gboolean has_input = entry->kind == ENTRY_CALL && !text_is_blank(entry->input);

    if (has_input)
        lay_out_input(entry, margin, layout);
    if (has_input && body) {
        g_autoptr(Styled) rule = gutter_new(NULL);

        styled_add(rule, ROLE_BORDER, "├─ ");
        styled_add(rule, ROLE_MUTED, "result");
        layout_add_line(layout, rule, NULL);
    }
    if (body)
        layout_add_text(layout, margin, entry->kind == ENTRY_REASONING ? ROLE_REASONING : ROLE_TEXT,
                        body);
    lay_out_paths("changed", entry->changed, ROLE_MUTED, G_MAXUINT, layout);
    lay_out_paths("deleted", entry->deleted, ROLE_REMOVED, G_MAXUINT, layout);
    lay_out_footer(entry, usage, layout);
}

/* What is never folded away: output as it comes, a failure, and a deletion. */
static void lay_out_folded(const TraceEntry *entry, Layout *layout)
{
    gboolean runs = entry->kind == ENTRY_CALL || entry->kind == ENTRY_CHECK;
    g_autoptr(Styled) margin = margin_new(status_role(entry));

    /* Of a refusal, the gate's own line says the rest. */
    if (runs && entry->body && entry_has_status(entry, "running"))
        output_lay_out_tail(entry->body, TAIL_ROWS, margin, layout);
    else if (runs && entry->body && !entry_has_status(entry, "passed") &&
             g_strcmp0(entry->summary, "refused") != 0)
        output_lay_out_failure(entry->body, TAIL_ROWS, margin, layout);
    lay_out_paths("deleted", entry->deleted, ROLE_REMOVED, LISTED_PATHS, layout);
}

static void strike_out(Layout *layout, guint first_row)
{
    g_autoptr(Styled) first = g_ptr_array_steal_index(layout->rows, first_row);
    g_autoptr(Styled) word = styled_of(ROLE_WARNING, "undone ");

    layout_add_line(layout, first, word);
    g_ptr_array_insert(layout->rows, (int)first_row,
                       g_ptr_array_steal_index(layout->rows, layout->rows->len - 1));
    for (guint i = first_row; i < layout->rows->len; i++) {
        Styled *row = layout->rows->pdata[i];

        if (row->roles->len > 0)
            memset(row->roles->data, ROLE_MUTED, row->roles->len);
    }
}

void entry_lay_out(const Entries *entries, guint index, gboolean open, Layout *layout)
{
    const TraceEntry *entry = entries_at(entries, index);
    gboolean is_prose = entry->kind == ENTRY_USER || entry->kind == ENTRY_REPLY;
    gboolean follows_user = index > 0 && entries_at(entries, index - 1)->kind == ENTRY_USER;

    if (index > 0 && (is_prose || follows_user))
        layout_add_row(layout);
    guint first_row = layout->rows->len;
    if (entry->kind == ENTRY_USER)
        lay_out_user(entry, layout);
    else if (entry->kind == ENTRY_REPLY)
        lay_out_reply(entry, layout);
    else if (entry->kind == ENTRY_NOTICE || entry->kind == ENTRY_END || entry->kind == ENTRY_GATE)
        lay_out_whole(entry, layout);
    else
        lay_out_line(entry, open, layout);

    if (open && entry_can_open(entry))
        lay_out_inside(entry, entries_usage(entries, index), layout);
    else
        lay_out_folded(entry, layout);
    if (entry->undone && layout->rows->len > first_row)
        strike_out(layout, first_row);
}
