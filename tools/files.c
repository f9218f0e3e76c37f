#include "tools/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/glob.h"
#include "core/base/text.h"
#include "core/syntax/syntax.h"
#include "tools/instructions.h"
#include "tools/lookalike.h"
#include "tools/orphans.h"
#include "tools/skillfile.h"
#include "tools/web/web.h"

enum {
    LISTED_NEIGHBOURS = 40,
    GENERATED_MARK_BYTES = 400,
    COMMAND_MS = 60000,
};

static void add_neighbours(Call *call, const char *path, GError *problem)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GPtrArray) names = NULL;

    while (!(names = workspace_list(call->env->workspace, folder, NULL))) {
        g_autofree char *child = folder;
        folder = g_path_get_dirname(child);
        if (g_str_equal(folder, child))
            return;
    }
    if (names->len == 0)
        return;
    gboolean more = names->len > LISTED_NEIGHBOURS;
    g_ptr_array_set_size(names, (int)MIN(names->len, LISTED_NEIGHBOURS));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = names->pdata[i];
        names->pdata[i] = lookalike_spell(name);
    }
    g_autofree char *list = text_join(names, ", ");
    g_autofree char *message = problem->message;
    problem->message = g_strdup_printf("%s The folder \"%s\" holds: %s%s", message, folder, list,
                                       more ? " and more; see list_directory." : "");
}

mode_t files_mode(Workspace *ws, const char *path, GError **error)
{
    int fd = workspace_open_file(ws, path, error);
    struct stat info = { 0 };

    if (fd >= 0) {
        fstat(fd, &info);
        close(fd);
    }
    return info.st_mode;
}

static char *find_lookalike(Workspace *ws, const char *path)
{
    g_autoptr(GError) error = NULL;

    files_mode(ws, path, &error);
    return error_is(error, BELAY_ERROR_NOT_FOUND) ? lookalike_find(ws, path) : NULL;
}

static void tell_real_name(Call *call, const char *path)
{
    g_autofree char *spelled = lookalike_spell(path);

    g_string_append_printf(call->text,
                           "\n[The name only looks like the one that you typed. In a "
                           "command, write $'%s'.]",
                           spelled);
}

gboolean files_run(Call *call, gboolean (*work)(Call *, const FileTarget *, GError **),
                   GError **error)
{
    const char *given = json_string(call->args, "path", "");
    g_autofree char *real = *given ? find_lookalike(call->env->workspace, given) : g_strdup(".");
    FileTarget target = { .given = real ? real : given };
    g_autofree char *resolved = workspace_resolve(call->env->workspace, target.given, error);
    g_autoptr(GError) problem = NULL;

    if (!resolved || (call->tool->effect == TOOL_EDITS && !web_allows_edit(call, error)) ||
        !call_permit(call, resolved, error))
        return FALSE;
    target.resolved = resolved;

    g_autoptr(Instructions) nested = instructions_find(call, resolved);
    call->room -= MIN(nested->text->len, call->room / 2);
    if (work(call, &target, &problem)) {
        if (real && *given)
            tell_real_name(call, real);
        instructions_give(nested, call);
        return TRUE;
    }
    if (error_is(problem, BELAY_ERROR_NOT_FOUND))
        add_neighbours(call, target.given, problem);
    g_propagate_error(error, g_steal_pointer(&problem));
    return FALSE;
}

void files_attach_image(Call *call, const char *media_type, const char *base64)
{
    cJSON *images = json_get(call->result, "images");
    cJSON *image =
        json_append_object(images ? images : cJSON_AddArrayToObject(call->result, "images"));

    json_set_string(image, "media_type", media_type);
    json_set_string(image, "base64", base64);
}

char *files_path_for_command(const Project *project, const char *resolved)
{
    if (g_path_is_absolute(resolved))
        return g_strdup(resolved);
    g_autofree char *whole = g_canonicalize_filename(resolved, project->root);
    g_autofree char *inside = g_strconcat(project->start, "/", NULL);
    if (g_str_equal(whole, project->start))
        return g_strdup(".");
    if (g_str_has_prefix(whole, inside))
        return g_strconcat("./", whole + strlen(inside), NULL);
    GString *path = g_string_new(NULL);
    for (const char *at = project->start + strlen(project->root); (at = strchr(at, '/')); at++)
        g_string_append(path, "../");
    return g_string_free(g_string_append(path, g_str_equal(resolved, ".") ? "" : resolved), FALSE);
}

CommandResult *files_command(Call *call, const char *text, GBytes *input, GError **error)
{
    Command command = {
        .text = text, .timeout_ms = COMMAND_MS, .input = input, .uses_own_programs = TRUE
    };
    g_autoptr(CommandResult) result = call_run(call, &command, RUN_QUIETLY, error);

    return result && cancel_allows(call->env->cancel, error) ? g_steal_pointer(&result) : NULL;
}

Document *files_load(Call *call, const FileTarget *target, GError **error)
{
    g_autoptr(GBytes) stored =
        workspace_read(call->env->workspace, target->given, DOCUMENT_LIMIT, error);

    return stored ? document_new(stored, target->given, error) : NULL;
}

/* The prompt says nothing of skills until there is one, so a first skill is guided from here. */
static void review_skill(Call *call, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = instructions_read(call->env, path, NULL);
    g_autoptr(SkillFile) skill = skill_file_parse(text ? text : "", &error);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(folder);
    const char *flaw = skill ? skill_file_flaw(skill, name) : error->message;

    if (!glob_matches_path(".*/skills/*/" SKILL_FILE, path))
        g_string_append(call->text, "\nA skill for later sessions belongs in " SKILL_FOLDER
                                    "/NAME/" SKILL_FILE " at the project's root.");
    else if (flaw)
        g_string_append_printf(call->text, "\n%s", flaw);
}

/* Such a mark stands in a comment at the top. */
static gboolean says_it_is_generated(GBytes *content)
{
    gsize size = 0;
    const char *bytes = content ? g_bytes_get_data(content, &size) : NULL;
    g_autofree char *top = g_strndup(size ? bytes : "", MIN(size, GENERATED_MARK_BYTES));

    return g_regex_match_simple(
        "^\\W.*(@generated\\b|\\b(generated|made by)\\b.*\\bdo not (edit|modify)\\b)", top,
        G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0);
}

gboolean files_is_writable(Workspace *ws, const char *path, GError **error)
{
    mode_t mode = files_mode(ws, path, NULL);

    return !mode || mode & S_IWUSR ||
           error_set(error, BELAY_ERROR_ARGUMENT,
                     "%s is read-only, so nothing was written. It may be generated or locked: look "
                     "for its source. If it must change, run chmod u+w on it first, and tell the "
                     "user.",
                     path);
}

gboolean files_store(Call *call, const FileTarget *target, GBytes *before, GBytes *after,
                     GError **error)
{
    if (!files_is_writable(call->env->workspace, target->given, error) ||
        !workspace_write(call->env->workspace, target->given, after, error)) {
        g_string_truncate(call->text, 0); /* It tells of the write as done. */
        return FALSE;
    }
    g_autofree char *errors = syntax_new_errors(target->resolved, before, after);
    if (errors) {
        g_string_append_printf(call->text, "\nBut the file now has a syntax error:\n%s", errors);
        json_set_string(call->result, "summary", "new syntax error");
    } else if (!json_get(call->args, "patch")) { /* Its later files may hold the uses. */
        orphans_report(call, target->resolved, before, after);
    }
    if (says_it_is_generated(before))
        g_string_append(call->text, "\nThis file says that it is generated, so your change will be "
                                    "lost. Change its source, and run the generator.");
    if (glob_matches_path(SKILL_FILE, target->resolved))
        review_skill(call, target->resolved);
    return TRUE;
}

static char *fingerprint(GBytes *content)
{
    return content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content) : g_strdup("large");
}

FileKnowledge files_knowledge(const Call *call, const FileTarget *target, GBytes *content)
{
    g_autofree char *key = g_strconcat("seen ", target->resolved, NULL);
    const char *note = call_noted(call, key);
    FileKnowledge knowledge = { .known = note != NULL, .unseen_line = 1 };

    if (note) {
        g_autofree char *now = fingerprint(content);
        char *then = NULL;
        gint64 line = g_ascii_strtoll(note, &then, 10);

        knowledge.current = *then == ' ' && g_str_equal(then + 1, now);
        knowledge.unseen_line = knowledge.current ? line : 1;
    }
    return knowledge;
}

void files_note_seen(Call *call, const FileTarget *target, GBytes *content, gint64 unseen_line)
{
    g_autofree char *key = g_strconcat("seen ", target->resolved, NULL);
    g_autofree char *now = fingerprint(content);
    g_autofree char *note = g_strdup_printf("%" G_GINT64_FORMAT " %s", unseen_line, now);

    call_note(call, key, note);
}
