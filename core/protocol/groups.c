#include "core/protocol/groups.h"

#include "core/protocol/edits.h"

enum {
    NAMED_EDITS = 3,
    /* A group is an exception to one that is this many times its size. */
    LIKE_FACTOR = 3,
    MAX_NAMES = 16,
};

static void group_free(gpointer data)
{
    HunkGroup *group = data;

    g_array_unref(group->members);
    g_ptr_array_unref(group->names);
    g_ptr_array_unref(group->edits);
    g_free(group->summary);
    g_free(group->difference);
    g_free(group);
}

static const HunkEdit *edit_at(const GPtrArray *edits, guint index)
{
    return edits->pdata[index];
}

static gboolean repeats(const GPtrArray *edits, guint index)
{
    return index > 0 && g_str_equal(edit_at(edits, index)->key, edit_at(edits, index - 1)->key);
}

static HunkEdit *find_edit(const GPtrArray *edits, const char *key)
{
    for (guint i = 0; edits && i < edits->len; i++)
        if (g_str_equal(edit_at(edits, i)->key, key))
            return edits->pdata[i];
    return NULL;
}

static void write_signature(GString *signature, const GPtrArray *edits)
{
    g_string_truncate(signature, 0);
    for (guint i = 0; i < edits->len; i++) {
        if (repeats(edits, i))
            continue;
        /* A key may hold any byte but NUL, so its own separators are doubled. */
        for (const char *at = edit_at(edits, i)->key; *at; at++)
            g_string_append_len(signature, *at == '\1' ? "\1\1" : at, *at == '\1' ? 2 : 1);
        g_string_append(signature, "\1\2");
    }
}

static void join(HunkGroup *group, GroupMember member, const GPtrArray *edits)
{
    const GArray *members = group->members;

    group->files +=
        !members->len || g_array_index(members, GroupMember, members->len - 1).file != member.file;
    g_array_append_val(group->members, member);
    for (guint i = 0; i < edits->len && group->names->len <= MAX_NAMES; i++) {
        const HunkEdit *edit = edit_at(edits, i);

        if (!edit->name ||
            g_ptr_array_find_with_equal_func(group->names, edit->name, g_str_equal, NULL))
            continue;
        g_ptr_array_add(group->names,
                        g_strdup(group->names->len < MAX_NAMES ? edit->name : "and more"));
        /* The spelling in small letters names the edit best. */
        HunkEdit *known = find_edit(group->edits, edit->key);
        if (g_ascii_isupper(*known->text) && g_ascii_islower(*edit->text)) {
            g_free(known->text);
            known->text = g_strdup(edit->text);
        }
    }
}

/* Names those of `edits` that `except` (may be NULL) lacks: first the words, then what has a name.
 */
static char *describe(const char *before, const GPtrArray *edits, const GPtrArray *except)
{
    g_autoptr(GString) text = g_string_new(before);
    guint count = 0;

    for (int named = 0; named <= 1; named++) {
        for (guint i = 0; i < edits->len; i++) {
            const HunkEdit *edit = edit_at(edits, i);

            if ((*edit->key == '\t') != named || repeats(edits, i) || find_edit(except, edit->key))
                continue;
            if (count++ < NAMED_EDITS)
                g_string_append_printf(text, "%s%s", count > 1 ? ", " : "", edit->text);
        }
    }
    if (count > NAMED_EDITS)
        g_string_append_printf(text, " and %u more", count - NAMED_EDITS);
    return count ? g_strdup(text->str) : NULL;
}

/* `by_key` and `by_old` have the largest group so far that makes an edit, or edits those words. */
static void find_like(HunkGroup *group, GHashTable *by_key, GHashTable *by_old)
{
    gboolean replaces_otherwise = FALSE;

    for (guint i = 0; i < group->edits->len; i++) {
        const HunkEdit *edit = edit_at(group->edits, i);
        const HunkGroup *same = g_hash_table_lookup(by_key, edit->key);
        const HunkGroup *other =
            same || !edit->old_key ? same : g_hash_table_lookup(by_old, edit->old_key);

        if (other && other->members->len >= LIKE_FACTOR * group->members->len &&
            (!group->like || other->number < group->like->number)) {
            group->like = other;
            replaces_otherwise = !same;
        }
    }
    if (group->like)
        group->difference =
            describe(replaces_otherwise ? "but " : "and also ", group->edits, group->like->edits);
    if (group->like && !group->difference)
        group->difference = describe("but without ", group->like->edits, group->edits);
}

static void offer_as_like(HunkGroup *group, GHashTable *by_key, GHashTable *by_old)
{
    for (guint i = 0; group->members->len >= GROUP_MIN_HUNKS && i < group->edits->len; i++) {
        HunkEdit *edit = group->edits->pdata[i];

        if (*edit->key != '\t' && !g_hash_table_contains(by_key, edit->key))
            g_hash_table_insert(by_key, edit->key, group);
        if (edit->old_key && !g_hash_table_contains(by_old, edit->old_key))
            g_hash_table_insert(by_old, edit->old_key, group);
    }
}

static int larger_first(gconstpointer a, gconstpointer b)
{
    const HunkGroup *left = *(HunkGroup *const *)a, *right = *(HunkGroup *const *)b;

    return (int)right->members->len - (int)left->members->len;
}

static void finish(HunkGroups *groups)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_old = g_hash_table_new(g_str_hash, g_str_equal);

    g_ptr_array_sort(groups->all, larger_first); /* It is stable. */
    for (guint i = 0; i < groups->all->len; i++) {
        HunkGroup *group = groups->all->pdata[i];
        char *summary = describe("", group->edits, NULL);

        group->number = i + 1;
        group->summary = summary ? summary : g_strdup("no change of text");
        group->is_space = group->edits->len > 0;
        for (guint e = 0; e < group->edits->len; e++)
            group->is_space &= edit_at(group->edits, e)->is_space;
        find_like(group, by_key, by_old);
        offer_as_like(group, by_key, by_old);
    }
}

/* The edits of each of the file's hunks, which `groups` keeps. */
static const GPtrArray *edits_of(HunkGroups *groups, const HunkGroups *earlier,
                                 const ChangeFile *file)
{
    char *key =
        g_strdup_printf("%d %d %s %s", file->reverts_user, file->conflict, file->id, file->path);
    /* Which hunks revert the user's work can change while the file does not. */
    GPtrArray *edits =
        earlier && !file->reverts_user ? g_hash_table_lookup(earlier->edits, key) : NULL;

    if (edits) {
        g_ptr_array_ref(edits);
    } else {
        edits = g_ptr_array_new_full(file->hunks->len, (GDestroyNotify)g_ptr_array_unref);
        for (guint h = 0; h < file->hunks->len; h++)
            g_ptr_array_add(edits, hunk_edits(file, file->hunks->pdata[h]));
    }
    g_hash_table_insert(groups->edits, key, edits);
    return edits;
}

HunkGroups *hunk_groups_new(const Change *change, const HunkGroups *earlier)
{
    HunkGroups *groups = g_new(HunkGroups, 1);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) signature = g_string_new(NULL);

    *groups = (HunkGroups){ g_ptr_array_new_with_free_func(group_free), g_ptr_array_new(),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                  (GDestroyNotify)g_ptr_array_unref) };
    for (guint f = 0; f < change->files->len; f++) {
        const ChangeFile *file = change->files->pdata[f];
        const GPtrArray *of_file = edits_of(groups, earlier, file);

        for (guint h = 0; h < file->hunks->len; h++) {
            GPtrArray *edits = of_file->pdata[h];

            write_signature(signature, edits);
            HunkGroup *group = g_hash_table_lookup(known, signature->str);
            if (!group) {
                group = g_new(HunkGroup, 1);
                *group = (HunkGroup){ .members = g_array_new(FALSE, FALSE, sizeof(GroupMember)),
                                      .names = g_ptr_array_new_with_free_func(g_free),
                                      .edits = g_ptr_array_ref(edits) };
                g_hash_table_insert(known, g_strdup(signature->str), group);
                g_ptr_array_add(groups->all, group);
            }
            join(group, (GroupMember){ file, file->hunks->pdata[h] }, edits);
            g_ptr_array_add(groups->by_hunk, group);
        }
    }
    finish(groups);
    return groups;
}

void hunk_groups_free(HunkGroups *groups)
{
    g_ptr_array_unref(groups->all);
    g_ptr_array_unref(groups->by_hunk);
    g_hash_table_unref(groups->edits);
    g_free(groups);
}

const HunkGroup *hunk_groups_of(const HunkGroups *groups, const ChangeHunk *hunk)
{
    return groups->by_hunk->pdata[hunk->number - 1];
}
