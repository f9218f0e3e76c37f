/* remember: keeps a fact for later sessions, tied to the content of its source. The fact is only a
 * hypothesis unless belay finds its quote there. */
#include "core/base/text.h"
#include "core/journal/recall.h"
#include "core/memory/facts.h"
#include "core/memory/quotes.h"
#include "core/proof/checks.h"

enum {
    MAX_FACT_BYTES = 2000,
    MAX_SOURCE_BYTES = 16 << 20,
};

#define NO_QUOTE "For more, give as quote the source's exact words that say so"

typedef struct {
    Call *call;
    cJSON *fact; /* Out: basis, source, content and quote. */
    const char *text, *source;
    const char *quote; /* The statement itself, where the model gave none. */
} Claim;

static const char *found(const Claim *claim, const char *basis)
{
    if (claim->quote != claim->text && !quote_touches(claim->quote, claim->text))
        return "a hypothesis: the quote is there, but shares no word with the fact. For more, "
               "quote the passage that says so, and word the fact like it";
    json_set_string(claim->fact, "basis", basis);
    json_set_string(claim->fact, "quote", claim->quote);
    return "sourced";
}

/* From the host on, and without a fragment or a last slash. */
static char *page_of(const char *url)
{
    const char *scheme = strstr(url, "://"), *start = scheme ? scheme + strlen("://") : url;
    gsize length = strcspn(start, "# \n");

    return g_strndup(start, length - (length && start[length - 1] == '/'));
}

static gboolean page_has_quote(const char *tool, const char *subject, const char *text,
                               gconstpointer data)
{
    const Claim *claim = data;
    /* The first line is belay's own, and names the address at which any redirects ended. */
    const char *body = strchr(text, '\n');

    if (!g_str_equal(tool, "fetch_url") || !body)
        return FALSE;
    g_autofree char *wanted = page_of(claim->source), *asked = page_of(subject);
    g_autofree char *named = g_strdup_printf(" %s. ", claim->source);
    return (g_str_equal(wanted, asked) || g_strstr_len(text, body - text, named)) &&
           quote_stands_in(claim->quote, body);
}

static const char *rest_on_page(const Claim *claim)
{
    return call_find_output(claim->call, page_has_quote, claim)
               ? found(claim, "url")
               : "a hypothesis: fetch_url brought no such page with that passage. " NO_QUOTE;
}

static gboolean shows_quote(G_GNUC_UNUSED const char *tool, G_GNUC_UNUSED const char *subject,
                            const char *text, gconstpointer data)
{
    return quote_lines_stand_in(((const Claim *)data)->quote, text);
}

static gboolean content_has_quote(GBytes *content, const char *quote)
{
    gsize size = 0;
    const char *bytes = content ? g_bytes_get_data(content, &size) : NULL;
    g_autofree char *text = g_strndup(size ? bytes : "", size);

    return quote_stands_in(quote, text);
}

/* What the agent wrote is no source for what it says. */
static gboolean users_file_has_quote(const Claim *claim, const char *resolved)
{
    g_autofree char *path = g_canonicalize_filename(resolved, claim->call->env->project->root);
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? text_load(path, NULL) : NULL;

    return text && quote_stands_in(claim->quote, text);
}

/* NULL if the source is no file. */
static const char *rest_on_file(const Claim *claim)
{
    Workspace *ws = claim->call->env->workspace;
    g_autofree char *path = g_strdup(claim->source);
    g_autofree char *id = facts_file_id(ws, path);

    if (!id && strpbrk(path, ":#")) { /* src/main.c:12 */
        *strpbrk(path, ":#") = '\0';
        id = facts_file_id(ws, path);
    }
    g_autofree char *resolved = id ? workspace_resolve(ws, path, NULL) : NULL;
    if (!resolved)
        return NULL;
    g_autoptr(GBytes) content = workspace_read(ws, path, MAX_SOURCE_BYTES, NULL);

    json_set_string(claim->fact, "source", resolved);
    json_set_string(claim->fact, "content", id);
    if (!content_has_quote(content, claim->quote))
        return "a hypothesis: the file has no such passage. " NO_QUOTE;
    if (!users_file_has_quote(claim, resolved))
        return "a hypothesis: only your own edit of the file says so";
    return call_find_output(claim->call, shows_quote, claim)
               ? found(claim, "path")
               : "a hypothesis: you have not read that passage in this session";
}

/* The newest result on this very content of the command, or the task, that the source names. */
static const cJSON *find_result(const Claim *claim)
{
    const cJSON *evidence = call_state(claim->call)->evidence, *result;
    const char *command = NULL;

    cJSON_ArrayForEach (result, evidence)
        if (json_is(result, "kind", "run") &&
            (json_is(result, "command", claim->source) || json_is(result, "task", claim->source)))
            command = json_string(result, "command", NULL);
    const char *revision = command ? call_revision(claim->call, NULL) : NULL;
    return revision ? evidence_find(evidence, command, revision, FALSE) : NULL;
}

static const char *rest_on_check(const Claim *claim, const cJSON *result)
{
    const char *command = json_string(result, "command", "");

    if (!json_true(result, "ok"))
        return "a hypothesis: that check fails";
    if (!json_is(result, "by", "user"))
        return "a hypothesis: only a check of the user's verifies a fact";
    g_autofree char *ref = recall_ref(json_int(result, "seq", 0));
    g_autofree char *output = call_recall_ref(claim->call, ref, NULL);
    gboolean is_quoted = output && quote_stands_in(claim->quote, output);
    g_autofree char *shown = g_strconcat(command, " ", is_quoted ? claim->quote : "", NULL);

    if ((!is_quoted && claim->quote != claim->text) || !quote_bears_on(shown, claim->text))
        return "a hypothesis: the check passes, but does not show this. For more, give as quote "
               "the line of its output that does, and word the fact like it";
    json_set_string(claim->fact, "source", command);
    json_set_string(claim->fact, "content", json_string(result, "revision", ""));
    json_set_string(claim->fact, "basis", "check");
    json_set_string(claim->fact, "quote", is_quoted ? claim->quote : NULL);
    return "verified";
}

/* Returns what the fact is, for the model. */
static const char *find_basis(const Claim *claim)
{
    Call *call = claim->call;

    if (text_is_blank(claim->source))
        return "a hypothesis, as it has no source";
    json_set_string(claim->fact, "source", claim->source);
    if (g_str_has_prefix(claim->source, "https://") || g_str_has_prefix(claim->source, "http://"))
        return rest_on_page(claim);
    /* belay can be asked to run one of the user's checks for it. */
    if (!json_true(find_result(claim), "ok") && call_is_the_leads(call) &&
        card_has_check(call_state(call)->card, CHECK_RUN, claim->source))
        checks_run(call->actor, claim->source, NULL, call->text, NULL);
    const cJSON *result = find_result(claim);
    const char *status = result ? rest_on_check(claim, result) : rest_on_file(claim);

    return status ? status
                  : "a hypothesis: the source is no file, no URL, and no check that has run";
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
    g_autofree char *quote = policy_mask(call->env->policy, json_string(call->args, "quote", ""));
    if (strlen(quote) > MAX_FACT_BYTES)
        return error_set(error, BELAY_ERROR_ARGUMENT, "Quote at most %d bytes.", MAX_FACT_BYTES);
    g_strstrip(text);
    const char *status =
        find_basis(&(Claim){ call, fact, text, source, *g_strstrip(quote) ? quote : text });
    json_set_string(fact, "fact", text);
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
                   "check, and quote its exact words; expires is like 7d.",
    .schema = "{\"type\":\"object\",\"required\":[\"fact\"],\"properties\":{"
              "\"fact\":{\"type\":\"string\"},\"source\":{\"type\":\"string\"},"
              "\"quote\":{\"type\":\"string\"},\"expires\":{\"type\":\"string\"},"
              "\"kind\":{\"type\":\"string\",\"enum\":[\"fact\",\"decision\",\"risk\"]}}}",
    .effect = TOOL_READS,
    .rank = TOOL_EXTRA,
    .subject = "fact",
    .run = remember_run,
};
