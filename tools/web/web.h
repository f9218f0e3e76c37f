/* fetch_url and search_web. */
#pragma once
#include "core/agent/tool.h"
#include "core/net/http.h"

/* [web] fetch, private_hosts, proxy, search, search_url, research_first. */
extern const SettingSpec web_settings[];

extern const Tool tool_fetch, tool_search_web;

/* Whether a search engine is set up in full. FALSE without an error when none is wanted. */
gboolean web_can_search(const Settings *settings, GError **error);
/* With [web] research_first, refuses the session's first edit if no search came before it. */
gboolean web_allows_edit(Call *call, GError **error);

/* For the two tools. */

#define WEB_SEARCHED_NOTE "searched the web"
#define WEB_BRAVE_KEY "BRAVE_API_KEY"

/* http_send() while other workers go on. */
gboolean web_send(Call *call, Http *http, const HttpRequest *request, GError **error);
/* Appends text from `source`, made valid and marked as nobody's instructions. */
void web_append_untrusted(Call *call, const char *source, const char *text);
