#include "core/protocol/change-json.h"

typedef enum {
    MEMBER_INT, /* Also a guint, a gboolean or an enum. */
    MEMBER_TEXT,
} MemberKind;

/* A struct's plain members travel as an array, in the order of their table. */
typedef struct {
    gsize offset;
    MemberKind kind;
} Member;

#define INT(type, name)                                                                            \
    {                                                                                              \
        offsetof(type, name), MEMBER_INT                                                           \
    }
#define TEXT(type, name)                                                                           \
    {                                                                                              \
        offsetof(type, name), MEMBER_TEXT                                                          \
    }

static const Member change_members[] = { INT(Change, added), INT(Change, removed) };
static const Member file_members[] = {
    TEXT(ChangeFile, path),        TEXT(ChangeFile, old_path),    TEXT(ChangeFile, id),
    INT(ChangeFile, status),       INT(ChangeFile, old_mode),     INT(ChangeFile, new_mode),
    INT(ChangeFile, binary),       INT(ChangeFile, conflict),     INT(ChangeFile, touches_tests),
    INT(ChangeFile, inline_tests), INT(ChangeFile, reverts_user), INT(ChangeFile, added),
    INT(ChangeFile, removed),
};
static const Member hunk_members[] = {
    INT(ChangeHunk, number),        INT(ChangeHunk, old_start), INT(ChangeHunk, old_count),
    INT(ChangeHunk, new_start),     INT(ChangeHunk, new_count), INT(ChangeHunk, reverts_user),
    INT(ChangeHunk, touches_tests),
};
static const Member ignored_members[] = {
    TEXT(IgnoredFolder, folder),        INT(IgnoredFolder, files),
    INT(IgnoredFolder, deleted),        INT(IgnoredFolder, overwritten),
    INT(IgnoredFolder, holds_packages),
};

#define MEMBERS(table) table, G_N_ELEMENTS(table)

/* A path keeps its bytes even where they are no UTF-8, which cJSON passes through. */
static cJSON *write_members(gconstpointer object, const Member *members, gsize count)
{
    cJSON *values = cJSON_CreateArray();

    for (const Member *member = members; member < members + count; member++) {
        gconstpointer at = (const char *)object + member->offset;

        if (member->kind == MEMBER_INT)
            cJSON_AddItemToArray(values, cJSON_CreateNumber(*(const int *)at));
        else if (*(char *const *)at)
            cJSON_AddItemToArray(values, cJSON_CreateString(*(char *const *)at));
        else
            cJSON_AddItemToArray(values, cJSON_CreateNull());
    }
    return values;
}

static void read_members(const cJSON *values, gpointer object, const Member *members, gsize count)
{
    const cJSON *value = values ? values->child : NULL;

    for (gsize i = 0; i < count && value; i++, value = value->next) {
        gpointer at = (char *)object + members[i].offset;

        if (members[i].kind == MEMBER_INT) {
            *(int *)at = value->valueint;
        } else {
            g_free(*(char **)at);
            *(char **)at = g_strdup(value->valuestring);
        }
    }
}

static const ChangeFile *find_same(GHashTable *base, const ChangeFile *file)
{
    const ChangeFile *known = g_hash_table_lookup(base, file->path);

    return known && g_str_equal(known->id, file->id) ? known : NULL;
}

static void write_side(cJSON *json, const char *key, GBytes *content)
{
    if (!content)
        return;
    g_autofree char *base64 =
        g_base64_encode(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    cJSON_AddStringToObject(json, key, base64);
}

static GBytes *read_side(const cJSON *json, const char *key, GBytes *known)
{
    const char *base64 = json_string(json, key, NULL);
    gsize length;

    if (!base64)
        return known ? g_bytes_ref(known) : NULL;
    guchar *bytes = g_base64_decode(base64, &length);
    return g_bytes_new_take(bytes, length);
}

static void write_file(cJSON *json, const ChangeFile *file, gboolean with_sides)
{
    cJSON *hunks = cJSON_AddArrayToObject(json, "hunks");
    cJSON *origins = cJSON_AddArrayToObject(json, "origins");

    json_set_take(json, "members", write_members(file, MEMBERS(file_members)));
    write_side(json, "before", with_sides ? file->before : NULL);
    write_side(json, "after", with_sides ? file->after : NULL);
    for (guint h = 0; h < file->hunks->len; h++) {
        const ChangeHunk *hunk = file->hunks->pdata[h];
        g_autofree char *signs = g_malloc0(hunk->lines->len + 1);

        for (guint i = 0; i < hunk->lines->len; i++)
            signs[i] = g_array_index(hunk->lines, ChangeLine, i).origin;
        cJSON_AddItemToArray(hunks, write_members(hunk, MEMBERS(hunk_members)));
        json_append_string(origins, signs);
    }
}

static void read_file(const cJSON *json, ChangeFile *file, GHashTable *base)
{
    const cJSON *hunks = json_get(json, "hunks"), *hunk;
    g_auto(GStrv) origins = json_strv(json, "origins");

    read_members(json_get(json, "members"), file, MEMBERS(file_members));
    const ChangeFile *known = find_same(base, file);
    file->before = read_side(json, "before", known ? known->before : NULL);
    file->after = read_side(json, "after", known ? known->after : NULL);
    cJSON_ArrayForEach (hunk, hunks)
        read_members(hunk, change_add_blank_hunk(file), MEMBERS(hunk_members));
    change_fill_lines(file, origins);
}

cJSON *change_to_json(const Change *change, const Change *base)
{
    g_autoptr(GHashTable) known = change_files_by_path(base);
    cJSON *json = cJSON_CreateObject();
    cJSON *files = cJSON_AddArrayToObject(json, "files");
    cJSON *ignored = cJSON_AddArrayToObject(json, "ignored");

    json_set_take(json, "members", write_members(change, MEMBERS(change_members)));
    for (guint i = 0; i < change->files->len; i++)
        write_file(json_append_object(files), change->files->pdata[i],
                   !find_same(known, change->files->pdata[i]));
    for (guint i = 0; i < change->ignored->len; i++)
        cJSON_AddItemToArray(ignored,
                             write_members(change->ignored->pdata[i], MEMBERS(ignored_members)));
    return json;
}

Change *change_from_json(const cJSON *json, const Change *base)
{
    g_autoptr(GHashTable) known = change_files_by_path(base);
    const cJSON *files = json_get(json, "files"), *ignored = json_get(json, "ignored"), *item;
    Change *change = change_new();

    read_members(json_get(json, "members"), change, MEMBERS(change_members));
    cJSON_ArrayForEach (item, files)
        read_file(item, change_add_blank(change), known);
    cJSON_ArrayForEach (item, ignored)
        read_members(item, change_add_ignored(change, "", 0), MEMBERS(ignored_members));
    return change;
}
