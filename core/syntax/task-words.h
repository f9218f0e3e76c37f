/* The words of a task, and how much a name or a path has to do with them. "refunds" in the task
 * matches issue_refund and RefundPolicy.cs. One thread at a time. */
#pragma once
#include <glib.h>

typedef struct TaskWords TaskWords;

TaskWords *task_words_new(const char *task); /* `task` may be NULL. */
void task_words_free(TaskWords *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskWords, task_words_free)

gboolean task_words_occur_in(const TaskWords *words, const char *name);
/* Call it for every name of the project first: a word that many names hold says little. */
void task_words_count(TaskWords *words, const char *name);
/* 0 for none of the words; about 1 for each rare one, and 1 more if the task has the whole name. */
double task_words_relevance(const TaskWords *words, const char *name);
