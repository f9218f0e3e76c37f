#include "core/policy/ssh-rules.h"

#include "core/base/text.h"
#include "core/policy/pattern.h"
#include "core/policy/policy-private.h"
#include "core/policy/removal.h"

#define CHANGE_EVERY_OPERAND "mv|tee|touch|mkdir|rmdir|chmod|chown|chgrp|truncate"
#define CHANGE_LAST_OPERAND "cp|ln|install|rsync"
#define HARMLESS "/tmp|/tmp/*|/dev/null|/dev/std*|/dev/fd/*|/dev/tcp/*|/dev/udp/*"
#define PATH_CHARACTERS 60

gboolean ssh_rules_apply(const Policy *policy, Access access)
{
    return access != ACCESS_HOST && !workspace_confines(policy->workspace) &&
           workspace_place(policy->workspace)->kind == PLACE_REMOTE;
}

static gboolean is_outside(const Project *project, const SimpleCommand *simple, const Word *word)
{
    g_autofree char *path = shell_resolve(simple->folder, word->glob);

    return path && !is_in_project(project, path) && !choice_matches(HARMLESS, path);
}

/* The first file outside the project that the text says it changes; or NULL. */
static const char *outside_write(const Project *project, const SimpleCommand *simple)
{
    guint program = simple_program(simple), count = simple->words->len;
    gboolean edits =
        simple_is(simple, "sed|perl") && simple_has_option(simple, program, "-i|--in-place");
    guint first = simple_is(simple, CHANGE_EVERY_OPERAND)           ? program + 1
                  : edits || simple_is(simple, CHANGE_LAST_OPERAND) ? MAX(count - 1, program + 1)
                                                                    : count;

    if (simple->output_file && is_outside(project, simple, simple->output_file))
        return simple->output_file->text;
    for (guint i = first; i < count; i++) {
        const Word *word = simple->words->pdata[i];

        if (word->text[0] != '-' && is_outside(project, simple, word))
            return word->text;
    }
    return NULL;
}

void ssh_rules_judge(const Policy *policy, const ShellScript *script, SshCause add, gpointer data)
{
    if (policy_requires(policy, GATE_NETWORK))
        add(data, GATE_NETWORK, "Over ssh every command has the network.");
    for (guint i = 0; i < script->commands->len; i++) {
        const char *path = outside_write(policy->project, script->commands->pdata[i]);

        if (!path)
            continue;
        g_autofree char *name = text_headline(path, PATH_CHARACTERS);
        g_autofree char *reason = g_strdup_printf(
            "It changes %s on the other machine, outside the project, where undo cannot help.",
            name);
        add(data, GATE_SERVICE, reason);
    }
}
