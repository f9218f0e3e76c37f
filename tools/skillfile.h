/* A SKILL.md: YAML front matter with a name and a description, then Markdown. Pure. */
#pragma once
#include <glib.h>

#define SKILL_FILE "SKILL.md"
#define SKILL_FOLDER ".agents/skills"
#define SKILL_DESCRIPTION_CHARACTERS 1024

typedef struct {
    char *name; /* NULL when the file gives none. */
    char *description;
    char *body;
    gboolean for_people; /* disable-model-invocation: the model must not choose it by itself. */
} SkillFile;

/* `text` has \n for line ends. Fails without front matter or a description. */
SkillFile *skill_file_parse(const char *text, GError **error);
void skill_file_free(SkillFile *skill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SkillFile, skill_file_free)

/* A sentence on a fault that does not keep the skill from being used; or NULL. */
const char *skill_file_flaw(const SkillFile *skill, const char *folder_name);
