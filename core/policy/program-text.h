/* The text in files that a command runs: its script, or the statements that it is fed. */
#pragma once
#include "core/policy/task.h"

/* For any program: adds a task if it is a shell script, or a script that belay cannot read. */
TaskReader tasks_read_script_file;

/* Whether the program is named as a source file is, in a language other than the shell's. */
gboolean program_text_is_source(const SimpleCommand *simple);
/* The source of the program, where that is a script of the project's in a language other than the
 * shell's, and no test. Otherwise NULL. */
char *program_text_source(ScriptFiles *files, const SimpleCommand *simple);

/* The text of the files that a database client or an interpreter is given to run, by an option, as
 * an operand or on stdin. Sets `is_complete` to FALSE if it is given more than can be read. */
char *program_text_fed(ScriptFiles *files, const SimpleCommand *simple, gboolean *is_complete);

/* All the code that an interpreter or a script runs: the script's source, or else the arguments and
 * what is fed, each on a line. NULL where some of it cannot be read. */
char *program_text_code(ScriptFiles *files, const SimpleCommand *simple);
