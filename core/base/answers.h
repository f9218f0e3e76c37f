/* A file in a project's state folder that lists what the person has allowed for good, which all
 * belays share: {"version", "allow": [TEXT]}. Any thread. */
#pragma once
#include <glib.h>

/* Empty if there is no such file. Refuses a newer format. */
char **answers_load(const char *path, GError **error);

/* Keeps other belays from changing the file. Take it before loading what is to be saved. */
typedef struct AnswersLock AnswersLock;
AnswersLock *answers_lock(const char *path, GError **error);
void answers_unlock(AnswersLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AnswersLock, answers_unlock)

gboolean answers_save(const AnswersLock *lock, char *const *texts, GError **error);
