/* A session becomes a card: its contract, and the project as it was when the session began. */
#include <sys/stat.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/bench/cards.h"
#include "core/bench/stage.h"
#include "core/bench/trace.h"

/* All that the person asked for, since a later message may correct the first. */
static char *goal_of(const cJSON *trace)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    const cJSON *event;

    cJSON_ArrayForEach (event, trace)
        if (trace_is(event, "user"))
            g_ptr_array_add(texts, (char *)json_string(event, "text", ""));
    return text_join(texts, "\n\n");
}

static cJSON *card_of(const cJSON *trace)
{
    const cJSON *contract = trace_last(trace, "card");
    const cJSON *given = json_get(contract, "card"), *check;
    cJSON *card = cJSON_IsObject(given) ? cJSON_Duplicate(given, TRUE) : cJSON_CreateObject();
    cJSON *checks = cJSON_CreateArray();
    g_auto(GStrv) commands = json_strv(contract, "checks");
    g_autofree char *goal = goal_of(trace);

    for (char **command = commands; *command; command++)
        json_set_string(json_append_object(checks), "run", *command);
    cJSON_ArrayForEach (check, json_get(given, "acceptance_checks"))
        if (json_get(check, "hidden") ||
            !g_strv_contains((const char *const *)commands, json_string(check, "run", "")))
            cJSON_AddItemToArray(checks, cJSON_Duplicate(check, TRUE));
    json_set_take(card, "acceptance_checks", checks);
    if (*goal)
        json_set_string(card, "goal", goal);
    return card;
}

/* Whether the file, or its absence, dates from before that time. */
static gboolean is_older(const char *path, gint64 time_ms)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat status;

    if (lstat(path, &status) != 0)
        return is_older(parent, time_ms);
    return status.st_ctim.tv_sec * 1000 + status.st_ctim.tv_nsec / 1000000 <= time_ms;
}

/* The files that are not as in the commit; outside git, all files. */
static GPtrArray *uncommitted(const char *root, const char *commit, GError **error)
{
    if (!commit)
        return stage_names(root, error);
    GPtrArray *changed = stage_split_take(stage_git(root, NULL, error, "diff", "-z", "--name-only",
                                                    "--no-renames", commit, "--", NULL));
    GPtrArray *new = changed ? stage_split_take(stage_git(root, NULL, NULL, "ls-files", "-z",
                                                          "--others", "--exclude-standard", NULL))
                             : NULL;
    if (new)
        g_ptr_array_extend_and_steal(changed, new);
    return changed;
}

static gboolean keep_start(const Project *project, const cJSON *session, const char *folder,
                           cJSON *bench, GPtrArray *warnings, GError **error)
{
    const char *commit = json_string(session, "commit", NULL);
    g_autoptr(GPtrArray) names = uncommitted(project->root, commit, error);
    g_autoptr(GPtrArray) removed = g_ptr_array_new();
    g_autoptr(GPtrArray) newer = g_ptr_array_new();
    g_autofree char *start = g_build_filename(folder, "start", NULL);

    if (!names || !paths_make_folder(start, error))
        return FALSE;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(project->root, names->pdata[i], NULL);
        if (g_str_has_prefix(folder, path) && folder[strlen(path)] == '/')
            continue;
        if (!is_older(path, json_int(session, "time", 0)))
            g_ptr_array_add(newer, names->pdata[i]);
        else if (!stage_has(project->root, names->pdata[i]))
            g_ptr_array_add(removed, names->pdata[i]);
        else if (!stage_copy(project->root, names->pdata[i], start, error))
            return FALSE;
    }
    json_set_number(bench, "version", CARDS_VERSION);
    json_set_string(bench, "repository", commit ? project->root : NULL);
    json_set_string(bench, "commit", commit);
    if (removed->len)
        json_set_strings(bench, "remove", removed);

    g_autofree char *list = text_join(newer, ", ");
    g_autofree char *headline = text_headline(list, 200);
    if (newer->len)
        g_ptr_array_add(warnings, g_strdup_printf("These changed after the session began, so the "
                                                  "card has them only as committed: %s. Put other "
                                                  "versions in %s.",
                                                  headline, start));
    return TRUE;
}

static gboolean changed_files(const cJSON *event)
{
    return trace_is(event, "result") && json_get(event, "changed");
}

/* What the user's checks said of the starting content: "failed" if any did, "passed", or NULL. */
static const char *result_at_start(const cJSON *trace)
{
    const char *result = NULL;
    gboolean has_changed = FALSE;
    const cJSON *event;

    cJSON_ArrayForEach (event, trace) {
        gboolean is_first_check =
            !has_changed && trace_is(event, "check") && json_is(event, "by", "user");

        if (trace_is(event, "review") && json_is(event, "action", "accept"))
            break; /* From here on, a baseline is of other content. */
        has_changed |= changed_files(event);
        if (is_first_check ? !json_true(event, "ok")
                           : trace_is(event, "baseline") && json_is(event, "result", "failed"))
            return "failed";
        if (is_first_check || (trace_is(event, "baseline") && json_is(event, "result", "passed")))
            result = "passed";
    }
    return result;
}

/* Checks that pass on the start would score a model that did nothing as if it had done the task. */
static void guard_against_idling(const cJSON *trace, cJSON *bench, GPtrArray *warnings)
{
    const char *result = result_at_start(trace);
    gboolean has_failed = trace_has_failed(trace), needs_change = has_failed;
    const cJSON *event;

    cJSON_ArrayForEach (event, trace)
        needs_change |= changed_files(event);
    json_set_bool(bench, "needs_change", needs_change);
    if (g_strcmp0(result, "passed") == 0 || (!result && has_failed && trace_last(trace, "check")))
        g_ptr_array_add(
            warnings, g_strdup_printf("The card's checks %s on its start, so a change that misses "
                                      "the goal can pass them too. Add one that fails until the "
                                      "work is done.",
                                      result ? "already pass" : "may already pass"));
}

static gboolean write_for_editing(const char *path, const cJSON *value, GError **error)
{
    char *printed = cJSON_Print(value);
    g_autofree char *text = g_strconcat(printed, "\n", NULL);

    cJSON_free(printed);
    return g_file_set_contents(path, text, -1, error);
}

char *cards_capture(const Project *project, const cJSON *trace, const char *suite,
                    GPtrArray *warnings, GError **error)
{
    const cJSON *session = trace_first(trace, "session");
    const char *id = json_string(session, "session", "session");
    g_autofree char *parent = g_canonicalize_filename(suite, NULL);
    g_autofree char *folder = g_build_filename(parent, id, NULL);
    g_autofree char *path = g_build_filename(folder, "card.json", NULL);
    g_autoptr(cJSON) card = card_of(trace);

    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_set(error, BELAY_ERROR_USAGE, "%s exists. Remove it, or name another --out.", path);
        return NULL;
    }
    if (!json_get(card, "goal")) {
        error_set(error, BELAY_ERROR_USAGE, "The session %s was given no task.", id);
        return NULL;
    }
    json_set_string(card, "task_id", id);
    if (!cJSON_GetArraySize(json_get(card, "acceptance_checks")))
        g_ptr_array_add(warnings, g_strdup("The session had no check. Add one under "
                                           "acceptance_checks, or the card cannot be scored."));
    g_autoptr(cJSON) bench = cJSON_CreateObject();
    g_autofree char *extras = g_build_filename(folder, CARDS_EXTRAS, NULL);
    guard_against_idling(trace, bench, warnings);
    gboolean written = keep_start(project, session, folder, bench, warnings, error) &&
                       write_for_editing(extras, bench, error) &&
                       write_for_editing(path, card, error);
    return written ? g_steal_pointer(&path) : NULL;
}
