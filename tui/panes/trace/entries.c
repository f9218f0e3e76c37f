#include "tui/panes/trace/entries.h"

#include "core/base/text.h"
#include "core/protocol/sentence.h"
#include "tui/panes/trace/event-entry.h"

/* Past this much output in memory, the oldest is cut to its ends; the journal has the rest. */
#define OUTPUT_BUDGET ((gsize)4 << 20)
#define STUB_BYTES 400
#define LIVE_BYTES ((gsize)32 << 10)
#define INLINE_BYTES ((gsize)256 << 10)

struct Entries {
    GPtrArray *all;
    GHashTable *unfinished; /* A key, such as "call ID", to an index. */
    GHashTable *arguments;  /* A call's id to its arguments, until the call begins. */
    GHashTable *usages;     /* A worker to the StepUsage that its next entry will get. */
    gint64 step;
    gsize output_bytes;
    guint stubbed;              /* Entries before this one have been cut. */
    const TraceEntry *progress; /* The newest indented line of progress; or NULL. */
    const char *model;
    void (*on_change)(gpointer data, guint index);
    gpointer data;
};

Entries *entries_new(void (*on_change)(gpointer data, guint index), gpointer data)
{
    Entries *entries = g_new0(Entries, 1);

    entries->all = g_ptr_array_new_with_free_func((GDestroyNotify)trace_entry_free);
    entries->unfinished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    entries->arguments = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    entries->usages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    entries->on_change = on_change;
    entries->data = data;
    return entries;
}

void entries_free(Entries *entries)
{
    g_ptr_array_unref(entries->all);
    g_hash_table_unref(entries->unfinished);
    g_hash_table_unref(entries->arguments);
    g_hash_table_unref(entries->usages);
    g_free(entries);
}

guint entries_count(const Entries *entries)
{
    return entries->all->len;
}

TraceEntry *entries_at(const Entries *entries, guint index)
{
    return entries->all->pdata[index];
}

const StepUsage *entries_usage(const Entries *entries, guint index)
{
    const TraceEntry *wanted = entries_at(entries, index);

    for (guint i = index + 1; wanted->in_step && i-- > 0;) {
        const TraceEntry *entry = entries_at(entries, i);

        if (entry->usage && entry->worker == wanted->worker)
            return entry->step == wanted->step ? entry->usage : NULL;
    }
    return NULL;
}

static const char *interned(const cJSON *event, const char *key)
{
    return g_intern_string(json_string(event, key, NULL));
}

static TraceEntry *add(Entries *entries, const cJSON *event, EntryKind kind, const char *label)
{
    TraceEntry *entry = g_new(TraceEntry, 1);

    *entry = (TraceEntry){
        .kind = kind,
        .label = label,
        .worker = interned(event, "worker"),
        .step = entries->step,
        .seq = json_int(event, "seq", 0),
        .time = json_int(event, "time", 0),
        .ms = -1,
    };
    g_ptr_array_add(entries->all, entry);
    return entry;
}

/* Entries that later events complete */

static char *key_of(const char *family, const char *name)
{
    return g_strconcat(family, " ", name, NULL);
}

/* The unfinished entry of that name, which is about to be changed; or NULL. */
static TraceEntry *find(Entries *entries, const char *family, const char *name, gboolean finishes)
{
    g_autofree char *key = key_of(family, name);
    gpointer index = NULL;

    if (!g_hash_table_lookup_extended(entries->unfinished, key, NULL, &index))
        return NULL;
    if (finishes)
        g_hash_table_remove(entries->unfinished, key);
    entries->on_change(entries->data, GPOINTER_TO_UINT(index));
    return entries_at(entries, GPOINTER_TO_UINT(index));
}

static TraceEntry *begin(Entries *entries, const cJSON *event, EntryKind kind, const char *family,
                         const char *name)
{
    TraceEntry *entry = find(entries, family, name, FALSE);

    if (entry)
        return entry;
    g_hash_table_insert(entries->unfinished, key_of(family, name),
                        GUINT_TO_POINTER(entries->all->len));
    return add(entries, event, kind, family);
}

static void cancel(Entries *entries, const cJSON *event, const char *family)
{
    TraceEntry *entry = find(entries, family, json_string(event, "worker", ""), TRUE);

    if (entry) {
        entry->kind = ENTRY_VOID;
        entry_set_body(entry, NULL);
    }
}

static void void_reply(Entries *entries, const cJSON *event)
{
    cancel(entries, event, "reasoning");
    cancel(entries, event, "text");
}

static void join_step(Entries *entries, TraceEntry *entry, const cJSON *event)
{
    entry->in_step = json_int(event, "step", 0) > 0;
    entry->step = entry->in_step ? json_int(event, "step", 0) : entries->step;
    entry->seq = json_int(event, "seq", 0);
    entry->time = json_int(event, "time", 0);
    if (!entry->usage)
        g_hash_table_steal_extended(entries->usages, entry->worker, NULL,
                                    (gpointer *)&entry->usage);
}

/* Replies */

static const struct {
    const char *field;
    EntryKind kind;
} reply_parts[] = { { "reasoning", ENTRY_REASONING }, { "text", ENTRY_REPLY } };

static void append(TraceEntry *entry, const char *text)
{
    g_autofree char *start = entry->body;

    entry->body = g_strconcat(start ? start : "", text, NULL);
}

static void on_delta(Entries *entries, const cJSON *event)
{
    for (gsize i = 0; i < G_N_ELEMENTS(reply_parts); i++) {
        const char *text = json_string(event, reply_parts[i].field, "");

        if (!*text)
            continue;
        TraceEntry *entry = begin(entries, event, reply_parts[i].kind, reply_parts[i].field,
                                  json_string(event, "worker", ""));
        entry->status = "running";
        append(entry, text);
    }
}

static void on_reply(Entries *entries, const cJSON *event)
{
    const cJSON *usage = json_get(event, "usage"), *calls = json_get(event, "calls"), *call;
    StepUsage spent = {
        interned(event, "model"),     json_int(usage, "input", 0), json_int(usage, "cached", 0),
        json_int(usage, "output", 0), json_int(event, "ms", 0),    json_number(usage, "cost", -1),
    };

    entries->step = MAX(entries->step, json_int(event, "step", 0));
    g_hash_table_insert(entries->usages, (gpointer)interned(event, "worker"),
                        g_memdup2(&spent, sizeof spent));
    for (gsize i = 0; i < G_N_ELEMENTS(reply_parts); i++) {
        const char *field = reply_parts[i].field, *text = json_string(event, field, NULL);

        if (text_is_blank(text))
            continue;
        TraceEntry *entry = find(entries, field, json_string(event, "worker", ""), TRUE);
        entry = entry ? entry : add(entries, event, reply_parts[i].kind, field);
        entry->status = NULL;
        entry_set_body(entry, text);
        join_step(entries, entry, event);
    }
    void_reply(entries, event);
    cJSON_ArrayForEach (call, calls)
        g_hash_table_insert(entries->arguments, g_strdup(json_string(call, "id", "")),
                            g_strdup(json_string(call, "arguments", "")));
}

/* Calls and checks */

static void stub_old_outputs(Entries *entries)
{
    while (entries->output_bytes > OUTPUT_BUDGET && entries->stubbed < entries->all->len) {
        TraceEntry *entry = entries_at(entries, entries->stubbed++);

        if (entry->ms < 0 || !entry->body || strlen(entry->body) <= STUB_BYTES || entry->open)
            continue;
        g_autofree char *stub = text_clip(entry->body, STUB_BYTES, "Open this to read them.");
        entries->output_bytes -= MIN(strlen(entry->body), entries->output_bytes);
        entry_set_body(entry, stub);
        if (!entry->ref)
            entry->ref = g_strdup_printf("e%" G_GINT64_FORMAT, entry->seq);
        entries->on_change(entries->data, entries->stubbed - 1);
    }
}

static void finish(Entries *entries, TraceEntry *entry, const cJSON *event,
                   const char *output_field)
{
    entry->status = json_true(event, "ok") ? "passed" : "failed";
    entry->ms = json_int(event, "ms", -1);
    entry->seq = json_int(event, "seq", 0);
    entry->ref = g_strdup(json_string(event, "ref", NULL));
    entry_set_body(entry, json_string(event, output_field, NULL));
    if (entry->body && strlen(entry->body) > STUB_BYTES)
        entries->output_bytes += strlen(entry->body);
    stub_old_outputs(entries);
}

void entries_set_output(Entries *entries, guint index, const char *text)
{
    TraceEntry *entry = entries_at(entries, index);
    g_autofree char *shown = text_clip(text, INLINE_BYTES, "The pager shows them.");

    entry_set_body(entry, shown);
    if (strlen(text) <= INLINE_BYTES)
        g_clear_pointer(&entry->ref, g_free);
    entries->on_change(entries->data, index);
}

static void on_call(Entries *entries, const cJSON *event)
{
    const char *id = json_string(event, "id", "");
    TraceEntry *entry = begin(entries, event, ENTRY_CALL, "call", id);
    g_autofree char *key = NULL;

    entry->status = "running";
    if (entry->subject)
        return;
    entry->label = g_intern_string(json_string(event, "name", "?"));
    entry->subject = g_strdup(json_string(event, "subject", ""));
    entry->open = json_is(event, "by", "user"); /* They ran it to see its output. */
    g_hash_table_steal_extended(entries->arguments, id, (gpointer *)&key,
                                (gpointer *)&entry->input);
    join_step(entries, entry, event);
}

/* An install is no call, so its entry lasts only from its first output to the next status. */
static TraceEntry *entry_of_output(Entries *entries, const cJSON *event)
{
    if (json_is(event, "id", "check"))
        return find(entries, "check", json_string(event, "worker", ""), FALSE);
    if (!json_is(event, "id", "install"))
        return find(entries, "call", json_string(event, "id", ""), FALSE);
    TraceEntry *entry = begin(entries, event, ENTRY_CALL, "install", "");
    entry->status = "running";
    if (!entry->subject)
        entry->subject = g_strdup("");
    return entry;
}

static void on_output(Entries *entries, const cJSON *event)
{
    TraceEntry *entry = entry_of_output(entries, event);

    if (!entry)
        return;
    append(entry, json_string(event, "text", ""));
    gsize length = strlen(entry->body);
    if (length > 2 * LIVE_BYTES) {
        g_autofree char *all = entry->body;

        entry->body = g_strconcat("[The start is shown when the command ends.]\n",
                                  g_utf8_find_next_char(all + length - LIVE_BYTES, NULL), NULL);
    }
}

static void on_result(Entries *entries, const cJSON *event)
{
    const char *id = json_string(event, "id", "");

    if (!find(entries, "call", id, FALSE))
        on_call(entries, event);
    TraceEntry *entry = find(entries, "call", id, TRUE);
    const char *error =
        json_is(event, "error", "failed") ? NULL : json_string(event, "error", NULL);
    gboolean was_refused = entry_has_status(entry, "refused") && !json_get(event, "changed");

    entry->summary = g_strdup(was_refused ? "refused" : json_string(event, "summary", error));
    entry_set_paths(entry, event);
    entry->added = json_int(event, "added", 0);
    entry->removed = json_int(event, "removed", 0);
    entry->counted_in_part = json_true(event, "counted_in_part");
    finish(entries, entry, event, "text");
}

static void on_status(Entries *entries, const cJSON *event)
{
    cancel(entries, event, "check");
    cancel(entries, event, "install");
    if (!json_is(event, "status", "checking"))
        return;
    TraceEntry *entry =
        begin(entries, event, ENTRY_CHECK, "check", json_string(event, "worker", ""));
    entry->status = "running";
    entry->subject = g_strdup(json_string(event, "detail", ""));
}

static void on_check(Entries *entries, const cJSON *event)
{
    g_autoptr(GString) summary = g_string_new(json_true(event, "ok") ? "passed" : "failed");

    cancel(entries, event, "check");
    if (json_int(event, "exit_code", 0) != 0)
        g_string_printf(summary, "exit %d", (int)json_int(event, "exit_code", 0));
    if (json_true(event, "original_tests"))
        g_string_append(summary, " with your own tests");
    if (json_is(event, "by", "model"))
        g_string_append(summary, " (model's check)");
    TraceEntry *entry = add(entries, event, ENTRY_CHECK, "check");
    gboolean hidden = json_is(event, "kind", "hidden");
    entry->subject = g_strconcat(hidden ? "hidden: " : "",
                                 json_string(event, hidden ? "run" : "command", ""), NULL);
    entry->summary = g_strdup(summary->str);
    finish(entries, entry, event, hidden ? "hidden_output" : "output");
}

/* Gates */

static void set_call_status(Entries *entries, const cJSON *event, const char *status)
{
    TraceEntry *call = find(entries, "call", json_string(event, "id", ""), FALSE);

    if (call)
        call->status = status;
}

static void on_gate(Entries *entries, const cJSON *event)
{
    TraceEntry *entry = begin(entries, event, ENTRY_GATE, "gate", json_string(event, "id", ""));
    g_auto(GStrv) files = json_strv(event, "files");
    g_autofree char *list = g_strjoinv("\n  ", files);

    set_call_status(entries, event, "waiting");
    if (entry->subject)
        return;
    entry->status = "waiting";
    entry->label = json_is(event, "type", "question") ? "asks" : "gate";
    entry->subject = g_strdup(json_string(event, "text", json_string(event, "kind", "")));
    entry->summary = g_strdup("waits for you");
    entry->input = g_strdup(json_string(event, "rule", NULL));
    g_autofree char *body =
        g_strconcat(json_string(event, "subject", ""), "\n", json_string(event, "reason", ""),
                    *list ? "\nAt stake:\n  " : NULL, list, NULL);
    entry_set_body(entry, body);
}

static void on_answer(Entries *entries, const cJSON *event)
{
    TraceEntry *entry = find(entries, "gate", json_string(event, "id", ""), TRUE);
    const char *text = json_string(event, "text", "");
    gboolean refused = json_is(event, "decision", "no");

    set_call_status(entries, event, refused ? "refused" : "running");
    if (!entry)
        return;
    g_autofree char *rule = g_steal_pointer(&entry->input);
    const char *verdict = refused ? "refused" : "approved once";
    if (g_str_equal(entry->label, "asks")) {
        verdict = refused ? "not answered" : "you answered";
    } else if (json_get(event, "registries")) {
        verdict = "allowed the project's registries";
    } else if (json_is(event, "decision", "always")) {
        verdict = "approved always";
        text = rule ? rule : "";
    }
    if (json_is(event, "by", "belay"))
        verdict = json_true(event, "moot") ? "closed" : "refused without asking";
    entry->status = refused ? "failed" : "passed";
    g_free(entry->summary);
    entry->summary = g_strconcat(verdict, *text ? ": " : "", text, NULL);
}

/* Children. Each has one entry while it works, which shows the last thing that it did. */

static void on_child(Entries *entries, const cJSON *event)
{
    const char *id = json_string(event, "child", "");
    gboolean ends = json_is(event, "action", "end");

    if (!ends && !json_is(event, "action", "fork") && !json_is(event, "action", "work"))
        return;
    TraceEntry *entry = begin(entries, event, ENTRY_EVENT, "child", id);

    find(entries, "child", id, ends);
    entry->label = interned(event, "name");
    entry->status = ends ? interned(event, "status") : "running";
    text_assign(&entry->subject, ends ? entry->status : "starts");
    entry_set_body(entry, json_string(event, "reason", NULL));
    if (!entry->summary)
        entry->summary = g_strdup(json_string(event, "model", NULL));
}

static void on_child_event(Entries *entries, const cJSON *event)
{
    const cJSON *inner = json_get(event, "event");
    TraceEntry *entry = find(entries, "child", json_string(event, "child", ""), FALSE);
    gboolean is_news = json_is(inner, "type", "call") || json_is(inner, "type", "check") ||
                       json_is(inner, "type", "retry") || json_is(inner, "type", "approval");
    g_autofree char *sentence = entry && is_news ? event_sentence(inner, FALSE) : NULL;

    if (!sentence)
        return;
    g_free(entry->subject);
    entry->subject = json_is(inner, "type", "approval") ? g_strdup("waits at a gate")
                                                        : text_headline(sentence, STUB_BYTES);
}

static void stop_children(Entries *entries)
{
    GHashTableIter unfinished;
    gpointer key, index;

    g_hash_table_iter_init(&unfinished, entries->unfinished);
    while (g_hash_table_iter_next(&unfinished, &key, &index)) {
        if (!g_str_has_prefix(key, "child "))
            continue;
        TraceEntry *entry = entries_at(entries, GPOINTER_TO_UINT(index));

        entry->status = "interrupted";
        text_assign(&entry->subject, "stopped");
        entries->on_change(entries->data, GPOINTER_TO_UINT(index));
        g_hash_table_iter_remove(&unfinished);
    }
}

/* Events that are complete in themselves */

static void on_plain_event(Entries *entries, const cJSON *event)
{
    if (!entry_from_event(add(entries, event, ENTRY_VOID, NULL), event))
        g_ptr_array_set_size(entries->all, (int)entries->all->len - 1);
}

static void on_stop(Entries *entries, const cJSON *event)
{
    void_reply(entries, event);
    cancel(entries, event, "check");
    if (json_is(event, "type", "end"))
        stop_children(entries);
    on_plain_event(entries, event);
}

/* The header names the first model; only a change is news. */
static void on_model(Entries *entries, const cJSON *event)
{
    if (entries->model && (entries->model != interned(event, "model") || json_get(event, "why")))
        on_plain_event(entries, event);
    entries->model = interned(event, "model");
}

/* An indented line says how far the work in the line above has come, so only the newest stays. */
static void on_progress(Entries *entries, const cJSON *event)
{
    gboolean is_update = g_str_has_prefix(json_string(event, "text", ""), " ");
    guint count = entries->all->len;
    TraceEntry *last = count ? entries_at(entries, count - 1) : NULL;

    if (is_update && last && last == entries->progress) {
        g_free(last->subject);
        last->subject = event_trace_text(event);
        entries->on_change(entries->data, count - 1);
        return;
    }
    on_plain_event(entries, event);
    if (is_update && entries->all->len > count)
        entries->progress = entries_at(entries, count);
}

static void on_undo(Entries *entries, const cJSON *event)
{
    gint64 step = json_int(event, "step", 0), from_seq = json_int(event, "from_seq", G_MAXINT32);
    gboolean files = json_true(event, "files");

    for (guint i = 0; i < entries->all->len; i++) {
        TraceEntry *entry = entries_at(entries, i);

        if (entry->seq >= from_seq || (files && entry->changed && entry->step > step)) {
            entry->undone = TRUE;
            entries->on_change(entries->data, i);
        }
    }
    on_plain_event(entries, event);
}

void entries_fold(Entries *entries, const cJSON *event)
{
    static const struct {
        const char *type;
        void (*fold)(Entries *entries, const cJSON *event);
    } folds[] = {
        { "delta", on_delta },       { "output", on_output },
        { "reply", on_reply },       { "call", on_call },
        { "result", on_result },     { "status", on_status },
        { "check", on_check },       { "approval", on_gate },
        { "question", on_gate },     { "answer", on_answer },
        { "retry", on_stop },        { "end", on_stop },
        { "model", on_model },       { "undo", on_undo },
        { "child", on_child },       { "child_event", on_child_event },
        { "progress", on_progress },
    };
    const char *type = json_string(event, "type", "");

    for (gsize i = 0; i < G_N_ELEMENTS(folds); i++) {
        if (g_str_equal(type, folds[i].type)) {
            folds[i].fold(entries, event);
            return;
        }
    }
    on_plain_event(entries, event);
}
