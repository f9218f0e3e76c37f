#include "tools/mcp/tokens.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/fd.h"
#include "core/base/paths.h"
#include "tools/mcp/oauth.h"

#define FOLDER "mcp-tokens"

enum {
    FORMAT = 1,
    EARLY_SECONDS = 30, /* A token that is about to expire is not worth sending. */
};

static char *path_for(const char *url, const char *extension)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
    g_autofree char *name = g_strdup_printf(FOLDER "/%.32s.%s", hash, extension);

    return paths_state(name);
}

/* A refresh token works only once, so two belays must not use it at the same time. */
static Fd lock_record(const char *url, GError **error)
{
    g_autofree char *folder = paths_state(FOLDER), *path = path_for(url, "lock");

    if (!paths_make_folder(folder, error))
        return -1;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot open %s", path);
    else
        TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    return fd;
}

cJSON *mcp_tokens_load(const char *url, GError **error)
{
    g_autofree char *path = path_for(url, "json");
    g_autoptr(GError) problem = NULL;
    g_autoptr(cJSON) record = json_load(path, &problem);

    if (error_is(problem, BELAY_ERROR_NOT_FOUND))
        return cJSON_CreateObject();
    if (json_int(record, "format", 0) == FORMAT)
        return g_steal_pointer(&record);
    error_set(error, BELAY_ERROR_STORAGE, "%s is damaged, or was written by a newer belay.", path);
    return NULL;
}

static gboolean save(const char *url, cJSON *record, GError **error)
{
    g_autofree char *path = path_for(url, "json");

    json_set_number(record, "format", FORMAT);
    g_autofree char *text = json_print(record);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static void remove_key(cJSON *record, const char *key)
{
    cJSON_DeleteItemFromObjectCaseSensitive(record, key);
}

static gboolean fits_a_header(const char *token)
{
    for (const char *at = token; *at; at++)
        if (!g_ascii_isgraph(*at))
            return FALSE;
    return *token != '\0';
}

static gboolean obtain(const char *url, cJSON *record, const cJSON *grant, GError **error)
{
    g_autoptr(cJSON) fields = cJSON_Duplicate(grant, TRUE);

    json_set_copy(fields, "resource", json_get(record, "resource"));
    g_autoptr(cJSON) reply =
        oauth_post_form(json_string(record, "token_endpoint", ""), record, fields, error);
    if (!reply)
        return FALSE;
    if (!fits_a_header(json_string(reply, "access_token", "")) ||
        g_ascii_strcasecmp(json_string(reply, "token_type", "Bearer"), "Bearer") != 0)
        return error_set(error, BELAY_ERROR_FAILED,
                         "The authorization server's answer holds no bearer token.");
    /* A server that sends no new refresh token or scope means that the old ones hold. */
    json_set_string(record, "access_token", json_string(reply, "access_token", NULL));
    json_set_string(record, "refresh_token", json_string(reply, "refresh_token", NULL));
    json_set_string(record, "scope", json_string(reply, "scope", NULL));
    remove_key(record, "expires");
    double seconds = json_number(reply, "expires_in", 0);
    if (seconds > 0)
        json_set_number(record, "expires",
                        (double)time(NULL) + seconds - MIN(EARLY_SECONDS, seconds / 2));
    return save(url, record, error);
}

gboolean mcp_tokens_obtain(const char *url, cJSON *record, const cJSON *grant, GError **error)
{
    g_auto(Fd) lock = lock_record(url, error);

    return lock >= 0 && obtain(url, record, grant, error);
}

static gboolean needs_renewal(const cJSON *record, const char *refused)
{
    return json_get(record, "refresh_token") &&
           ((refused && json_is(record, "access_token", refused)) ||
            json_number(record, "expires", G_MAXDOUBLE) <= (double)time(NULL));
}

static cJSON *renew(const char *url, const char *refused, GError **error)
{
    g_auto(Fd) lock = lock_record(url, error);
    g_autoptr(cJSON) record = lock >= 0 ? mcp_tokens_load(url, error) : NULL;
    g_autoptr(cJSON) grant = cJSON_CreateObject();
    g_autoptr(GError) problem = NULL;

    json_set_string(grant, "grant_type", "refresh_token");
    json_set_copy(grant, "refresh_token", json_get(record, "refresh_token"));
    if (!needs_renewal(record, refused) || obtain(url, record, grant, &problem))
        return g_steal_pointer(&record);
    /* A refusal is final, but a server that cannot be reached may be back for the next call. */
    if (error_is(problem, BELAY_ERROR_REFUSED)) {
        remove_key(record, "access_token");
        remove_key(record, "refresh_token");
        save(url, record, NULL);
    }
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

char *mcp_tokens_access(const char *url, const char *refused, GError **error)
{
    g_autoptr(cJSON) record = mcp_tokens_load(url, error);

    if (needs_renewal(record, refused)) {
        cJSON_Delete(record);
        record = renew(url, refused, error);
    }
    return g_strdup(json_string(record, "access_token", NULL));
}

void mcp_tokens_want_scope(const char *url, const char *scope)
{
    g_auto(Fd) lock = lock_record(url, NULL);
    g_autoptr(cJSON) record = lock >= 0 ? mcp_tokens_load(url, NULL) : NULL;
    g_autofree char *both = oauth_join_scopes(json_string(record, "wanted_scope", ""), scope);

    if (record) {
        json_set_string(record, "wanted_scope", both);
        save(url, record, NULL);
    }
}

static gboolean revoke_token(const cJSON *record, const char *kind)
{
    const char *endpoint = json_string(record, "revocation_endpoint", NULL);
    g_autoptr(cJSON) fields = cJSON_CreateObject();

    json_set_copy(fields, "token", json_get(record, kind));
    json_set_string(fields, "token_type_hint", kind);
    if (!json_get(record, kind))
        return TRUE;
    g_autoptr(cJSON) reply = endpoint ? oauth_post_form(endpoint, record, fields, NULL) : NULL;
    return reply != NULL;
}

gboolean mcp_tokens_forget(const char *url, gboolean *revoked, GError **error)
{
    g_autofree char *path = path_for(url, "json");
    g_auto(Fd) lock = lock_record(url, error);

    if (lock < 0)
        return FALSE;
    g_autoptr(cJSON) record = mcp_tokens_load(url, NULL);
    if (unlink(path) != 0 && errno != ENOENT)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot delete %s", path);
    *revoked =
        record && revoke_token(record, "refresh_token") && revoke_token(record, "access_token");
    return TRUE;
}
