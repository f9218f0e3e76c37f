#include "tui/cli/groups.h"

#include "core/protocol/groups.h"
#include "tui/cli/client.h"

static int first_changed_line(const ChangeHunk *hunk)
{
    int line = MAX(hunk->new_start, 1);

    for (guint i = 0;
         i < hunk->lines->len && g_array_index(hunk->lines, ChangeLine, i).origin == ' '; i++)
        line++;
    return line;
}

static void fill_row(cJSON *row, const HunkGroup *group)
{
    const GroupMember *first = &g_array_index(group->members, GroupMember, 0);

    json_set_number(row, "group", group->number);
    json_set_number(row, "hunks", group->members->len);
    json_set_number(row, "files", group->files);
    json_set_string(row, "summary", group->summary);
    json_set_printf(row, "first", "%s:%d", first->file->path, first_changed_line(first->hunk));
    if (group->like)
        json_set_number(row, "like", group->like->number);
    json_set_string(row, "difference", group->difference);
}

static void print_row(const cJSON *row)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int hunks = (int)json_int(row, "hunks", 0), files = (int)json_int(row, "files", 0);

    g_string_printf(line, "%-3d %s, ", (int)json_int(row, "group", 0),
                    json_string(row, "summary", ""));
    if (hunks > 1)
        g_string_append_printf(line, "%d hunks in %d file%s", hunks, files, files == 1 ? "" : "s");
    else
        g_string_append_printf(line, "1 hunk at %s", json_string(row, "first", ""));
    if (json_get(row, "like"))
        g_string_append_printf(line, "\n    ! like group %d, %s", (int)json_int(row, "like", 0),
                               json_string(row, "difference", ""));
    client_print(line->str);
}

void groups_print(const Cli *cli, const Change *change)
{
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    g_autoptr(cJSON) rows = cJSON_CreateArray();

    for (guint i = 0; i < groups->all->len; i++)
        fill_row(json_append_object(rows), groups->all->pdata[i]);
    if (cli->json)
        cli_print_json(rows);
    for (const cJSON *row = rows->child; row && !cli->json; row = row->next)
        print_row(row);
    for (guint i = 0; i < change->files->len; i++)
        if (!((const ChangeFile *)change->files->pdata[i])->hunks->len)
            cli_say("belay: %s has no hunks, and so is in no group.",
                    ((const ChangeFile *)change->files->pdata[i])->path);
}
