#include "tui/cli/mail.h"

#include <sys/stat.h>

#include "core/base/text.h"
#include "core/net/mail.h"

enum {
    REPORT_BYTES = 512 << 10,
    ATTACHED_FILES = 50,
};

static const char *const status_words[] = {
    [FILE_ADDED] = "added",
    [FILE_MODIFIED] = "modified",
    [FILE_DELETED] = "deleted",
    [FILE_RENAMED] = "renamed",
};

gboolean cli_mail_check(const Cli *cli, GError **error)
{
    return !mail_is_wanted(cli->settings) || mail_check(cli->settings, error);
}

/* Names each changed file in `body`, and attaches those that are new. */
static void add_files(GString *body, GArray *attachments, const Change *change)
{
    g_string_append(body, "\nChanged files:\n");
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_autofree char *path = text_printable(file->path);
        gboolean made = file->status == FILE_ADDED && S_ISREG(file->new_mode);
        gboolean attached = made && file->after && attachments->len <= ATTACHED_FILES;
        const char *slash = strrchr(file->path, '/');
        Attachment attachment = { slash ? slash + 1 : file->path, "application/octet-stream",
                                  file->after };

        g_string_append_printf(body, "  %s (%s%s)\n", path, status_words[file->status],
                               made && !attached ? ", not attached" : "");
        if (attached)
            g_array_append_val(attachments, attachment);
    }
}

gboolean cli_mail_report(const SessionOptions *options, const cJSON *page, const Change *change,
                         GError **error)
{
    if (!mail_is_wanted(options->settings))
        return TRUE;
    g_autofree char *clipped =
        text_clip(json_string(page, "text", ""), REPORT_BYTES, "`belay show report` has it all.");
    g_autoptr(GString) body = g_string_new(clipped);
    g_autoptr(GArray) attachments = g_array_new(FALSE, FALSE, sizeof(Attachment));
    g_autoptr(GBytes) patch = change && change->files->len ? change_patch(change) : NULL;

    if (patch) {
        Attachment attachment = { "change.patch", "text/x-diff; charset=UTF-8", patch };
        g_array_append_val(attachments, attachment);
        add_files(body, attachments, change);
    }
    const char *goal = json_string(page, "goal", "");
    g_autofree char *subject =
        g_strdup_printf("[%s] %s%s%s", options->project->name, json_string(page, "status", ""),
                        text_is_blank(goal) ? "" : ": ", goal);
    Mail mail = {
        .subject = subject,
        .body = body->str,
        .attachments = (const Attachment *)(gpointer)attachments->data,
        .attachment_count = attachments->len,
    };
    const char *to = settings_text(options->settings, "email", "to", "");
    if (mail_send(options->settings, &mail, error)) {
        cli_say("The report was sent to %s.", to);
        return TRUE;
    }
    gboolean was_named = settings_origin(options->settings, "email", "smtp_url") == ORIGIN_OPTION;
    g_prefix_error(error, "The report is kept; `belay show report --email %s%s` sends it again. ",
                   to, was_named ? " --smtp-url URL" : "");
    return FALSE;
}
