/* Rules that are well formed and yet could never match, mostly because they were written in the
 * manner of another program's settings. */
#pragma once
#include <glib.h>

/* Each returns a sentence on how to mend the rule, or NULL. `text` is the rule as typed, without
 * its prefix, and `words` is its pattern. */
const char *rule_slip_in_command(const char *text, char *const *words);
const char *rule_slip_in_name(const char *text, gboolean is_web_host);
