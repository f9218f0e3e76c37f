/* Keeps a board's rows up to date, on a thread of its own. It reads the running sessions first and
 * then the others, latest first, so that a screen fills at once however many are stored. After that
 * it sleeps until a session's beacon or the user's files change. Each of those also has it ping the
 * servers. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/board/row.h"

typedef struct Survey Survey;

/* Of the sessions of `project`, or with `of_all` of every project that is still there. `settings`
 * must outlive it. */
Survey *survey_new(const Project *project, const Settings *settings, gboolean of_all);
void survey_free(Survey *survey);

typedef struct {
    GPtrArray *rows; /* BoardRow: each replaces the one with its key. */
    guint unread;    /* How many stored sessions are still to come. */
    char *trouble;   /* For the person; or NULL. */
} SurveyNews;

void survey_news_free(SurveyNews *news);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SurveyNews, survey_news_free)

int survey_fd(const Survey *survey);     /* Readable while news waits. */
SurveyNews *survey_next(Survey *survey); /* NULL when none does. */
