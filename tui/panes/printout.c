#include "tui/panes/printout.h"

#include "core/base/text.h"

Printout *printout_new(const Host *host, const char *what,
                       gboolean (*starts_part)(const char *line, const char *previous_line))
{
    Printout *printout = g_new(Printout, 1);

    *printout = (Printout){
        .host = host,
        .what = what,
        .parts = g_ptr_array_new_with_free_func(g_free),
        .starts_part = starts_part,
    };
    return printout;
}

void printout_free(Printout *printout)
{
    g_ptr_array_unref(printout->parts);
    g_free(printout->text);
    g_free(printout);
}

void printout_on_event(Printout *printout, const Event *event)
{
    /* All is made from the journal and from the pending change. */
    printout->outdated |= json_get(event->json, "seq") || json_is(event->json, "type", "change") ||
                          json_is(event->json, "type", "ready");
}

static void cut_parts(Printout *printout)
{
    const char *start = printout->text, *previous = start;

    g_ptr_array_set_size(printout->parts, 0);
    for (const char *end = strchr(start, '\n'); end && end[1]; end = strchr(end + 1, '\n')) {
        if (printout->starts_part(end + 1, previous)) {
            g_ptr_array_add(printout->parts, g_strndup(start, end - start));
            start = end + 1;
        }
        previous = end + 1;
    }
    if (*start)
        g_ptr_array_add(printout->parts, g_strdup(start));
}

static void on_shown(gpointer self, const Event *done)
{
    Printout *printout = self;
    const char *text = json_string(done->json, json_true(done->json, "ok") ? "text" : "error", "");

    /* Events that came before this answer are in it. */
    printout->asked = printout->outdated = FALSE;
    if (g_strcmp0(text, printout->text) == 0)
        return;
    text_assign(&printout->text, text);
    cut_parts(printout);
    printout->is_new = TRUE;
}

gboolean printout_update(Printout *printout)
{
    gboolean is_new = printout->is_new;

    if (printout->outdated && !printout->asked) {
        cJSON *request = json_typed("show");

        json_set_string(request, "what", printout->what);
        printout->asked = TRUE;
        requests_send_take(printout->host->requests, request, on_shown, printout);
    }
    printout->is_new = FALSE;
    return is_new;
}
