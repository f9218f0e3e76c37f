#include "core/protocol/groups.h"

#include "core/base/string-list.h"
#include "core/protocol/edits.h"

enum {
    NAMED_EDITS = 3,
    /* A group is an exception to one that is this many times its size. */
    LIKE_FACTOR = 3,
    MAX_NAMES = 16,
    MAX_SPELLINGS = 64,
};

static void group_free(gpointer data)
{
    HunkGroup *group = data;

    g_array_unref(group->members);
    g_ptr_array_unref(group->names);
    g_ptr_array_unref(group->edits);
    g_ptr_array_unref(group->spellings);
    g_free(group->signature);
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

static void add_spelling(HunkGroup *group, const HunkEdit *edit)
{
    for (guint i = 0; i < group->spellings->len; i++) {
        const HunkEdit *known = edit_at(group->spellings, i);

        if (g_strcmp0(known->whole, edit->whole) != 0 || !g_str_equal(known->key, edit->key))
            continue;
        /* Of "Runner", "runners" and "runner", the last names the edit best. */
        int longer = (int)strlen(known->text) - (int)strlen(edit->text);
        gboolean is_small = g_ascii_islower(*edit->text);
        if (is_small == g_ascii_islower(*known->text) ? longer > 0 : is_small)
            group->spellings->pdata[i] = (gpointer)edit;
        return;
    }
    if (!edit->whole || group->spellings->len < MAX_SPELLINGS)
        g_ptr_array_add(group->spellings, (gpointer)edit);
}

static void join(HunkGroup *group, GroupMember member, const GPtrArray *edits)
{
    const GArray *members = group->members;

    group->files +=
        !members->len || g_array_index(members, GroupMember, members->len - 1).file != member.file;
    g_array_append_val(group->members, member);
    for (guint i = 0; i < edits->len; i++) {
        const HunkEdit *edit = edit_at(edits, i);

        if (members->len == 1 && !repeats(edits, i))
            g_ptr_array_add(group->edits, (gpointer)edit);
        add_spelling(group, edit);
        if (edit->name && group->names->len <= MAX_NAMES &&
            !string_list_has(group->names, edit->name))
            g_ptr_array_add(group->names,
                            g_strdup(group->names->len < MAX_NAMES ? edit->name : "and more"));
    }
}

/* A part such as "runner" names an edit only if it is somewhere a whole name. */
static void add_labels(const HunkGroup *group, const HunkEdit *edit, GPtrArray *labels)
{
    guint first = labels->len;

    for (guint i = 0; i < group->spellings->len; i++) {
        const HunkEdit *spelling = edit_at(group->spellings, i);

        if (!g_str_equal(spelling->key, edit->key))
            continue;
        if (!spelling->whole) {
            g_ptr_array_set_size(labels, (int)first);
            g_ptr_array_add(labels, spelling->text);
            return;
        }
        g_ptr_array_add(labels, spelling->whole);
    }
    if (labels->len == first)
        g_ptr_array_add(labels, edit->whole);
}

/* Labels are cut short, so different edits can read alike. Each is said once. */
static GPtrArray *distinct(const GPtrArray *labels)
{
    GPtrArray *kept = g_ptr_array_new();

    for (guint i = 0; i < labels->len && kept->len < NAMED_EDITS; i++)
        if (!string_list_has(kept, labels->pdata[i]))
            g_ptr_array_add(kept, labels->pdata[i]);
    return kept;
}

/* Names those edits of the group that `except` (may be NULL) lacks: first the words, then what has
 * a name. Where the whole names are too many, one stands for each edit, so that none is hidden. */
static char *describe(const char *before, const HunkGroup *group, const HunkGroup *except)
{
    g_autoptr(GString) text = g_string_new(before);
    g_autoptr(GPtrArray) labels = g_ptr_array_new(), firsts = g_ptr_array_new();

    for (int named = 0; named <= 1; named++) {
        for (guint i = 0; i < group->edits->len; i++) {
            const HunkEdit *edit = edit_at(group->edits, i);
            guint first = labels->len;

            if ((*edit->key == '\t') != named || (except && find_edit(except->edits, edit->key)))
                continue;
            add_labels(group, edit, labels);
            g_ptr_array_add(firsts, labels->pdata[first]);
        }
    }
    const GPtrArray *shown = labels->len > NAMED_EDITS ? firsts : labels;
    g_autoptr(GPtrArray) said = distinct(shown);
    guint count = said->len;

    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)said->pdata[i]);
    if (shown->len > count)
        g_string_append_printf(text, " and %u more", shown->len - count);
    else if (labels->len > count)
        g_string_append(text, " and the like");
    return count ? g_strdup(text->str) : NULL;
}

/* A hunk in which two renames meet is no exception to either. */
static gboolean joins_patterns(const HunkGroup *group, GHashTable *by_key)
{
    for (guint i = 0; i < group->edits->len; i++) {
        const HunkGroup *same = g_hash_table_lookup(by_key, edit_at(group->edits, i)->key);

        if (!same || same->edits->len > 1)
            return FALSE;
    }
    return TRUE;
}

/* `by_key` and `by_old` have the largest group so far that makes an edit, or edits those words. */
static void find_like(HunkGroup *group, GHashTable *by_key, GHashTable *by_old)
{
    gboolean replaces_otherwise = FALSE;

    if (joins_patterns(group, by_key))
        return;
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
        group->difference = describe(replaces_otherwise ? "but " : "and also ", group, group->like);
    if (group->like && !group->difference)
        group->difference = describe("but without ", group->like, group);
}

static void offer(GHashTable *table, char *key, HunkGroup *group)
{
    if (key && !g_hash_table_contains(table, key))
        g_hash_table_insert(table, key, group);
}

static void offer_as_like(HunkGroup *group, GHashTable *by_key, GHashTable *by_old)
{
    for (guint i = 0; group->members->len >= GROUP_MIN_HUNKS && i < group->spellings->len; i++) {
        const HunkEdit *edit = edit_at(group->spellings, i);

        offer(by_key, *edit->key != '\t' ? edit->key : NULL, group);
        offer(by_old, edit->old_key, group);
        offer(by_old, edit->name_key, group);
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
        char *summary = describe("", group, NULL);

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

static void note_renamed(const GPtrArray *of_file, GHashTable *renamed)
{
    for (guint h = 0; h < of_file->len; h++) {
        const GPtrArray *edits = of_file->pdata[h];

        for (guint i = 0; i < edits->len; i++)
            if (edit_at(edits, i)->name)
                g_hash_table_add(renamed, edit_at(edits, i)->name);
    }
}

/* BadHeader may stay beside a BadData that is renamed, unless it too is renamed elsewhere. */
static void pick_edits(const GPtrArray *all, GHashTable *renamed, GPtrArray *edits)
{
    g_ptr_array_set_size(edits, 0);
    for (guint i = 0; i < all->len; i++)
        if (!edit_at(all, i)->kept || g_hash_table_contains(renamed, edit_at(all, i)->kept))
            g_ptr_array_add(edits, all->pdata[i]);
}

static HunkGroup *group_new(const char *signature)
{
    HunkGroup *group = g_new(HunkGroup, 1);

    *group = (HunkGroup){ .members = g_array_new(FALSE, FALSE, sizeof(GroupMember)),
                          .signature = g_strdup(signature),
                          .names = g_ptr_array_new_with_free_func(g_free),
                          .edits = g_ptr_array_new(),
                          .spellings = g_ptr_array_new() };
    return group;
}

HunkGroups *hunk_groups_new(const Change *change, const HunkGroups *earlier)
{
    HunkGroups *groups = g_new(HunkGroups, 1);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) renamed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) by_file = g_ptr_array_new(), edits = g_ptr_array_new();
    g_autoptr(GString) signature = g_string_new(NULL);

    *groups = (HunkGroups){ g_ptr_array_new_with_free_func(group_free), g_ptr_array_new(),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                  (GDestroyNotify)g_ptr_array_unref) };
    for (guint f = 0; f < change->files->len; f++) {
        g_ptr_array_add(by_file, (gpointer)edits_of(groups, earlier, change->files->pdata[f]));
        note_renamed(by_file->pdata[f], renamed);
    }
    for (guint f = 0; f < change->files->len; f++) {
        const ChangeFile *file = change->files->pdata[f];
        const GPtrArray *of_file = by_file->pdata[f];

        for (guint h = 0; h < file->hunks->len; h++) {
            pick_edits(of_file->pdata[h], renamed, edits);
            write_signature(signature, edits);
            HunkGroup *group = g_hash_table_lookup(known, signature->str);
            if (!group) {
                group = group_new(signature->str);
                g_hash_table_insert(known, group->signature, group);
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
