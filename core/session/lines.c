#include "core/session/lines.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024
};

struct Lines {
    GString *bytes;
    gsize start;    /* Of the next line. */
    gsize searched; /* No line ends between `start` and here. */
    int descriptor;
};

typedef union {
    char bytes[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
} Control;

Lines *lines_new(void)
{
    Lines *lines = g_new0(Lines, 1);

    lines->bytes = g_string_new(NULL);
    lines->descriptor = -1;
    return lines;
}

void lines_free(Lines *lines)
{
    if (lines->descriptor >= 0)
        close(lines->descriptor);
    g_string_free(lines->bytes, TRUE);
    g_free(lines);
}

static void drop_returned(Lines *lines)
{
    if (!lines->start)
        return;
    /* A new string also gives back the room that a long line took. */
    GString *rest = g_string_new_len(lines->bytes->str + lines->start, (gssize)lines_unread(lines));

    g_string_free(lines->bytes, TRUE);
    lines->bytes = rest;
    lines->searched -= lines->start;
    lines->start = 0;
}

static void keep_descriptors(Lines *lines, const struct cmsghdr *header)
{
    for (gsize at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
        if (lines->descriptor >= 0)
            close(lines->descriptor);
        memcpy(&lines->descriptor, CMSG_DATA(header) + at, sizeof(int));
    }
}

gboolean lines_read(Lines *lines, int socket)
{
    char bytes[READ_BYTES];
    Control control;
    struct msghdr message = { .msg_iov = &(struct iovec){ bytes, sizeof bytes },
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control };
    gssize length = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    if (length <= 0)
        return length < 0 && (errno == EAGAIN || errno == EINTR);
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        keep_descriptors(lines, header);
    drop_returned(lines);
    g_string_append_len(lines->bytes, bytes, length);
    return TRUE;
}

gboolean lines_has_next(Lines *lines)
{
    const char *all = lines->bytes->str;
    const char *end = memchr(all + lines->searched, '\n', lines->bytes->len - lines->searched);

    lines->searched = end ? (gsize)(end - all) : lines->bytes->len;
    return end != NULL;
}

const char *lines_next(Lines *lines, gsize *length)
{
    if (!lines_has_next(lines))
        return NULL;
    const char *line = lines->bytes->str + lines->start;

    *length = lines->searched - lines->start;
    lines->start = ++lines->searched;
    return line;
}

gsize lines_unread(const Lines *lines)
{
    return lines->bytes->len - lines->start;
}

int lines_take_descriptor(Lines *lines)
{
    int descriptor = lines->descriptor;

    lines->descriptor = -1;
    return descriptor;
}

gboolean lines_send(int socket, const char *line, int descriptor)
{
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    struct iovec rest = { whole, strlen(whole) };
    Control control = { .header = { .cmsg_len = CMSG_LEN(sizeof descriptor),
                                    .cmsg_level = SOL_SOCKET,
                                    .cmsg_type = SCM_RIGHTS } };
    struct msghdr message = { .msg_iov = &rest,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = descriptor >= 0 ? sizeof control : 0 };

    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    while (rest.iov_len) {
        gssize sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));

        if (sent < 0)
            return FALSE;
        rest = (struct iovec){ (char *)rest.iov_base + sent, rest.iov_len - (gsize)sent };
        message.msg_controllen = 0;
    }
    return TRUE;
}
