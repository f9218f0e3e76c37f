/* Sends one message by SMTP. Any thread. */
#pragma once
#include "core/base/settings.h"
#include "core/net/mime.h"

/* [email] to, from, smtp_url, user, password_command, ca_file, max_attached_bytes. */
extern const SettingSpec mail_settings[];

gboolean mail_is_wanted(const Settings *settings);
/* Whether the settings are enough for mail_send(); else BELAY_ERROR_USAGE. Touches no network. */
gboolean mail_check(const Settings *settings, GError **error);
/* TLS is required unless the server is on loopback. */
gboolean mail_send(const Settings *settings, const Mail *mail, GError **error);
