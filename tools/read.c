/* read_file: a page of lines that fits the call's room, or an image. A notebook or a PDF is read
 * as the lines of its text. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/model/message.h"
#include "tools/files.h"
#include "tools/notebook.h"

enum {
    MAX_PATHS = 20,
    HELD_BYTES = 8 << 20,  /* A larger file is read in pieces. */
    IMAGE_BYTES = 3750000, /* 5 MB as base64, which every server with vision takes. */
    FOOTER_BYTES = 400,
};

typedef struct {
    GString *text;
    gsize room;
    gint64 first, last; /* The lines to show; `last` falls when the room runs out. */
    gint64 line;        /* The one that is being fed. */
    gsize line_start;   /* Where in `text` it begins. */
    gboolean open;      /* It has begun. */
    gsize cut_bytes;    /* Left out of a first line that is longer than the room. */
} FilePage;

static void page_add(FilePage *page, const char *piece, gsize length)
{
    gsize spare = page->room - page->text->len;

    if (length <= spare) {
        g_string_append_len(page->text, piece, (gssize)length);
    } else if (page->line > page->first) {
        g_string_truncate(page->text, page->line_start);
        page->last = page->line - 1;
    } else {
        g_string_append_len(page->text, piece, (gssize)spare);
        page->cut_bytes += length - spare;
        page->last = page->line;
    }
}

static void page_feed(FilePage *page, const char *bytes, gsize length)
{
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', end - bytes);
        const char *next = newline ? newline + 1 : end;

        if (page->line >= page->first && page->line <= page->last)
            page_add(page, bytes, next - bytes);
        page->open = !newline;
        if (newline) {
            page->line++;
            page->line_start = page->text->len;
        }
        bytes = next;
    }
}

static gboolean page_feed_file(FilePage *page, int fd, const Call *call, const FileTarget *target,
                               GError **error)
{
    char chunk[1 << 16];
    ssize_t length;

    for (gboolean first = TRUE; (length = read(fd, chunk, sizeof chunk)) > 0; first = FALSE) {
        if (first && memchr(chunk, '\0', length))
            return error_set(error, BELAY_ERROR_ARGUMENT,
                             "%s is a large file, and binary or UTF-16. Work on it with "
                             "run_command (file, od, iconv).",
                             target->given);
        if (!cancel_allows(call->env->cancel, error))
            return FALSE;
        page_feed(page, chunk, length);
    }
    return length == 0 ||
           error_set_errno(error, BELAY_ERROR_FAILED, "Cannot read %s", target->given);
}

static void page_show(const FilePage *page, gint64 total, Call *call)
{
    g_autofree char *valid = g_utf8_make_valid(page->text->str, (gssize)page->text->len);
    g_autofree char *plain = line_ends_strip(valid);

    g_string_append(call->text, total ? plain : "[The file is empty.]");
    if (page->cut_bytes)
        g_string_append_printf(call->text,
                               "\n[Line %" G_GINT64_FORMAT " goes on for %zu more bytes. For "
                               "those, run: sed -n %" G_GINT64_FORMAT "p FILE | cut -b %zu-%zu]",
                               page->first, page->cut_bytes, page->first, page->room + 1,
                               page->room * 2);
    if (page->first == 1 && page->last == total) {
        json_set_printf(call->result, "summary", "%" G_GINT64_FORMAT " line%s", total,
                        total == 1 ? "" : "s");
        return;
    }
    json_set_printf(call->result, "summary",
                    "lines %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT,
                    page->first, page->last, total);
    g_string_append_printf(call->text, "\n[These are %s.",
                           json_string(call->result, "summary", ""));
    if (page->last < total)
        g_string_append_printf(call->text, " Go on with offset=%" G_GINT64_FORMAT ".",
                               page->last + 1);
    g_string_append_c(call->text, ']');
}

static void note_page(const FilePage *page, gint64 total, Call *call, const FileTarget *target,
                      GBytes *stored)
{
    gint64 unseen = files_knowledge(call, target, stored).unseen_line;

    if (unseen >= page->first && unseen <= page->last + 1 && !page->cut_bytes)
        unseen = page->last == total ? 0 : page->last + 1;
    files_note_seen(call, target, stored, unseen);
}

/* The lines are those of `document` or of `converted`. With neither, they come from `fd`. */
static gboolean read_lines(Call *call, const FileTarget *target, const Document *document,
                           const char *converted, int fd, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gint64 offset = json_int(call->args, "offset", 1), limit = json_int(call->args, "limit", 0);
    FilePage page = { .text = text, .first = MAX(offset, 1), .line = 1 };
    const char *held = document ? document->text : converted;

    if (offset < 0 || limit < 0)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "offset is a line number from 1, and limit a number of lines.");
    page.room = call->room - MIN(FOOTER_BYTES, call->room / 2);
    page.last = limit ? page.first + limit - 1 : G_MAXINT64;
    if (held)
        page_feed(&page, held, strlen(held));
    else if (!page_feed_file(&page, fd, call, target, error))
        return FALSE;

    gint64 total = page.line - !page.open;
    if (page.first > MAX(total, 1))
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%s ends at line %" G_GINT64_FORMAT ". Pass a smaller offset.",
                         target->given, total);
    page.last = MIN(page.last, total);
    page_show(&page, total, call);
    if (document && document->damaged)
        g_string_append(call->text,
                        "\n[Bytes that are not UTF-8 show as \uFFFD; iconv -f may read "
                        "them. Keep them out of old_string; an edit leaves them as they are.]");
    else if (document && document->charset)
        g_string_append_printf(call->text, "\n[Read as %s, which edits keep.]", document->charset);
    if (!converted)
        note_page(&page, total, call, target, document ? document->stored : NULL);
    return TRUE;
}

static gboolean read_converted(Call *call, const FileTarget *target, GBytes *stored,
                               const char *text, GError **error)
{
    if (!read_lines(call, target, NULL, text, -1, error))
        return FALSE;
    files_note_seen(call, target, stored, FILES_SEEN_CONVERTED);
    return TRUE;
}

static gboolean is_pdf(GBytes *stored)
{
    return g_bytes_get_size(stored) > 5 && memcmp(g_bytes_get_data(stored, NULL), "%PDF-", 5) == 0;
}

/* pdftotext runs in the sandbox, since a PDF can come from anywhere. It ends each page with a form
 * feed. */
static gboolean read_pdf(Call *call, const FileTarget *target, GBytes *stored, GError **error)
{
    g_autoptr(CommandResult) ran =
        files_command(call, "pdftotext -layout -enc UTF-8 - -", stored, error);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!ran)
        return FALSE;
    if (ran->exit_code == SHELL_EXIT_NOT_FOUND)
        return error_set(error, BELAY_ERROR_FAILED,
                         "%s is a PDF, and reading one takes pdftotext, which is not installed. "
                         "The user can install poppler-utils.",
                         target->given);
    if (!command_result_passed(ran))
        return error_set(error, BELAY_ERROR_FAILED, "pdftotext cannot read %s. %s", target->given,
                         g_strchomp(ran->err));
    if (!ran->out[strspn(ran->out, " \n\f")])
        return error_set(
            error, BELAY_ERROR_ARGUMENT,
            "%s has no text; it may be a scan. pdftoppm -png makes images of its pages.",
            target->given);
    g_auto(GStrv) pages = g_strsplit(ran->out, "\f", -1);
    for (guint i = 0; pages[i] && (pages[i + 1] || *pages[i]); i++)
        g_string_append_printf(text, "[Page %u]\n%s\n", i + 1, g_strchomp(pages[i]));
    return read_converted(call, target, stored, text->str, error);
}

static gboolean read_image(Call *call, const FileTarget *target, GBytes *stored, GError **error)
{
    gsize size = 0;
    const guchar *bytes = g_bytes_get_data(stored, &size);
    const char *type = image_media_type(stored);

    if (!call->can_see)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%s is an image, and this model cannot see images. Go on without it, or "
                         "ask the user to describe it or to choose a model with vision.",
                         target->given);
    if (size > IMAGE_BYTES)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "%s is an image of %zu bytes, and the limit is %d. Read a smaller copy.",
                         target->given, size, IMAGE_BYTES);
    g_autofree char *base64 = g_base64_encode(bytes, size);
    files_attach_image(call, type, base64);
    json_set_printf(call->result, "summary", "%s, %zu bytes", type, size);
    g_string_append_printf(call->text, "The image %s is attached.", target->given);
    return TRUE;
}

static gboolean read_open(Call *call, const FileTarget *target, int fd, GError **error)
{
    struct stat info;
    gboolean is_notebook = notebook_has_name(target->resolved);
    gboolean needed_whole = is_notebook || g_str_has_suffix(target->resolved, ".pdf");

    if (fstat(fd, &info) != 0 || (info.st_size > HELD_BYTES && !needed_whole))
        return read_lines(call, target, NULL, NULL, fd, error);
    g_autoptr(GBytes) stored =
        workspace_read(call->env->workspace, target->given, DOCUMENT_LIMIT, error);
    if (!stored)
        return FALSE;
    if (image_media_type(stored))
        return read_image(call, target, stored, error);
    if (is_pdf(stored))
        return read_pdf(call, target, stored, error);
    g_autoptr(Document) document = document_new(stored, target->given, error);
    if (!document)
        return FALSE;
    g_autofree char *cells = is_notebook ? notebook_render(document->text) : NULL;
    return cells ? read_converted(call, target, stored, cells, error)
                 : read_lines(call, target, document, NULL, -1, error);
}

static gboolean read_target(Call *call, const FileTarget *target, GError **error)
{
    int fd = workspace_open_file(call->env->workspace, target->given, error);

    if (fd < 0) {
        g_autoptr(GPtrArray) names = workspace_list(call->env->workspace, target->given, NULL);
        if (names)
            g_prefix_error(error, "Use list_directory: ");
        return FALSE;
    }
    gboolean ok = read_open(call, target, fd, error);
    close(fd);
    return ok;
}

/* Hooks and rules see each file as a call of its own. One that fails leaves the others readable. */
static gboolean read_one_of_several(Call *call, const char *path, gsize room, GError **error)
{
    g_autoptr(cJSON) args = cJSON_Duplicate(call->args, TRUE);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    Call one = *call;

    cJSON_DeleteItemFromObjectCaseSensitive(args, "paths");
    json_set_string(args, "path", path);
    one.args = args;
    one.text = text;
    one.room = room;
    if (call_pass_hooks(&one, call->tool->name, args, &problem))
        files_run(&one, read_target, &problem);
    if (error_is(problem, BELAY_ERROR_WAITING) || error_is(problem, BELAY_ERROR_CANCELLED)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    call->failed |= problem != NULL;
    g_string_append_printf(call->text, "[%s]\n%s\n", path, problem ? problem->message : text->str);
    return TRUE;
}

static gboolean read_run(Call *call, GError **error)
{
    g_auto(GStrv) paths = json_strv(call->args, "paths");
    guint count = g_strv_length(paths);

    if (!count)
        return files_run(call, read_target, error);
    if (count > MAX_PATHS)
        return error_set(error, BELAY_ERROR_ARGUMENT, "Read at most %d files at once.", MAX_PATHS);
    for (guint i = 0; i < count; i++) {
        gsize left = call->room - MIN(call->text->len + strlen(paths[i]), call->room);

        if (!read_one_of_several(call, paths[i], MAX(left / (count - i), FOOTER_BYTES), error))
            return FALSE;
    }
    json_set_printf(call->result, "summary", "%u file%s", count, count == 1 ? "" : "s");
    return TRUE;
}

const Tool tool_read = {
    .name = "read_file",
    .description = "Read a text file, image or PDF. offset (from 1) and limit count lines.",
    .schema = "{\"type\":\"object\",\"required\":[\"path\"],\"properties\":{"
              "\"path\":{\"type\":\"string\"},\"offset\":{\"type\":\"integer\"},"
              "\"limit\":{\"type\":\"integer\"}}}",
    .unadvertised = "{\"paths\":\"array\"}",
    .effect = TOOL_READS,
    .subject = "path",
    .run = read_run,
};
