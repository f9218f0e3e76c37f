#include "core/policy/task.h"

static void task_script_free(gpointer data)
{
    TaskScript *script = data;

    g_free(script->text);
    g_free(script->folder);
    g_free(script->file);
    g_clear_pointer(&script->arguments, g_ptr_array_unref);
    g_free(script);
}

static void task_free(gpointer data)
{
    ProjectTask *task = data;

    g_free(task->name);
    g_ptr_array_unref(task->scripts);
    g_free(task);
}

GPtrArray *tasks_new(void)
{
    return g_ptr_array_new_with_free_func(task_free);
}

ProjectTask *tasks_add(GPtrArray *tasks, const char *name)
{
    ProjectTask *task = g_new(ProjectTask, 1);

    *task = (ProjectTask){ .name = g_strdup(name),
                           .scripts = g_ptr_array_new_with_free_func(task_script_free) };
    g_ptr_array_add(tasks, task);
    return task;
}

void tasks_add_unread(GPtrArray *tasks, const char *name)
{
    tasks_add(tasks, name)->is_unread = TRUE;
}

TaskScript *task_add_script(ProjectTask *task, const char *text, const char *folder,
                            const char *file)
{
    TaskScript *script = g_new(TaskScript, 1);

    *script = (TaskScript){ .text = g_strdup(text),
                            .folder = folder ? glob_escape(folder) : NULL,
                            .file = g_strdup(file) };
    g_ptr_array_add(task->scripts, script);
    return script;
}
