#include "core/net/mime.h"

#include "core/base/text.h"

enum {
    SUBJECT_CHARACTERS = 160,
    ENCODED_WORD_BYTES = 39, /* Keeps each line within the 76 columns of RFC 2047. */
    NAME_CHARACTERS = 70,    /* Even as %XX, within a line's 998 bytes. */
};

static gboolean is_plain(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isprint(*at))
            return FALSE;
    return !strstr(text, "=?");
}

/* The text as one line, in encoded words unless it is plain and has none of `specials`. */
static char *encode_header(const char *text, const char *specials)
{
    g_autofree char *headline = text_headline(text, SUBJECT_CHARACTERS);
    g_autofree char *line = text_printable(headline);

    if (is_plain(line) && !strpbrk(line, specials))
        return g_steal_pointer(&line);
    GString *out = g_string_new(NULL);
    for (const char *at = line, *end = line; *at; at = end) {
        while (*end && g_utf8_next_char(end) - at <= ENCODED_WORD_BYTES)
            end = g_utf8_next_char(end);
        g_autofree char *word = g_base64_encode((const guchar *)at, end - at);
        g_string_append_printf(out, "%s=?UTF-8?B?%s?=", out->len ? "\r\n " : "", word);
    }
    return g_string_free(out, FALSE);
}

static struct curl_slist *add_header_take(struct curl_slist *headers, const char *name, char *value)
{
    g_autofree char *header = g_strconcat(name, ": ", value, NULL);

    g_free(value);
    return curl_slist_append(headers, header);
}

/* g_date_time_format() would name the month in the user's language. */
static char *date_now(void)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *rest = g_date_time_format(now, "%Y %H:%M:%S %z");

    return g_strdup_printf("%d %.3s %s", g_date_time_get_day_of_month(now),
                           months + 3 * (g_date_time_get_month(now) - 1), rest);
}

struct curl_slist *mime_headers(const Mail *mail, const char *name, const char *from, char **to)
{
    g_autofree char *phrase = encode_header(name, "()<>[]:;@\\,.\"");
    g_autofree char *id = g_uuid_string_random();
    struct curl_slist *headers = curl_slist_append(NULL, "Auto-Submitted: auto-generated");

    headers = add_header_take(headers, "Date", date_now());
    headers = add_header_take(headers, "From", g_strdup_printf("%s <%s>", phrase, from));
    headers = add_header_take(headers, "To", g_strjoinv(",\r\n ", to));
    headers = add_header_take(headers, "Subject", encode_header(mail->subject, ""));
    return add_header_take(headers, "Message-ID",
                           g_strdup_printf("<%s%s>", id, strrchr(from, '@')));
}

static void add_attachment(curl_mime *mime, const Attachment *attachment)
{
    curl_mimepart *part = curl_mime_addpart(mime);
    gsize size = 0;
    const char *bytes = g_bytes_get_data(attachment->content, &size);
    g_autofree char *name = text_headline(attachment->name, NAME_CHARACTERS);
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    char *disposition = g_str_equal(escaped, name)
                            ? g_strdup_printf("attachment; filename=\"%s\"", name)
                            : g_strdup_printf("attachment; filename*=UTF-8''%s", escaped);

    curl_mime_data(part, size ? bytes : "", size);
    curl_mime_type(part, attachment->media_type);
    curl_mime_encoder(part, "base64");
    curl_mime_headers(part, add_header_take(NULL, "Content-Disposition", disposition), TRUE);
}

curl_mime *mime_body(CURL *curl, const Mail *mail, gsize max_attached_bytes)
{
    curl_mime *mime = curl_mime_init(curl);
    curl_mimepart *part = curl_mime_addpart(mime);
    g_autoptr(GString) body = g_string_new(mail->body);
    gsize room = max_attached_bytes;

    for (guint i = 0; i < mail->attachment_count; i++) {
        const Attachment *attachment = &mail->attachments[i];
        gsize size = g_bytes_get_size(attachment->content);

        if (size > room) {
            g_string_append_printf(body,
                                   "\nNot attached, being past the limit of %zu bytes: %s (%zu "
                                   "bytes)\n",
                                   max_attached_bytes, attachment->name, size);
            continue;
        }
        room -= size;
        add_attachment(mime, attachment);
    }
    g_autofree char *valid = g_utf8_make_valid(body->str, -1);
    g_auto(GStrv) lines = g_strsplit(valid, "\n", -1);
    g_autofree char *text = g_strjoinv("\r\n", lines);
    curl_mime_data(part, text, CURL_ZERO_TERMINATED);
    curl_mime_type(part, "text/plain; charset=UTF-8");
    curl_mime_encoder(part, "quoted-printable");
    return mime;
}
