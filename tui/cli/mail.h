/* Mails a run's report to [email] to, through [email] smtp_url. */
#pragma once
#include "tui/cli/cli.h"

/* Call it before a run starts. TRUE when no mail is wanted, or when the settings are enough to
 * send one; else BELAY_ERROR_USAGE. Touches no network. */
gboolean cli_mail_check(const Cli *cli, GError **error);

/* Sends `page`, the answer to a "show" of the report, with the patch and the files made attached,
 * and says so on stderr. Does nothing when no mail is wanted. `change` may be NULL; where the run
 * accepted its change, pass what was pending just before. The error says how to send it again. */
gboolean cli_mail_report(const SessionOptions *options, const cJSON *page, const Change *change,
                         GError **error);
