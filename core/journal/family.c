#include "core/journal/family.h"

void family_init(Family *family)
{
    *family = (Family){ .children = cJSON_CreateArray(), .gates = cJSON_CreateArray() };
}

void family_clear(Family *family)
{
    cJSON *values[] = { family->forked, family->children, family->gates, family->tries,
                        family->ranking };

    for (gsize i = 0; i < G_N_ELEMENTS(values); i++)
        cJSON_Delete(values[i]);
}

static cJSON *find_child(const Family *family, const char *id)
{
    cJSON *child;

    cJSON_ArrayForEach (child, family->children)
        if (json_is(child, "child", id))
            return child;
    return NULL;
}

const cJSON *family_child(const Family *family, const char *id)
{
    return find_child(family, id);
}

static cJSON *find_gate(const Family *family, gint64 seq)
{
    cJSON *gate;

    cJSON_ArrayForEach (gate, family->gates)
        if (json_int(gate, "seq", 0) == seq)
            return gate;
    return NULL;
}

static void fold_child(Family *family, const cJSON *event)
{
    const char *id = json_string(event, "child", "");
    cJSON *child = find_child(family, id);

    if (json_is(event, "action", "fork"))
        cJSON_AddItemToArray(family->children, cJSON_Duplicate(event, TRUE));
    if (!child)
        return;
    json_set_copy(child, "saw", json_get(event, "saw"));
    family->steps += json_true(event, "is_step");
    if (json_is(event, "action", "work") && family->in_tries)
        g_clear_pointer(&family->ranking, cJSON_Delete);
    if (json_is(event, "action", "work") || json_is(event, "action", "end")) {
        cJSON_DeleteItemFromObjectCaseSensitive(child, "status");
        cJSON_DeleteItemFromObjectCaseSensitive(child, "reason");
        json_set_string(child, "status", json_string(event, "status", NULL));
        json_set_string(child, "reason", json_string(event, "reason", NULL));
    }
    cJSON *given = json_get(find_gate(family, json_int(event, "gate", 0)), "given");
    if (given)
        json_append_string(given, id);
    if (json_is(event, "action", "release"))
        cJSON_Delete(cJSON_DetachItemViaPointer(family->children, child));
}

static void fold_gate(Family *family, const cJSON *event)
{
    if (json_get(event, "child"))
        cJSON_AddItemToArray(family->gates, cJSON_Duplicate(event, TRUE));
}

static void fold_answer(Family *family, const cJSON *event)
{
    cJSON *gate = find_gate(family, json_int(event, "gate", 0));

    if (!gate || json_true(event, "moot"))
        return;
    json_set_copy(gate, "answer", event);
    cJSON_AddArrayToObject(gate, "given");
}

static void fold_new_work(Family *family, const cJSON *event G_GNUC_UNUSED)
{
    cJSON_Delete(family->gates);
    family->gates = cJSON_CreateArray();
    family->steps = 0;
}

static void fold_user(Family *family, const cJSON *event)
{
    family->in_tries &= !family->ranking;
    fold_new_work(family, event);
}

static void fold_undo(Family *family, const cJSON *event G_GNUC_UNUSED)
{
    family->in_tries = FALSE;
}

/* What came before is the parent's family, from the copy of its journal. */
static void fold_forked(Family *family, const cJSON *event)
{
    family_clear(family);
    family_init(family);
    family->forked = cJSON_Duplicate(event, TRUE);
}

static void fold_tries_start(Family *family, const cJSON *event)
{
    cJSON_Delete(family->tries);
    family->tries = cJSON_Duplicate(event, TRUE);
    family->in_tries = TRUE;
    g_clear_pointer(&family->ranking, cJSON_Delete);
    fold_new_work(family, event);
}

static void fold_ranking(Family *family, const cJSON *event)
{
    cJSON_Delete(family->ranking);
    family->ranking = cJSON_Duplicate(event, TRUE);
}

void family_fold(Family *family, const cJSON *event)
{
    static const struct {
        const char *type;
        void (*fold)(Family *family, const cJSON *event);
    } folds[] = {
        { "child", fold_child },   { "approval", fold_gate }, { "question", fold_gate },
        { "answer", fold_answer }, { "user", fold_user },     { "undo", fold_undo },
        { "forked", fold_forked }, { "tries", fold_ranking }, { "tries_start", fold_tries_start },
    };
    const char *type = json_string(event, "type", "");

    for (gsize i = 0; i < G_N_ELEMENTS(folds); i++)
        if (g_str_equal(folds[i].type, type))
            folds[i].fold(family, event);
}
