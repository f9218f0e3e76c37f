#include "core/plan/card.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/settings.h"
#include "core/base/text.h"
#include "core/policy/gate.h"

const char *check_kind_name(CheckKind kind)
{
    static const char *const names[] = {
        [CHECK_RUN] = "run",
        [CHECK_PATHS] = "paths",
        [CHECK_SENTENCE] = "sentence",
        [CHECK_HIDDEN] = "hidden",
    };

    return names[kind];
}

const char *check_command_line(const Check *check)
{
    return check->kind == CHECK_RUN ? check->text : check->command;
}

static gboolean wrong(GError **error, const char *expected)
{
    return error_set(error, BELAY_ERROR_USAGE, "must be %s.", expected);
}

static gboolean is_text(const cJSON *value, GError **error)
{
    return cJSON_IsString(value) || wrong(error, "a string");
}

static gboolean is_switch(const cJSON *value, GError **error)
{
    return cJSON_IsBool(value) || wrong(error, "true or false");
}

static gboolean is_amount(const cJSON *value, GError **error)
{
    return value->valuedouble >= 0 || wrong(error, "0 or more");
}

static gboolean is_count(const cJSON *value, GError **error)
{
    return (value->valueint >= 1 && value->valueint == value->valuedouble) ||
           wrong(error, "a whole number, 1 or more");
}

static gboolean is_size(const cJSON *value, GError **error)
{
    gint64 tokens;

    if (cJSON_IsNumber(value))
        return is_count(value, error);
    return (cJSON_IsString(value) && settings_parse_count(value->valuestring, &tokens)) ||
           wrong(error, "a number of tokens, such as 32000, \"128k\" or \"1m\"");
}

static gboolean is_words(const cJSON *value, GError **error)
{
    const cJSON *item;
    gboolean ok = cJSON_IsArray(value);

    cJSON_ArrayForEach (item, value)
        ok = ok && cJSON_IsString(item) && !text_is_blank(item->valuestring);
    return ok || wrong(error, "an array of strings");
}

#define TRIES_RANGE "a whole number from 1 to " G_STRINGIFY(MAX_TRIES_AT_ONCE)

gboolean card_check_tries(double count, GError **error)
{
    return (count >= 1 && count <= MAX_TRIES_AT_ONCE && count == (int)count) ||
           error_set(error, BELAY_ERROR_USAGE, "The number of tries must be " TRIES_RANGE ".");
}

gboolean card_read_tries(const char *text, int *count, GError **error)
{
    guint64 number = 0;

    *count = g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL) ? (int)number : 0;
    return card_check_tries(*count, error);
}

static gboolean is_tries(const cJSON *value, GError **error)
{
    return (cJSON_IsNumber(value) && card_check_tries(value->valuedouble, NULL)) ||
           wrong(error, TRIES_RANGE);
}

static gboolean is_models(const cJSON *value, GError **error)
{
    return cJSON_IsString(value) ||
           (is_words(value, NULL) && card_check_tries(cJSON_GetArraySize(value), NULL)) ||
           wrong(error, "a string, or an array of 1 to " G_STRINGIFY(MAX_TRIES_AT_ONCE) " strings");
}

/* A person may write a key in any letter case. */
static const char *text_in(const cJSON *item, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(item, key));

    return text_is_blank(text) ? NULL : text;
}

static gboolean is_check(const cJSON *item)
{
    if (cJSON_IsString(item))
        return !text_is_blank(item->valuestring);
    if (cJSON_GetArraySize(item) == 2)
        return text_in(item, "run") && text_in(item, "hidden");
    if (!cJSON_IsObject(item) || cJSON_GetArraySize(item) != 1)
        return FALSE;
    return text_in(item, "run") || is_words(cJSON_GetObjectItem(item, "paths"), NULL);
}

static gboolean is_checks(const cJSON *value, GError **error)
{
    const cJSON *item;
    gboolean ok = cJSON_IsArray(value);

    cJSON_ArrayForEach (item, value)
        ok = ok && is_check(item);
    return ok ||
           wrong(error, "an array of {\"run\": COMMAND}, {\"run\": COMMAND, \"hidden\": FOLDER}, "
                        "{\"paths\": [GLOB]} and sentences");
}

static gboolean read_gate_kinds(const cJSON *phrases, guint *all, GError **error)
{
    const cJSON *phrase;

    cJSON_ArrayForEach (phrase, phrases) {
        guint kinds = 0;
        if (!gate_kinds_from_phrase(phrase->valuestring, &kinds, error))
            return FALSE;
        *all |= kinds;
    }
    return TRUE;
}

static gboolean is_phrases(const cJSON *value, GError **error)
{
    guint kinds = 0;

    if (!is_words(value, error))
        return FALSE;
    if (read_gate_kinds(value, &kinds, error))
        return TRUE;
    g_prefix_error(error, "has a wrong phrase. ");
    return FALSE;
}

typedef struct {
    const char *name;
    gboolean (*is_valid)(const cJSON *value, GError **error);
    gboolean is_budget;
} CardField;

static const CardField fields[] = {
    { "task_id", is_text, FALSE },
    { "task_type", is_text, FALSE },
    { "goal", is_text, FALSE },
    { "candidate_model", is_models, FALSE },
    { "tries", is_tries, FALSE },
    { "escalation_model", is_text, FALSE },
    { "source_modalities", is_words, FALSE },
    { "context_requirement", is_size, FALSE },
    { "needs_tools", is_switch, FALSE },
    { "max_tool_rounds", is_count, TRUE },
    { "max_attempts", is_count, TRUE },
    { "max_cost_usd", is_amount, TRUE },
    { "max_minutes", is_amount, TRUE },
    { "acceptance_checks", is_checks, FALSE },
    { "human_approval_required_for", is_phrases, FALSE },
};

static const CardField *find_field(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!g_ascii_strcasecmp(fields[i].name, name))
            return &fields[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", fields[i].name);
    }
    error_set(error, BELAY_ERROR_USAGE, "is no field of a card. The fields are %s.", names->str);
    return NULL;
}

/* "PATH, line N: "KEY"". cJSON keeps no positions, so this looks for the key and its colon from
 * `rest` on, and moves `rest` past them. */
static char *place_of(const char *path, const char *text, const char **rest, const char *key)
{
    g_autofree char *quoted = g_strconcat("\"", key, "\"", NULL);

    for (const char *at = *rest; (at = strstr(at, quoted));) {
        at += strlen(quoted);
        if (at[strspn(at, " \t\r\n")] == ':') {
            *rest = at;
            break;
        }
    }
    return g_strdup_printf("%s, line %u: %s", path, text_count_newlines(text, *rest - text) + 1,
                           quoted);
}

static gboolean take_field(cJSON *valid, const cJSON *value, const char *place, GPtrArray *warnings,
                           GError **error)
{
    const CardField *field = find_field(value->string, error);

    if (!field)
        return FALSE;
    if (json_get(valid, field->name))
        return error_set(error, BELAY_ERROR_USAGE, "is given twice. Keep one.");
    if (cJSON_IsNull(value))
        return TRUE;
    g_autoptr(cJSON) unquoted =
        field->is_budget && cJSON_IsString(value) ? json_parse(value->valuestring, -1, NULL) : NULL;
    value = unquoted ? unquoted : value;
    if (field->is_budget && !cJSON_IsNumber(value)) {
        g_ptr_array_add(warnings, g_strconcat(place, " is no number, so it is unset.", NULL));
        return TRUE;
    }
    if (!field->is_valid(value, error))
        return FALSE;
    json_set_copy(valid, field->name, value);
    return TRUE;
}

/* The card is kept in the journal, where a path from the card's own folder would lead nowhere. */
static gboolean resolve_hidden(const char *path, cJSON *checks, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL), *base = g_path_get_dirname(whole);
    cJSON *item;

    cJSON_ArrayForEach (item, checks) {
        if (!text_in(item, "hidden"))
            continue;
        g_autofree char *named = paths_expand_home(text_in(item, "hidden"));
        g_autofree char *folder =
            g_path_is_absolute(named) ? g_strdup(named) : g_build_filename(base, named, NULL);
        g_autofree char *real = realpath(folder, NULL);

        if (!real || !g_file_test(real, G_FILE_TEST_IS_DIR))
            return error_set(error, BELAY_ERROR_USAGE,
                             "names %s as hidden, which is no folder. Give its path from the card.",
                             folder);
        cJSON_DeleteItemFromObject(item, "hidden");
        json_set_string(item, "hidden", real);
    }
    return TRUE;
}

Card *card_load(const char *path, GPtrArray *warnings, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = text_load(path, &cause);
    g_autoptr(cJSON) given = text ? json_parse(text, -1, &cause) : NULL;
    g_autoptr(cJSON) valid = cJSON_CreateObject();
    const char *rest = text;
    const cJSON *value;

    if (!cJSON_IsObject(given)) {
        error_set(error, BELAY_ERROR_USAGE, "The card %s: %s", path,
                  cause ? cause->message : "It must be a JSON object, from line 1.");
        return NULL;
    }
    cJSON_ArrayForEach (value, given) {
        g_autofree char *place = place_of(path, text, &rest, value->string);
        if (!take_field(valid, value, place, warnings, &cause) ||
            !resolve_hidden(path, json_get(valid, "acceptance_checks"), &cause)) {
            error_set(error, BELAY_ERROR_USAGE, "%s %s", place, cause->message);
            return NULL;
        }
    }
    return card_new(valid);
}

static void check_free(gpointer data)
{
    Check *check = data;

    g_free(check->text);
    g_strfreev(check->paths);
    g_free(check->command);
    g_free(check->folder);
    g_free(check);
}

static Check *add_check(Card *card, CheckKind kind, const char *text)
{
    Check *check = g_new0(Check, 1);

    check->kind = kind;
    check->text = g_strdup(text);
    g_ptr_array_add(card->checks, check);
    return check;
}

gboolean card_has_check(const Card *card, CheckKind kind, const char *text)
{
    for (guint i = 0; i < card->checks->len; i++) {
        const Check *check = card->checks->pdata[i];
        if (check->kind == kind && g_str_equal(check->text, text))
            return TRUE;
    }
    return FALSE;
}

char **card_open_commands(const Card *card)
{
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();

    for (guint i = 0; i < card->checks->len; i++) {
        const Check *check = card->checks->pdata[i];

        if (check->kind == CHECK_RUN)
            g_strv_builder_add(commands, check->text);
    }
    return g_strv_builder_end(commands);
}

void card_add_command(Card *card, const char *command)
{
    if (!card_has_check(card, CHECK_RUN, command))
        add_check(card, CHECK_RUN, command);
}

void card_list_hidden(const Card *card, GPtrArray *folders)
{
    for (guint i = 0; i < card->checks->len; i++) {
        const Check *check = card->checks->pdata[i];

        if (check->kind == CHECK_HIDDEN)
            g_ptr_array_add(folders, g_strdup(check->folder));
    }
}

static void add_hidden(Card *card, const cJSON *item)
{
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(g_free);

    card_list_hidden(card, earlier);
    g_autofree char *name = g_strdup_printf("hidden check %u", earlier->len + 1);
    Check *check = add_check(card, CHECK_HIDDEN, name);

    check->command = g_strdup(text_in(item, "run"));
    check->folder = g_strdup(text_in(item, "hidden"));
}

static void read_check(Card *card, const cJSON *item)
{
    if (cJSON_IsString(item)) {
        add_check(card, CHECK_SENTENCE, item->valuestring);
    } else if (text_in(item, "hidden")) {
        add_hidden(card, item);
    } else if (cJSON_IsString(item->child)) {
        card_add_command(card, item->child->valuestring);
    } else if (item->child) {
        char **paths = json_strv(item, item->child->string);
        g_autofree char *list = g_strjoinv(", ", paths);
        g_autofree char *text = g_strconcat("changes only in ", *list ? list : "no path", NULL);
        add_check(card, CHECK_PATHS, text)->paths = paths;
    }
}

static gboolean names_pictures(const cJSON *json)
{
    static const char *const words[] = { "image", "screenshot", "photo", "picture", "vision" };
    g_auto(GStrv) modalities = json_strv(json, "source_modalities");

    for (char **modality = modalities; *modality; modality++)
        for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
            if (g_str_match_string(words[i], *modality, FALSE))
                return TRUE;
    return FALSE;
}

Card *card_new(const cJSON *json)
{
    Card *card = g_new0(Card, 1);
    const cJSON *item;

    json = card->json = json ? cJSON_Duplicate(json, TRUE) : cJSON_CreateObject();
    card->id = json_string(json, "task_id", NULL);
    card->type = json_string(json, "task_type", NULL);
    card->goal = json_string(json, "goal", NULL);
    card->candidate_models = json_strv(json, "candidate_model");
    card->candidate_model = json_string(json, "candidate_model", card->candidate_models[0]);
    guint candidates = g_strv_length(card->candidate_models);
    card->tries = json_int(json, "tries", candidates > 1 ? candidates : 0);
    card->escalation_model = json_string(json, "escalation_model", NULL);
    card->max_rounds = json_int(json, "max_tool_rounds", 0);
    card->max_attempts = json_int(json, "max_attempts", 0);
    card->max_cost = json_number(json, "max_cost_usd", -1);
    card->max_minutes = json_number(json, "max_minutes", 0);
    card->needs_tools = json_true(json, "needs_tools");
    card->needs_vision = names_pictures(json);
    if (!settings_parse_count(json_string(json, "context_requirement", ""), &card->window))
        card->window = json_int(json, "context_requirement", 0);
    read_gate_kinds(json_get(json, "human_approval_required_for"), &card->gate_kinds, NULL);
    card->checks = g_ptr_array_new_with_free_func(check_free);
    const cJSON *checks = json_get(json, "acceptance_checks");
    cJSON_ArrayForEach (item, checks)
        read_check(card, item);
    return card;
}

void card_free(Card *card)
{
    cJSON_Delete(card->json);
    g_strfreev(card->candidate_models);
    g_ptr_array_unref(card->checks);
    g_free(card);
}
