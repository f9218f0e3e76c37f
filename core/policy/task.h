/* A named piece of work that a command starts: a package's script, a make target, a script file. */
#pragma once
#include "core/policy/script-files.h"

/* Shell text that a task runs. */
typedef struct {
    char *text;
    char *folder;         /* A glob, as in a SimpleCommand. */
    char *file;           /* The absolute path of the file that holds the text; or NULL. */
    GPtrArray *arguments; /* Of Word, for a script file that is run. Otherwise NULL. */
} TaskScript;

typedef struct {
    char *name;         /* As typed, with spaces between its words; "" where it says nothing. */
    GPtrArray *scripts; /* TaskScript */
    gboolean is_unread; /* It may do more than its scripts show. */
} ProjectTask;

GPtrArray *tasks_new(void);                                 /* Frees its Tasks. */
ProjectTask *tasks_add(GPtrArray *tasks, const char *name); /* With no script yet. */
void tasks_add_unread(GPtrArray *tasks, const char *name);
/* The script runs in the folder of the absolute path `folder`, which may be NULL. */
TaskScript *task_add_script(ProjectTask *task, const char *text, const char *folder,
                            const char *file);

/* Adds the tasks that `simple` starts. Each reader is given only the programs that it is for. */
typedef void TaskReader(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks);
