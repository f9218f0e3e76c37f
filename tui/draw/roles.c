#include "tui/draw/roles.h"

typedef struct {
    const char *word, *glyph;
    Role role;
} StatusLook;

static const StatusLook statuses[] = {
    { "verified", "✓", ROLE_OK },          { "passed", "✓", ROLE_OK },
    { "finished", "■", ROLE_ACCENT },      { "done", "■", ROLE_ACCENT },
    { "sourced", "■", ROLE_ACCENT },       { "failed", "✗", ROLE_FAILED },
    { "error", "✗", ROLE_FAILED },         { "stale", "~", ROLE_WARNING },
    { "unchecked", "○", ROLE_WARNING },    { "hypothesis", "?", ROLE_WARNING },
    { "interrupted", "■", ROLE_WARNING },  { "budget", "!", ROLE_WAITING },
    { "waiting", "!", ROLE_WAITING },      { "blocked", "!", ROLE_WAITING },
    { "needs_review", "!", ROLE_WAITING }, { "doing", "●", ROLE_RUNNING },
    { "thinking", "●", ROLE_RUNNING },     { "running", "●", ROLE_RUNNING },
    { "checking", "●", ROLE_RUNNING },     { "compacting", "●", ROLE_RUNNING },
    { "proving", "●", ROLE_RUNNING },      { "conflict", "✗", ROLE_FAILED },
    { "commits", "!", ROLE_WAITING },      { "accepted", "✓", ROLE_MUTED },
    { "ranked", "■", ROLE_ACCENT },        { "joined", "■", ROLE_MUTED },
    { "preparing", "●", ROLE_RUNNING },    { "unreadable", "✗", ROLE_FAILED },
};

static const StatusLook *status_look(const char *status)
{
    static const StatusLook other = { "", "○", ROLE_MUTED };

    for (gsize i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (g_strcmp0(statuses[i].word, status) == 0)
            return &statuses[i];
    return &other;
}

Role role_for_status(const char *status)
{
    return status_look(status)->role;
}

const char *glyph_for_status(const char *status)
{
    return status_look(status)->glyph;
}

const char *label_for_status(const char *status)
{
    return g_strcmp0(status, "needs_review") == 0 ? "needs review" : status;
}

Role role_for_syntax(SyntaxClass class)
{
    return class == SYNTAX_PLAIN ? ROLE_TEXT : (Role)(ROLE_KEYWORD + (class - SYNTAX_KEYWORD));
}
