#include "core/workspace/take-steps.h"

#include "core/base/child.h"
#include "core/workspace/branch.h"

#define FACT "taking"

cJSON *take_steps_new(void)
{
    cJSON *steps = cJSON_CreateObject();

    json_set_number(steps, "format", 1);
    cJSON_AddArrayToObject(steps, "refs");
    cJSON_AddArrayToObject(steps, "index");
    return steps;
}

static cJSON *add_step(cJSON *list, const char *key, const char *name, const char *before,
                       const char *after)
{
    cJSON *step = json_append_object(list);

    cJSON_AddStringToObject(step, key, name);
    json_set_string(step, "before", before);
    json_set_string(step, "after", after);
    return step;
}

void take_steps_add_ref(cJSON *steps, const char *ref, const char *before, const char *after)
{
    add_step(json_get(steps, "refs"), "ref", ref, before, after);
}

void take_steps_add_entry(cJSON *steps, const char *path, const char *before, const char *after,
                          gboolean sparse)
{
    json_set_bool(add_step(json_get(steps, "index"), "path", path, before, after), "sparse",
                  sparse);
}

/* Reading */

static void index_entry_free(gpointer entry)
{
    g_free(((IndexEntry *)entry)->value);
    g_free(entry);
}

GHashTable *take_steps_read_index(const Checkout *checkout, GError **error)
{
    /* Each is "TAG MODE ID STAGE", a tab and the path. */
    g_autoptr(GString) lines = checkout_ask(checkout, CHILD_ARGV("ls-files", "-stz"), error);
    g_autoptr(GHashTable) index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, index_entry_free);

    for (gsize at = 0; lines && at < lines->len; at += strlen(lines->str + at) + 1) {
        const char *line = lines->str + at, *tab = strchr(line, '\t');
        if (tab[-1] != '0') {
            error_set(error, BELAY_ERROR_CONFLICT,
                      "Your index has a conflict in %s. Resolve that first.", tab + 1);
            return NULL;
        }
        IndexEntry *entry = g_new(IndexEntry, 1);
        *entry = (IndexEntry){ g_strndup(line + 2, tab - line - 4), *line == 'S' };
        g_hash_table_insert(index, g_strdup(tab + 1), entry);
    }
    return lines ? g_steal_pointer(&index) : NULL;
}

/* Its value, or NULL. */
static const char *take_steps_entry(GHashTable *index, const char *path)
{
    const IndexEntry *entry = g_hash_table_lookup(index, path);

    return entry ? entry->value : NULL;
}

static gboolean reverse_refs(const Checkout *checkout, const cJSON *refs, cJSON *back,
                             GError **error)
{
    const cJSON *step;

    cJSON_ArrayForEach (step, refs) {
        const char *ref = json_string(step, "ref", ""), *after = json_string(step, "after", NULL);
        g_autoptr(GError) failure = NULL;
        g_autoptr(GString) id =
            checkout_ask(checkout, CHILD_ARGV("rev-parse", "--verify", "-q", ref), &failure);
        if (!id && !error_is(failure, BELAY_ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        if (g_strcmp0(id ? g_strchomp(id->str) : NULL, after) == 0)
            take_steps_add_ref(back, ref, after, json_string(step, "before", NULL));
    }
    return TRUE;
}

cJSON *take_steps_reverse(const Checkout *checkout, const cJSON *steps, GError **error)
{
    const cJSON *entries = json_get(steps, "index"), *step;
    g_autoptr(cJSON) back = take_steps_new();
    g_autoptr(GHashTable) index = entries->child ? take_steps_read_index(checkout, error) : NULL;

    if ((entries->child && !index) || !reverse_refs(checkout, json_get(steps, "refs"), back, error))
        return NULL;
    cJSON_ArrayForEach (step, entries) {
        const char *path = json_string(step, "path", ""), *after = json_string(step, "after", NULL);
        if (g_strcmp0(take_steps_entry(index, path), after) == 0)
            take_steps_add_entry(back, path, after, json_string(step, "before", NULL),
                                 json_true(step, "sparse"));
    }
    return g_steal_pointer(&back);
}

/* Writing */

static gboolean feed(const Checkout *checkout, const char *const *args, const GString *input,
                     GError **error)
{
    g_autoptr(GString) said =
        input->len ? checkout_run(checkout, &(CheckoutRun){ .input = input }, args, error) : NULL;

    return said || !input->len;
}

/* Mode 0 removes an entry. Removals go first, since a folder may have become a file. */
static gboolean write_index(const Checkout *checkout, const cJSON *entries, GError **error)
{
    g_autoptr(GString) removed = g_string_new(NULL), set = g_string_new(NULL);
    g_autoptr(GString) sparse = g_string_new(NULL);
    const cJSON *step;

    cJSON_ArrayForEach (step, entries) {
        const char *path = json_string(step, "path", ""), *after = json_string(step, "after", NULL);
        if (after)
            g_string_append_printf(set, "%s\t%s%c", after, path, '\0');
        else
            g_string_append_printf(removed, "0%s\t%s%c",
                                   strchr(json_string(step, "before", " "), ' '), path, '\0');
        if (after && json_true(step, "sparse"))
            g_string_append_printf(sparse, "%s%c", path, '\0');
    }
    g_string_append_len(removed, set->str, (gssize)set->len);
    return feed(checkout, CHILD_ARGV("update-index", "-z", "--index-info"), removed, error) &&
           feed(checkout, CHILD_ARGV("update-index", "--skip-worktree", "-z", "--stdin"), sparse,
                error);
}

/* git makes them one transaction, which fails unless each ref is where it is expected. */
static gboolean write_refs(const Checkout *checkout, const cJSON *refs, GError **error)
{
    g_autoptr(GString) orders = g_string_new(NULL);
    const cJSON *step;

    cJSON_ArrayForEach (step, refs) {
        const char *before = json_string(step, "before", NULL);
        const char *after = json_string(step, "after", NULL);
        const char *verb = !after ? "delete" : before ? "update" : "create";
        g_string_append_printf(orders, "%s %s%c", verb, json_string(step, "ref", ""), '\0');
        if (after)
            g_string_append_printf(orders, "%s%c", after, '\0');
        if (before)
            g_string_append_printf(orders, "%s%c", before, '\0');
    }
    return feed(checkout, CHILD_ARGV("update-ref", "--no-deref", "-m", "belay", "-z", "--stdin"),
                orders, error);
}

void take_steps_journal(Workspace *ws, const cJSON *steps)
{
    g_autofree char *text = json_print(steps);

    ledger_set(ws->ledger, FACT, text);
}

gboolean take_steps_are_journalled(Ledger *ledger)
{
    g_autofree char *text = ledger_get(ledger, FACT);

    return text && *text;
}

gboolean take_steps_run(Workspace *ws, const Checkout *checkout, const cJSON *steps, GError **error)
{
    g_autofree char *head = repository_head(ws->repository);

    if (g_strcmp0(head, ws->head) != 0 || workspace_branch_has_moved(ws))
        return error_set(error, BELAY_ERROR_CONFLICT, "Your HEAD moved just now.");
    if (!fault_allows("the index", error) ||
        !write_index(checkout, json_get(steps, "index"), error) ||
        !fault_allows("the refs", error) || !write_refs(checkout, json_get(steps, "refs"), error))
        return FALSE;
    ledger_set(ws->ledger, FACT, "");
    return TRUE;
}

gboolean take_steps_recover(Workspace *ws, GError **error)
{
    g_autofree char *text = ledger_get(ws->ledger, FACT);
    g_autoptr(cJSON) steps = text && *text ? cJSON_Parse(text) : NULL;
    g_autoptr(Checkout) checkout = steps ? checkout_open(ws->project->root) : NULL;

    if (!checkout)
        return TRUE;
    g_autoptr(cJSON) back = take_steps_reverse(checkout, steps, error);
    if (!back || !write_refs(checkout, json_get(back, "refs"), error) ||
        !write_index(checkout, json_get(back, "index"), error)) {
        g_prefix_error(error, "Cannot take back an unfinished move of your branches. ");
        return FALSE;
    }
    ledger_set(ws->ledger, FACT, "");
    return TRUE;
}
