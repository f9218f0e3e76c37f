#include "tui/panes/tasks/activity.h"

#include "core/base/text.h"

enum {
    SUBJECT_CHARACTERS = 80,
};

struct Activities {
    cJSON *sessions; /* By id, each with what it is "doing", and its "attempt" after the first. */
};

Activities *activities_new(void)
{
    Activities *activities = g_new(Activities, 1);

    activities->sessions = cJSON_CreateObject();
    return activities;
}

void activities_free(Activities *activities)
{
    cJSON_Delete(activities->sessions);
    g_free(activities);
}

static void set_doing(cJSON *session, const char *verb, const char *subject)
{
    g_autofree char *line = text_headline(subject, SUBJECT_CHARACTERS);

    json_set_printf(session, "doing", "%s%s%s", verb, *verb && *line ? " " : "", line);
}

/* A call says more than the status "running" that follows it, so that status does not replace it.
 */
static void fold_own_event(cJSON *session, const cJSON *event)
{
    if (json_is(event, "type", "call"))
        set_doing(session,
                  json_is(event, "name", "run_command") ? "$" : json_string(event, "name", ""),
                  json_string(event, "subject", ""));
    else if (json_is(event, "type", "approval") || json_is(event, "type", "question"))
        set_doing(session, "waits for you", "");
    else if (json_is(event, "type", "proceed"))
        set_doing(session, "", json_string(event, "subject", json_string(event, "name", "")));
    else if (json_is(event, "type", "attempt"))
        json_set_copy(session, "attempt", json_get(event, "attempt"));
    else if (json_is(event, "type", "user"))
        cJSON_DeleteItemFromObjectCaseSensitive(session, "attempt");
    else if (json_is(event, "status", "checking"))
        set_doing(session, "checking", json_string(event, "detail", ""));
    else if (json_is(event, "status", "thinking") || json_is(event, "status", "queued") ||
             json_is(event, "status", "compacting") || json_is(event, "status", "preparing"))
        set_doing(session, json_string(event, "status", ""), "");
}

void activities_fold(Activities *activities, const cJSON *event)
{
    const char *id = json_string(event, "child", NULL);
    cJSON *session = id ? json_get(activities->sessions, id) : NULL;

    if (json_is(event, "type", "end")) {
        cJSON_Delete(activities->sessions);
        activities->sessions = cJSON_CreateObject();
    } else if (id && json_is(event, "action", "work")) {
        set_doing(session ? session : cJSON_AddObjectToObject(activities->sessions, id), "at work",
                  "");
    } else if (session && json_is(event, "action", "end")) {
        set_doing(session, "waits to join", "");
    } else if (session) {
        fold_own_event(session, json_get(event, "event"));
    }
}

char *activities_describe(const Activities *activities, const cJSON *task)
{
    const cJSON *session = json_get(activities->sessions, json_string(task, "session", ""));
    const char *doing = json_string(session, "doing", NULL);

    if (!doing || !json_is(task, "status", "doing"))
        return NULL;
    return json_get(session, "attempt")
               ? g_strdup_printf("attempt %.0f: %s", json_number(session, "attempt", 0), doing)
               : g_strdup(doing);
}
