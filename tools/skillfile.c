#include "tools/skillfile.h"

#include "core/base/error.h"

static gboolean is_fence(const char *line)
{
    return g_str_has_prefix(line, "---") && line[3 + strspn(line + 3, " \t")] == '\0';
}

static char *unquote(const char *value)
{
    gsize length = strlen(value);

    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return g_strdup(value);
    g_autoptr(GString) inner = g_string_new_len(value + 1, (gssize)length - 2);
    if (value[0] == '\'') {
        g_string_replace(inner, "''", "'", 0);
    } else {
        g_string_replace(inner, "\\\"", "\"", 0);
        g_string_replace(inner, "\\n", " ", 0);
    }
    return g_strdup(inner->str);
}

/* A top-level scalar on one line: plain, quoted or a block. A colon in it needs no quotes. */
static char *scalar(char **lines, guint count, const char *key)
{
    gsize length = strlen(key);
    guint i = 0;

    while (i < count &&
           (g_ascii_strncasecmp(lines[i], key, length) != 0 || lines[i][length] != ':'))
        i++;
    if (i == count)
        return NULL;
    g_autofree char *first = g_strstrip(g_strdup(lines[i] + length + 1));
    gboolean block = g_regex_match_simple("^[|>][-+0-9]*$", first, 0, 0);
    g_autoptr(GString) value = g_string_new(block ? "" : first);

    for (i++; i < count && (!*lines[i] || g_ascii_isspace(*lines[i])); i++) {
        g_autofree char *more = g_strstrip(g_strdup(lines[i]));
        g_string_append_printf(value, "%s%s", value->len && *more ? " " : "", more);
    }
    return value->len ? unquote(value->str) : NULL;
}

SkillFile *skill_file_parse(const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text + strspn(text, " \t\n"), "\n", -1);
    g_autoptr(SkillFile) skill = g_new0(SkillFile, 1);
    guint end = lines[0] && is_fence(lines[0]) ? 1 : g_strv_length(lines);

    while (lines[end] && !is_fence(lines[end]))
        end++;
    if (lines[end])
        skill->description = scalar(lines, end, "description");
    if (!skill->description) {
        error_set(error, BELAY_ERROR_USAGE,
                  "It must begin with the lines \"---\", \"name: NAME\", \"description: WHEN TO "
                  "USE IT\" and \"---\".");
        return NULL;
    }
    skill->name = scalar(lines, end, "name");
    g_autofree char *manual = scalar(lines, end, "disable-model-invocation");
    skill->for_people =
        manual && g_regex_match_simple("^(true|yes|on)\\b", manual, G_REGEX_CASELESS, 0);
    skill->body = g_strstrip(g_strjoinv("\n", lines + end + 1));
    return g_steal_pointer(&skill);
}

void skill_file_free(SkillFile *skill)
{
    g_free(skill->name);
    g_free(skill->description);
    g_free(skill->body);
    g_free(skill);
}

const char *skill_file_flaw(const SkillFile *skill, const char *folder_name)
{
    if (g_strcmp0(skill->name, folder_name) != 0)
        return "Its name should be the name of its folder.";
    if (!g_regex_match_simple("^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$", skill->name, 0, 0))
        return "Its name should be up to 64 lowercase letters, digits and single hyphens.";
    if (g_utf8_strlen(skill->description, -1) > SKILL_DESCRIPTION_CHARACTERS)
        return "Its description is cut at 1,024 characters.";
    return NULL;
}
