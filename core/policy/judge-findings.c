#include "core/policy/judge-findings.h"

#include "core/base/string-list.h"
#include "core/policy/pattern.h"
#include "core/policy/removal.h"
#include "core/policy/ssh-rules.h"

/* What is removed in a container or on a server cannot be looked up, so only /tmp is let pass. */
static gboolean removes_remote_files(const SimpleCommand *simple, RemovalKind files)
{
    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++)
        if (!choice_matches("-*|/tmp/*|…", words_text(simple->words, i)))
            return TRUE;
    return files != REMOVES_OPERANDS || simple->feeder;
}

static char *explain(const Policy *policy, const Finding *finding, guint files)
{
    g_autofree char *typed = judgement_quote(policy, finding->typed);
    g_autofree char *found = judgement_quote(policy, finding->found);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "\"%s\"", typed);
    if (finding->found != finding->typed)
        g_string_append_printf(text, " runs \"%s\"%s%s, which", found,
                               finding->file ? " from " : "", finding->file ? finding->file : "");
    g_string_append_printf(text, " %s", finding->danger->does);
    if (files)
        g_string_append_printf(text, ": %u of yours %s at stake", files, files == 1 ? "is" : "are");
    g_string_append(text,
                    finding->is_edited ? ". The agent has changed a file that decides this." : ".");
    return g_string_free(text, FALSE);
}

/* A rule for `npm run reset` is about the script as the user has it, not as the agent rewrote it.
 */
static gboolean defeats_rules(const Finding *finding)
{
    return finding->is_edited && !finding->outlasts_edits;
}

static gboolean is_waived(const Judgement *judgement, const Finding *finding)
{
    const Policy *policy = judgement->policy;

    return judgement->access != ACCESS_HOST && policy->mode != MODE_PLAN &&
           !policy_requires(policy, finding->danger->kind) && !defeats_rules(finding) &&
           (judgement_allows(judgement, TARGET_COMMAND, finding->typed) ||
            judgement_allows(judgement, TARGET_COMMAND, finding->found));
}

/* Whether a command that removes files puts any of the user's at stake. Adds those to `files`. */
static gboolean removes_users_files(Judgement *judgement, const Finding *finding, GPtrArray *files)
{
    Policy *policy = judgement->policy;
    Removal removal = { .project = policy->project,
                        .workspace = policy->workspace,
                        .on_host = judgement->access == ACCESS_HOST,
                        .over_ssh = ssh_rules_apply(policy, judgement->access),
                        .files = files };

    if (finding->found->remote)
        return removes_remote_files(finding->found, finding->danger->files);
    removal_find_files(&removal, finding->found, finding->danger->files);
    policy->last.has_unnamed_files |= removal.has_unnamed_files;
    /* Which unnamed files went is asked afterwards, from the effect. That cannot be done for a
     * command that asks beforehand, as a call has only one gate. */
    gboolean asks_anyway = judgement->access != ACCESS_VIEW && !judgement->has_network;
    return files->len || (removal.has_unnamed_files && asks_anyway);
}

/* Adds a cause unless a rule waives the finding. Returns whether it did. */
static gboolean judge_finding(Judgement *judgement, const Finding *finding)
{
    Policy *policy = judgement->policy;
    gboolean on_host = judgement->access == ACCESS_HOST;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    /* On the host, every command asks as it is. */
    if ((on_host && finding->is_guess && finding->danger->kind == GATE_SERVICE) ||
        (finding->danger->files != REMOVES_NO_FILES &&
         !removes_users_files(judgement, finding, files)))
        return FALSE;
    if (is_waived(judgement, finding)) {
        for (guint i = 0; i < files->len; i++)
            g_hash_table_add(policy->last.files, g_strdup(files->pdata[i]));
        return FALSE;
    }
    g_autofree char *reason = explain(policy, finding, files->len);
    judgement_add_cause(judgement, finding->danger->kind, reason);
    for (guint i = 0; i < files->len && judgement->files->len < JUDGEMENT_MAX_FILES; i++)
        string_list_add_once(judgement->files, files->pdata[i]);
    judgement->unwaivable |= defeats_rules(finding);
    judgement->is_edited |= finding->is_edited;
    if (!on_host)
        judgement_want_rule(judgement, TARGET_COMMAND, finding->typed);
    return TRUE;
}

void judge_findings(Judgement *judgement, const Findings *findings, const Reach *reach)
{
    gboolean is_outside = FALSE;

    for (guint i = 0; i < findings->list->len; i++) {
        const Finding *finding = findings->list->pdata[i];

        is_outside |=
            judge_finding(judgement, finding) && finding->danger->files == REMOVES_NO_FILES;
    }
    if (is_outside && reach->kinds && judgement->access != ACCESS_HOST) {
        g_autofree char *places = reach_describe(reach);
        g_ptr_array_add(judgement->reasons,
                        g_strdup_printf("It can reach %s, where undo cannot help.", places));
    }
}
