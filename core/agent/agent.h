/* What the actors of one session work with. core/session puts it together. Each part keeps its own
 * state behind its own header, and nothing here knows of requests or clients.
 *
 * Unless a header says otherwise, a function of this folder needs the session's lock, and one that
 * looks at the workspace needs the view too (see locks.h). */
#pragma once
#include "core/agent/event-log.h"
#include "core/agent/locks.h"
#include "core/agent/tool.h"
#include "core/base/error.h"

/* [agent] max_steps, max_attempts, max_cost, max_minutes, ...; [checks] NAME = COMMAND. */
extern const SettingSpec agent_settings[];

/* Whoever hears of what the agent does. Any thread, with the session's lock or without. */
typedef struct {
    void (*send_take)(gpointer data, cJSON *event, Change *change); /* `change` may be NULL. */
    gboolean (*has_screen)(gpointer data);
    gboolean (*wants_more_output)(gpointer data); /* A screen keeps up with a flood of it. */
    gpointer data;
} Audience;

typedef struct Budget Budget;
typedef struct Gates Gates;
typedef struct LiveOutput LiveOutput;
typedef struct Models Models;
typedef struct AgentView AgentView;
typedef struct Prompt Prompt;
typedef struct Toolset Toolset;

/* No field changes once the session is open. */
typedef struct {
    const Project *project;
    const Settings *settings;
    const char *id, *folder; /* The session's. */
    Audience audience;
    Cancel *cancel;
    Locks *locks;
    Db *db;
    EventLog *log;
    const State *state;
    Workspace *ws;
    Policy *policy;

    Budget *budget;
    Gates *gates;
    LiveOutput *output;
    Models *models;
    AgentView *view;
    Prompt *prompt;
    Toolset *tools;
    Actor *lead;
} Agent;

/* FALSE once the user has interrupted or something could not be stored. Ask before an effect. */
gboolean agent_may_go_on(const Agent *agent, GError **error);
/* Stops the transfer, the command or the wait at a gate. */
void agent_interrupt(Agent *agent);
/* The ref that the next journalled event will have. */
char *agent_next_ref(const Agent *agent);
/* Sends a live event. Any thread. */
void agent_send_take(const Agent *agent, cJSON *event);
