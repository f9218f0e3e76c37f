/* What is known of a model. The settings overrule the server, and the server overrules the public
 * catalogue. A window that the server has loaded, or that an overflow showed, is a ceiling. */
#pragma once
#include "core/model/listing.h"
#include "core/model/provider.h"

/* Asks the server for its models, each a Listing. Read the key first. */
GPtrArray *catalogue_ask(Provider *provider, const ModelListener *listener, Cancel *cancel,
                         GError **error);
/* Asks a nearby server what it has loaded, and a proxy what it stands for. With `may_load`, has
 * Ollama load the model, since it names the window only then. */
void catalogue_probe(Provider *provider, Listing *listing, gboolean may_load,
                     const ModelListener *listener, Cancel *cancel);
/* Adds the public catalogue, the settings and a learned window. Touches no network. */
void catalogue_complete(const Provider *provider, const Settings *settings, Listing *listing);
/* A key of [model NAME] or [model PROVIDER:NAME], or of [model] if that is set more strongly:
 * returns the group to read it from. */
char *catalogue_group(const Settings *settings, const ModelInfo *info, const char *key);
