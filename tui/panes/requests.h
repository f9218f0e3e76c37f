/* Requests to the agent, from when a view makes them until they are answered. */
#pragma once
#include "core/protocol/events.h"
#include "tui/widgets/flash.h"

typedef struct Requests Requests;

/* Gets a request's "done" event. It is not called after the views are destroyed. */
typedef void (*OnDone)(gpointer self, const Event *done);

Requests *requests_new(Flash *flash);
void requests_free(Requests *requests);

/* A request that names its object as the screen has it: "accept", "reject" and "sign_off" the
 * change that was last drawn, an answer on commits those, "undo" the last record, and "take_back"
 * the last review. */
cJSON *requests_about_shown(const Requests *requests, const char *type);

/* With no `on_done`, the answer's text or error is flashed. With one, only an error is; `on_done`
 * runs either way. */
void requests_send_take(Requests *requests, cJSON *request, OnDone on_done, gpointer self);
/* A request with one text field, or with none if `key` is NULL. */
void requests_send(Requests *requests, const char *type, const char *key, const char *value);
void requests_interrupt(Requests *requests);
gboolean requests_are_unanswered(const Requests *requests);

/* For the event loop: the next request to pass on, or NULL. Say which number its "done" will carry.
 */
cJSON *requests_next(Requests *requests);
void requests_sent(Requests *requests, gint64 number);
/* Whether the user has asked to interrupt since the last call. */
gboolean requests_take_interrupt(Requests *requests);
void requests_on_event(Requests *requests, const Event *event);
void requests_on_drawn(Requests *requests);
