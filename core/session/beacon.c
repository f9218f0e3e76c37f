#include "core/session/beacon.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/paths.h"
#include "core/base/text.h"

enum {
    FORMAT = 1,
    /* Always this long, so that one write replaces it. JSON takes at most six bytes a character. */
    RECORD_BYTES = 2048,
    TEXT_CHARACTERS = 150,
};

struct Beacon {
    int fd;
    char *path;
    cJSON *record;
};

char *beacon_folder(void)
{
    return paths_state("live");
}

char *beacon_name(const Project *project, const char *session)
{
    g_autofree char *state = g_path_get_basename(project->state_dir);

    return g_strconcat(state, ".", session, NULL);
}

static char *beacon_path(const Project *project, const char *session)
{
    g_autofree char *folder = beacon_folder(), *name = beacon_name(project, session);

    return g_build_filename(folder, name, NULL);
}

static void write_record(const Beacon *beacon)
{
    char bytes[RECORD_BYTES] = { 0 };

    if (cJSON_PrintPreallocated(beacon->record, bytes, sizeof bytes, FALSE) &&
        pwrite(beacon->fd, bytes, sizeof bytes, 0) < 0)
        g_debug("Cannot write %s", beacon->path);
}

Beacon *beacon_new(const Project *project, const char *session)
{
    g_autofree char *folder = beacon_folder(), *path = beacon_path(project, session);

    unlink(path); /* That of a killed server. */
    int fd =
        paths_make_folder(folder, NULL) ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (fd < 0)
        return NULL;
    Beacon *beacon = g_new(Beacon, 1);

    *beacon = (Beacon){ fd, g_steal_pointer(&path), cJSON_CreateObject() };
    fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
    json_set_number(beacon->record, "format", FORMAT);
    json_set_bool(beacon->record, "in_turn", FALSE);
    write_record(beacon);
    return beacon;
}

void beacon_free(Beacon *beacon)
{
    unlink(beacon->path);
    close(beacon->fd);
    cJSON_Delete(beacon->record);
    g_free(beacon->path);
    g_free(beacon);
}

void beacon_flash(const Project *project, const char *session)
{
    Beacon *beacon = beacon_new(project, session);

    if (beacon)
        beacon_free(beacon);
}

void beacon_set_listening(Beacon *beacon)
{
    json_set_bool(beacon->record, "listens", TRUE);
    write_record(beacon);
}

gboolean beacon_heeds(const cJSON *event)
{
    return json_get(event, "seq") || json_is(event, "type", "status") ||
           json_is(event, "type", "ready") || json_is(event, "type", "jobs");
}

static void set_headline(Beacon *beacon, const char *key, const char *first, const char *second)
{
    g_autofree char *text = g_strconcat(first, *first && *second ? " " : "", second, NULL);
    g_autofree char *line = text_headline(text, TEXT_CHARACTERS);

    json_set_string(beacon->record, key, line);
}

static void set_address(Beacon *beacon, const cJSON *jobs)
{
    const cJSON *job, *url = NULL;

    cJSON_ArrayForEach (job, jobs)
        url = url ? url : cJSON_GetArrayItem(json_get(job, "urls"), 0);
    cJSON_DeleteItemFromObjectCaseSensitive(beacon->record, "address");
    json_set_copy(beacon->record, "address", url);
}

void beacon_signal(Beacon *beacon, const cJSON *event, gboolean in_turn)
{
    if (!event && in_turn == json_true(beacon->record, "in_turn"))
        return;
    json_set_bool(beacon->record, "in_turn", in_turn);
    if (json_is(event, "type", "status")) {
        json_set_copy(beacon->record, "status", json_get(event, "status"));
        set_headline(beacon, "detail", "", json_string(event, "detail", ""));
    } else if (json_is(event, "type", "jobs")) {
        set_address(beacon, json_get(event, "jobs"));
    } else if (json_is(event, "type", "retry")) {
        set_headline(beacon, "detail", "Trying again:", json_string(event, "reason", ""));
    } else if (json_is(event, "type", "call") || json_is(event, "type", "user")) {
        set_headline(beacon, "last", json_string(event, "name", ""),
                     json_string(event, "subject", ""));
    }
    write_record(beacon);
}

cJSON *beacon_read(const Project *project, const char *session)
{
    g_autofree char *path = beacon_path(project, session);
    struct flock holder = { .l_type = F_WRLCK };
    char bytes[RECORD_BYTES + 1] = { 0 };
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return NULL;
    gboolean is_held = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK &&
                       pread(fd, bytes, RECORD_BYTES, 0) >= 0;
    close(fd);
    if (!is_held)
        return NULL;
    /* A read that meets a write is followed by that write's notice, and so by another read. */
    g_autoptr(cJSON) record = json_parse(bytes, -1, NULL);
    return json_int(record, "format", 0) == FORMAT ? g_steal_pointer(&record)
                                                   : cJSON_CreateObject();
}
