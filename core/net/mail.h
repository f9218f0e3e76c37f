/* Sends one message by SMTP. Any thread. */
#pragma once
#include "core/base/settings.h"

/* [email] to, from, smtp_url, user, password_command, ca_file, max_attached_bytes. */
extern const SettingSpec mail_settings[];

typedef struct {
    const char *name;
    const char *media_type;
    GBytes *content;
} Attachment;

typedef struct {
    const char *subject; /* Any text: it is made one line, and encoded. */
    const char *body;
    /* Taken in order while they fit the limit. The body names those that do not. */
    const Attachment *attachments;
    guint attachment_count;
} Mail;

gboolean mail_is_wanted(const Settings *settings);
/* Whether the settings are enough for mail_send(); else BELAY_ERROR_USAGE. Touches no network. */
gboolean mail_check(const Settings *settings, GError **error);
/* TLS is required unless the server is on loopback. */
gboolean mail_send(const Settings *settings, const Mail *mail, GError **error);
