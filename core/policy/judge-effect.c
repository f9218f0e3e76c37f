/* Judges a command after it has run, by the files that it deleted. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/policy/judgement.h"
#include "core/policy/policy.h"
#include "core/policy/removal.h"
#include "core/policy/shell.h"

/* Whether a changed path is a file of the user's that is no longer in the view. */
static gboolean is_gone(const Policy *policy, const char *path)
{
    g_autofree char *whole = g_build_filename(policy->project->root, path, NULL);
    g_autoptr(GError) error = NULL;
    struct stat info;

    if (lstat(whole, &info) != 0 || !S_ISREG(info.st_mode) ||
        is_build_product(policy->workspace, path))
        return FALSE;
    int fd = workspace_open_file(policy->workspace, whole, &error);
    if (fd >= 0)
        close(fd);
    return error_is(error, BELAY_ERROR_NOT_FOUND);
}

/* The user's files that went without a question or a rule. Ignored files count only where the text
 * meant to delete, since builds and tests remove their own all the time. */
static GPtrArray *find_losses(const Policy *policy, const Effect *effect)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *lost = g_ptr_array_new();

    for (guint i = 0; i < effect->deleted->len; i++) {
        char *path = effect->deleted->pdata[i];

        if (g_hash_table_add(seen, path) && !g_hash_table_contains(policy->last.files, path))
            g_ptr_array_add(lost, path);
    }
    for (guint i = 0; policy->last.has_unnamed_files && i < effect->changed->len; i++) {
        char *path = effect->changed->pdata[i];

        if (!g_hash_table_contains(seen, path) &&
            !g_hash_table_contains(policy->last.files, path) && is_gone(policy, path))
            g_ptr_array_add(lost, path);
    }
    return lost;
}

Gate *policy_judge_effect(Policy *policy, const char *command, const Effect *effect)
{
    if (g_strcmp0(command, policy->last.command) != 0)
        last_command_reset(&policy->last, command);
    g_autoptr(GPtrArray) lost = policy->last.asked ? NULL : find_losses(policy, effect);
    if (!lost || !lost->len)
        return NULL;

    g_autoptr(ShellScript) script = policy_read_command(policy, command, NULL);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *reason = g_strdup_printf("It deleted %u of your files, which its text did not "
                                              "name. Keep that, or undo the command?",
                                              lost->len);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    Judgement judgement = { .policy = policy,
                            .script = script,
                            .access = ACCESS_VIEW,
                            .reasons = reasons,
                            .files = lost,
                            .wanted = wanted,
                            .unwaivable = !script };

    judgement_add_cause(&judgement, GATE_DELETE, reason);
    if (!judgement.unwaivable && judgement_allows_all(&judgement, TARGET_COMMAND, TRUE))
        return NULL;
    g_ptr_array_set_size(lost, MIN(lost->len, JUDGEMENT_MAX_FILES));
    Gate *gate = judgement_gate(&judgement, command);
    gate->after = TRUE;
    return gate;
}
