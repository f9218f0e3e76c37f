/* belay-unpack FOLDER KIND MAX_BYTES: unpacks its stdin. It prints lines of progress, each the
 * bytes read and the entries made, and after a failure the error. */
#include <stdio.h>
#include <unistd.h>

#include "core/sandbox/unpacker/extract.h"

#define PROGRESS_US (G_USEC_PER_SEC / 10)

static void print_progress(gpointer data, guint64 archive_bytes, guint64 entries)
{
    gint64 *last_us = data, now_us = g_get_monotonic_time();

    if (now_us - *last_us < PROGRESS_US)
        return;
    *last_us = now_us;
    printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n", archive_bytes, entries);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    gint64 last_us = 0;
    char padding[4096];

    if (argc != 4)
        return 2;
    UnpackSpec spec = { .folder = argv[1],
                        .kind = (UnpackKind)g_ascii_strtoull(argv[2], NULL, 10),
                        .max_bytes = g_ascii_strtoull(argv[3], NULL, 10),
                        .on_progress = print_progress,
                        .data = &last_us };
    if (!extract_archive(STDIN_FILENO, &spec, &error)) {
        printf("%s", error->message);
        return 1;
    }
    /* A program that writes the archive would fail if nobody read its end. */
    while (read(STDIN_FILENO, padding, sizeof padding) > 0)
        continue;
    return 0;
}
