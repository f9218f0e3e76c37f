#include "core/policy/rules.h"

#include "core/base/answers.h"
#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/policy/pattern.h"
#include "core/policy/rule-slips.h"

#define STORE_NAME "allowed.json"
#define BARE G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=@%+,"

static const char *const ruling_names[] = {
    [RULING_ALLOW] = "allow",
    [RULING_ASK] = "ask",
    [RULING_DENY] = "deny",
};

static const struct {
    const char *prefix;
    gboolean lasts;    /* An "always" answer outlasts the session. */
    gboolean one_word; /* It names one thing, not a command. */
} targets[] = {
    [TARGET_COMMAND] = { "", .lasts = TRUE },
    [TARGET_HOST] = { "host: ", .lasts = TRUE },
    [TARGET_NETWORK] = { "network: " },
    [TARGET_WEB] = { "web: ", .lasts = TRUE, .one_word = TRUE },
    [TARGET_TOOL] = { "tool: ", .lasts = TRUE, .one_word = TRUE },
    [TARGET_READ] = { "read: ", .one_word = TRUE },
    [TARGET_EDIT] = { "edit: ", .one_word = TRUE },
};

static void rule_free(gpointer data)
{
    Rule *rule = data;

    g_strfreev(rule->pattern);
    g_free(rule->text);
    g_free(rule);
}

GPtrArray *rules_new(void)
{
    return g_ptr_array_new_with_free_func(rule_free);
}

/* Moves `*at` past a prefix such as "web:", if one is there. */
static RuleTarget read_target(const char **at)
{
    for (RuleTarget target = TARGET_HOST; target < G_N_ELEMENTS(targets); target++) {
        gsize length = strlen(targets[target].prefix) - 1;

        if (g_ascii_strncasecmp(*at, targets[target].prefix, length) == 0) {
            *at += length;
            return target;
        }
    }
    return TARGET_COMMAND;
}

/* Reads a word in which quotes and backslashes make characters literal. NULL for an open quote. */
static char *read_word(const char **text)
{
    g_autoptr(GString) glob = g_string_new(NULL);
    const char *at = *text;
    char quote = '\0';

    for (; *at && (quote || !strchr(" \t;", *at)); at++) {
        if (quote ? *at == quote : *at == '\'' || *at == '"') {
            quote = quote ? '\0' : *at;
            continue;
        }
        gboolean escaped = !quote && at[0] == '\\' && at[1];
        at += escaped;
        if (*at == '\\' || ((quote || escaped) && strchr("*?[|", *at)))
            g_string_append_c(glob, '\\');
        g_string_append_c(glob, *at);
    }
    *text = at;
    return quote ? NULL : g_strdup(glob->str);
}

/* Reads up to a semicolon. Returns what is wrong with the rule, or NULL. */
static const char *read_rule(const char **at, Rule *rule)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *start = *at;
    gboolean closed = TRUE;

    rule->target = read_target(at);
    const char *body = *at + strspn(*at, " \t");
    for (*at += strspn(*at, " \t"); **at && **at != ';'; *at += strspn(*at, " \t")) {
        g_autofree char *word = read_word(at);

        closed = word != NULL;
        if (word)
            g_strv_builder_add(words, word);
    }
    rule->pattern = g_strv_builder_end(words);
    rule->text = g_strchomp(g_strndup(start, *at - start));
    guint count = g_strv_length(rule->pattern);

    if (!closed)
        return "Close its quote.";
    if (count == 0)
        return "Say what it is for, or write * for all.";
    if (count > PATTERN_MAX_WORDS)
        return "Shorten it to " G_STRINGIFY(PATTERN_MAX_WORDS) " words.";
    g_autofree char *text = g_strchomp(g_strndup(body, *at - body));
    /* An allow rule that matches nothing only makes belay ask. */
    const char *slip = rule->ruling == RULING_ALLOW ? NULL
                       : targets[rule->target].one_word
                           ? rule_slip_in_name(text, rule->target == TARGET_WEB)
                           : rule_slip_in_command(text, rule->pattern);
    if (slip)
        return slip;
    if (targets[rule->target].one_word && count > 1)
        return "It takes one name; quote a name that has spaces.";
    if (rule->target == TARGET_COMMAND && g_str_has_suffix(rule->pattern[0], ":"))
        return "Start it with a command, or with host:, network:, web:, tool:, read: or edit:.";
    return NULL;
}

static gboolean is_same(gconstpointer first, gconstpointer second)
{
    const Rule *a = first, *b = second;

    return a->ruling == b->ruling && g_str_equal(a->text, b->text);
}

gboolean rules_parse(GPtrArray *rules, Ruling ruling, const char *text, const char *origin,
                     GError **error)
{
    for (const char *at = text; *(at += strspn(at, " \t;"));) {
        Rule *rule = g_new(Rule, 1);

        *rule = (Rule){ .ruling = ruling, .origin = origin };
        const char *fault = read_rule(&at, rule);
        if (fault)
            error_set(error, BELAY_ERROR_USAGE, "The %s rule \"%s\" (%s) cannot be read. %s",
                      ruling_names[ruling], rule->text, origin, fault);
        if (fault || g_ptr_array_find_with_equal_func(rules, rule, is_same, NULL))
            rule_free(rule);
        else
            g_ptr_array_add(rules, rule);
        if (fault)
            return FALSE;
    }
    return TRUE;
}

/* A key is a ruling, alone or with a label after it: allow, "allow tests". */
static gboolean ruling_of_key(const char *key, Ruling *ruling)
{
    g_autofree char *name = g_ascii_strdown(key, (gssize)strcspn(key, " "));

    for (*ruling = RULING_ALLOW; *ruling <= RULING_DENY; ++*ruling)
        if (g_str_equal(name, ruling_names[*ruling]))
            return TRUE;
    return FALSE;
}

static gboolean add_settings(GPtrArray *rules, const Settings *settings, GError **error)
{
    g_auto(GStrv) keys = settings_keys(settings, "rules");

    for (char **key = keys; *key; key++) {
        const char *origin = settings_origin(settings, "rules", *key) == ORIGIN_PROJECT
                                 ? "the project's settings"
                                 : "your settings";
        Ruling ruling;

        if (!ruling_of_key(*key, &ruling))
            return error_set(error, BELAY_ERROR_USAGE,
                             "[rules] %s (%s) is no kind of rule. Write allow, ask or deny; a "
                             "space and a label may follow.",
                             *key, origin);
        for (const char *const *line = settings_lines(settings, "rules", *key); *line; line++)
            if (!rules_parse(rules, ruling, *line, origin, error))
                return FALSE;
    }
    return TRUE;
}

static char *store_path(const Project *project)
{
    return g_build_filename(project->state_dir, STORE_NAME, NULL);
}

static gboolean add_stored(GPtrArray *rules, const Project *project, GError **error)
{
    g_autofree char *path = store_path(project);
    g_auto(GStrv) texts = answers_load(path, error);

    for (char **text = texts; text && *text; text++)
        if (!rules_parse(rules, RULING_ALLOW, *text, "your answer, in " STORE_NAME, error))
            return FALSE;
    return texts != NULL;
}

GPtrArray *rules_load(const Project *project, const Settings *settings, GError **error)
{
    g_autoptr(GPtrArray) rules = rules_new();
    g_autoptr(Settings) own = settings_new();
    g_autofree char *path = paths_config("config");

    /* A project's `deny` replaces the user's in `settings`, but both must hold. */
    if (!settings_load(own, path, ORIGIN_USER, error) || !add_settings(rules, own, error) ||
        !add_settings(rules, settings, error) || !add_stored(rules, project, error))
        return NULL;
    return g_steal_pointer(&rules);
}

/* Reads the file again first, since another belay may have added to it. */
static gboolean store(const Project *project, const char *text, GError **error)
{
    g_autoptr(GPtrArray) rules = rules_new();
    g_autofree char *path = store_path(project);
    g_autoptr(AnswersLock) lock = answers_lock(path, error);

    if (!lock || !add_stored(rules, project, error) ||
        !rules_parse(rules, RULING_ALLOW, text, "", error))
        return FALSE;
    g_autofree char **texts = g_new0(char *, rules->len + 1);
    for (guint i = 0; i < rules->len; i++)
        texts[i] = ((Rule *)rules->pdata[i])->text;
    return fault_allows("rules", error) && answers_save(lock, texts, error);
}

gboolean rules_allow(GPtrArray *rules, const Project *project, const char *text, gboolean save,
                     GError **error)
{
    g_autoptr(GPtrArray) answers = rules_new();

    if (!rules_parse(answers, RULING_ALLOW, text, "your answer", error))
        return FALSE;
    for (guint i = 0; i < answers->len; i++) {
        const Rule *rule = answers->pdata[i];
        gboolean lasts = targets[rule->target].lasts;

        /* On a replay the file has the say, so that a rule taken out of it stays out. */
        if (lasts && !save)
            continue;
        rules_parse(rules, RULING_ALLOW, rule->text,
                    lasts ? "your answer, in " STORE_NAME : "your answer, for this session", NULL);
        if (lasts && !store(project, rule->text, error))
            return FALSE;
    }
    return TRUE;
}

char *rules_scope(const Project *project, const char *text)
{
    g_autoptr(GPtrArray) rules = rules_new();
    guint lasting = 0;

    rules_parse(rules, RULING_ALLOW, text, "", NULL);
    for (guint i = 0; i < rules->len; i++)
        lasting += targets[((Rule *)rules->pdata[i])->target].lasts;
    if (!lasting)
        return g_strdup("for this session");
    return g_strdup_printf("in the project %s, from now on%s", project->name,
                           lasting < rules->len ? "; the network for this session" : "");
}

char *rules_describe(const GPtrArray *rules, const Project *project)
{
    GString *out = g_string_new(rules->len ? "" : "There are no rules beyond belay's own.\n");
    g_autofree char *path = store_path(project);

    for (int ruling = RULING_DENY; ruling >= RULING_ALLOW; ruling--)
        for (guint i = 0; i < rules->len; i++) {
            const Rule *rule = rules->pdata[i];

            if ((int)rule->ruling == ruling)
                g_string_append_printf(out, "- %s `` %s `` (%s)\n", ruling_names[ruling],
                                       rule->text, rule->origin);
        }
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        g_string_append_printf(out, "\nTo take an answer back, remove it from `%s`.\n", path);
    return g_string_free(out, FALSE);
}

static void append_literal(GString *out, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    gboolean is_bare = *word && !word[strspn(word, out->len ? BARE ":" : BARE)];

    g_string_append(out, is_bare ? word : quoted);
}

static char *rule_for_words(RuleTarget target, const SimpleCommand *simple, guint count,
                            const char *ending)
{
    g_autoptr(GString) text = g_string_new(targets[target].prefix);

    for (guint i = 0; i < count; i++) {
        const Word *word = simple->words->pdata[i];
        g_autofree char *shown = text_printable(word->text);

        /* A person must be able to read what they allow. */
        if (!word->plain || i >= PATTERN_MAX_WORDS || !g_str_equal(shown, word->text) ||
            strchr(shown, '\n') || (i == 0 && g_str_has_suffix(shown, ":")))
            return NULL;
        g_string_append(text, i ? " " : "");
        append_literal(text, word->text);
    }
    return g_strconcat(text->str, ending, NULL);
}

char *rule_for_command(RuleTarget target, const SimpleCommand *simple)
{
    return rule_for_words(target, simple, simple->words->len, "");
}

char *rule_for_prefix(RuleTarget target, const SimpleCommand *simple, guint count)
{
    return rule_for_words(target, simple, count, " *");
}

char *rule_for_name(RuleTarget target, const char *name)
{
    GString *text = g_string_new(targets[target].prefix);

    append_literal(text, name);
    return g_string_free(text, FALSE);
}
