#include "core/protocol/commit-rows.h"

const char *const commit_notes[] = { "obstacle", "elsewhere", "remade", NULL };

char *commit_row_remark(const cJSON *row)
{
    const char *was = json_string(row, "was", "");

    if (json_is(row, "state", "same"))
        return g_strdup_printf("same as %.7s", was);
    if (json_is(row, "state", "changed"))
        return g_strdup_printf("differs from %.7s", was);
    return json_is(row, "state", "new") ? NULL : g_strdup(json_string(row, "state", NULL));
}

char *commit_rows_text(const cJSON *listing, int max_rows)
{
    const cJSON *rows = json_get(listing, "rows"), *row;
    GString *text = g_string_new(NULL);
    int left = cJSON_GetArraySize(rows);

    cJSON_ArrayForEach (row, rows) {
        gboolean is_commit = json_is(row, "kind", "commit");
        g_autofree char *remark = commit_row_remark(row);

        g_string_append(text, text->len ? "\n" : "");
        if (max_rows-- <= 0 && left > 1) {
            g_string_append_printf(text, "  and %d more", left);
            break;
        }
        g_string_append_printf(text, "%s%s%s %s", is_commit ? "  " : "",
                               json_string(row, "name", ""), is_commit ? "" : ":",
                               json_string(row, "text", ""));
        if (remark)
            g_string_append_printf(text, " (%s)", remark);
        left--;
    }
    return g_string_free(text, FALSE);
}

const char *commits_listing_id(const cJSON *listing)
{
    return json_string(listing, "id", json_string(listing, "loose_id", ""));
}
