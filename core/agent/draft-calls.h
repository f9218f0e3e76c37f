/* The calls that carry out a draft, worked out from its fenced blocks. Pure. */
#pragma once
#include "core/model/message.h"

/* `files` are NamedFile, of which those without text are to be written. A block is an edit of the
 * file that it fits, or a new file's text, or a Python script that writes that file. Any other is
 * left to the model. After a change, `failed_command` (may be NULL) runs again, and with one, no
 * test is edited. No definition is lost unless `may_remove`. Returns the first line of a block in
 * an edited file's language that went nowhere; or NULL. */
char *draft_calls_add(Message *draft, const GPtrArray *files, const char *failed_command,
                      gboolean may_remove);
/* Whether the path ends like a kind of file that a block can hold. */
gboolean draft_calls_knows_kind(const char *path);
/* The text without a last block that never ends. */
char *draft_calls_before_open_block(const char *text);
