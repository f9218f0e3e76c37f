/* Commands that show this session or leave it for another. */
#pragma once
#include "tui/screen/parts/parts.h"

void command_resume(AppParts *parts, const char *arguments);
void command_fork(AppParts *parts, const char *arguments);
void command_handoff(AppParts *parts, const char *arguments);
void command_trust(AppParts *parts, const char *arguments);
void command_export(AppParts *parts, const char *arguments);
/* Ctrl+C and Ctrl+D: stops the agent, and quits when it is pressed again. */
void command_cancel(AppParts *parts);
/* Pages the agent's answer to a "show" request, as Markdown. */
void command_show(AppParts *parts, const char *what);
/* Starts over with the settings read again, in this session if it has begun. */
void command_reload(AppParts *parts, Next how);

void command_detach(AppParts *parts, const char *arguments);
/* Asks whether a session that is working should go on. */
void command_quit(AppParts *parts, const char *arguments);
/* After each event: closes the question of /quit once there is no work to leave or stop. */
void command_quit_on_event(AppParts *parts);
