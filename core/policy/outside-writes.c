#include "core/policy/outside-writes.h"

#include "core/policy/pattern.h"
#include "core/policy/removal.h"

#define CHANGE_EVERY_OPERAND "mv|tee|touch|mkdir|rmdir|chmod|chown|chgrp|truncate"
#define CHANGE_LAST_OPERAND "cp|ln|install|rsync"
#define HARMLESS "/tmp|/tmp/*|/dev/null|/dev/std*|/dev/fd/*|/dev/tcp/*|/dev/udp/*"

static gboolean is_outside(const Project *project, const SimpleCommand *simple, const Word *word)
{
    g_autofree char *path = shell_resolve(simple->folder, word->glob);

    return path && !is_in_project(project, path) && !choice_matches(HARMLESS, path);
}

const char *outside_write(const Project *project, const SimpleCommand *simple)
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
