/* Signs, in a reply that has no call, that the model meant to act. They are guesses from English
 * wording, so each may lead only to a reminder. Any thread. */
#pragma once
#include "core/model/request.h"

/* The name of an offered tool whose call is written out in the text; else NULL. */
const char *reply_wording_written_call(const char *reply, const ToolSpec *tools, guint count);
/* Whether it shows code, announces or claims an edit, leaves one to the user, or says that it
 * cannot edit. */
gboolean reply_wording_describes_edit(const char *reply);
/* Whether the user's message is an order to change files, and not a question about them. */
gboolean reply_wording_change_was_asked(const char *request);
/* Whether it has a word by which a definition may have to go, or to get another name. */
gboolean reply_wording_removal_was_asked(const char *request);
/* Whether it speaks of tests or quotes a command, by which the work can be tried. */
gboolean reply_wording_trial_is_named(const char *request);
/* Whether it says that tests fail, or asks for them to pass. */
gboolean reply_wording_tests_are_said_to_fail(const char *request);
/* Whether a sentence of it orders a file of this name to be written. */
gboolean reply_wording_file_is_ordered(const char *request, const char *name);
