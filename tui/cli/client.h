/* How a subcommand without a screen talks to a session. */
#pragma once
#include "core/session/connection.h"
#include "tui/cli/cli.h"

/* Attaches to the session, or opens it with a server of that kind. If that server is in this
 * process, SIGINT, SIGTERM and SIGHUP interrupt it from then on. */
Connection *client_open(const Cli *cli, ServerKind kind, const Hello *hello, GError **error);
/* The same for a request or two, after which no turn starts. */
Connection *client_open_briefly(const Cli *cli, GError **error);

/* Whether opening failed since a belay holds the session that this one cannot talk to. */
gboolean client_cannot_ask(const GError *error);

/* What those signals raise; NULL while they have their usual effect. */
Cancel *client_signalled(void);

Event *client_next(Connection *connection);
/* Sends a request, and returns its "done", or the "fatal" that came instead. Warnings on the way
 * are printed, and with `verbose` all else that the trace would show. */
Event *client_ask_take(Connection *connection, cJSON *request, gboolean verbose);
/* Prints the error of a "done" or a "fatal", if it has one, and returns the exit code. */
int client_outcome(const cJSON *answer);
/* Prints all of such an answer, as text or as JSON, and returns the exit code. */
int client_report(const Cli *cli, cJSON *answer);
int client_report_error(const Cli *cli, const GError *error);
/* client_ask_take(), and then client_report(). */
int client_do_take(const Cli *cli, Connection *connection, cJSON *request, gboolean verbose);

/* Asks which change is pending, for a request that must name it. See "diff" in docs/events.md. */
Event *client_name_change(Connection *connection);

/* A command that was given no session acts on the latest, which may not be the one that is meant.
 * Returns the rows of sessions_list() for the others that have a server; none if one was named. */
cJSON *client_other_open_sessions(const Cli *cli, const char *session);
/* Names those on stderr. */
void client_name_others(const cJSON *others);

/* Prints text on stdout, harmless if that is a terminal, and ending in a newline. */
void client_print(const char *text);
