/* remember: keeps a fact for later sessions, tied to the content of its source. */
#include "core/base/text.h"
#include "core/memory/facts.h"
#include "core/proof/checks.h"

enum {
    MAX_FACT_BYTES = 2000
};

static gboolean rest_on_file(Call *call, cJSON *fact, const char *source)
{
    Workspace *ws = call->env->workspace;
    g_autofree char *path = g_strdup(source);
    g_autofree char *id = facts_file_id(ws, path);

    if (!id && strpbrk(path, ":#")) { /* src/main.c:12 */
        *strpbrk(path, ":#") = '\0';
        id = facts_file_id(ws, path);
    }
    g_autofree char *resolved = id ? workspace_resolve(ws, path, NULL) : NULL;
    if (!resolved)
        return FALSE;
    json_set_string(fact, "basis", "path");
    json_set_string(fact, "source", resolved);
    json_set_string(fact, "content", id);
    return TRUE;
}

/* The source names a command, or a task, whose check belay has seen pass on this very content. */
static gboolean rest_on_check(Call *call, cJSON *fact, const char *source)
{
    const cJSON *evidence = call_state(call)->evidence, *result;
    const char *command = NULL;

    cJSON_ArrayForEach (result, evidence)
        if (json_is(result, "command", source) || json_is(result, "task", source))
            command = json_string(result, "command", NULL);
    const char *revision = command ? call_revision(call, NULL) : NULL;
    result = revision ? evidence_find(evidence, command, revision, FALSE) : NULL;
    if (!json_true(result, "ok"))
        return FALSE;
    json_set_string(fact, "basis", "check");
    json_set_printf(fact, "source",
                    json_is(result, "by", "user") ? "%s" : "the model's own check `%s`", command);
    json_set_string(fact, "content", revision);
    return TRUE;
}

/* belay can be asked to run one of the user's checks for it. */
static void run_if_a_check(Call *call, const char *source)
{
    const State *state = call_state(call);

    for (guint i = 0; call_is_the_leads(call) && i < state->card->checks->len; i++) {
        const Check *check = state->card->checks->pdata[i];
        if (check->kind == CHECK_RUN && g_str_equal(check->text, source))
            checks_run(call->actor, source, NULL, call->text, NULL);
    }
}

static const char *find_basis(Call *call, cJSON *fact, const char *source)
{

    if (text_is_blank(source))
        return "a hypothesis, as it has no source";
    json_set_string(fact, "source", source);
    if (g_str_has_prefix(source, "https://") || g_str_has_prefix(source, "http://")) {
        json_set_string(fact, "basis", "url");
        return "sourced";
    }
    if (rest_on_check(call, fact, source))
        return "verified";
    if (rest_on_file(call, fact, source))
        return "sourced";
    run_if_a_check(call, source);
    return rest_on_check(call, fact, source)
               ? "verified"
               : "a hypothesis: the source is no file, no URL, and no check that passes now";
}

static gboolean remember_run(Call *call, GError **error)
{

    g_autofree char *text = policy_mask(call->env->policy, json_string(call->args, "fact", ""));
    const char *expiry = json_string(call->args, "expires", NULL);
    g_autoptr(cJSON) fact = json_typed("fact");
    gint64 expires;

    if (text_is_blank(text) || strlen(text) > MAX_FACT_BYTES)
        return error_set(error, BELAY_ERROR_ARGUMENT, "Give one statement, of at most %d bytes.",
                         MAX_FACT_BYTES);
    if (!facts_parse_expiry(text_is_blank(expiry) ? "30 days" : expiry, &expires, error))
        return FALSE;
    g_autofree char *source = policy_mask(call->env->policy, json_string(call->args, "source", ""));
    const char *status = find_basis(call, fact, source);
    json_set_string(fact, "fact", g_strstrip(text));
    json_set_string(fact, "kind", json_string(call->args, "kind", "fact"));
    json_set_number(fact, "expires", (double)expires);
    if (!call_remember(call, fact, error))
        return FALSE;
    g_string_append_printf(call->text, "Remembered as %s.", status);
    return TRUE;
}

const Tool tool_remember = {
    .name = "remember",
    .description = "Keep a fact, decision or risk for later sessions. source is a path, URL or "
                   "check; expires is like 7d.",
    .schema = "{\"type\":\"object\",\"required\":[\"fact\"],\"properties\":{"
              "\"fact\":{\"type\":\"string\"},\"source\":{\"type\":\"string\"},"
              "\"expires\":{\"type\":\"string\"},"
              "\"kind\":{\"type\":\"string\",\"enum\":[\"fact\",\"decision\",\"risk\"]}}}",
    .effect = TOOL_READS,
    .rank = TOOL_EXTRA,
    .subject = "fact",
    .run = remember_run,
};
