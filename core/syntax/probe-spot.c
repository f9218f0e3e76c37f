#include "core/syntax/probe-spot.h"

gboolean node_is_among(TSNode node, const char *types)
{
    if (!types || ts_node_is_null(node) || !ts_node_is_named(node))
        return FALSE;
    const char *type = ts_node_type(node);
    gsize length = strlen(type);

    for (const char *at = types; (at = strstr(at + 1, type));)
        if (at[-1] == ' ' && at[length] == ' ')
            return TRUE;
    return FALSE;
}

gboolean node_is_comment(TSNode node)
{
    return node_is_among(node, " comment line_comment block_comment ");
}

guint node_code_end(TSNode node)
{
    for (guint i = ts_node_child_count(node); i > 0;) {
        TSNode child = ts_node_child(node, --i);

        if (node_is_comment(child) || ts_node_start_byte(child) == ts_node_end_byte(child))
            continue;
        /* Some literals end in a token that the tree does not show. */
        if (strstr(ts_node_type(child), "string"))
            return ts_node_end_byte(child);
        node = child;
        i = ts_node_child_count(node);
    }
    return ts_node_end_byte(node);
}

GArray *node_parts(TSNode node)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(TSNode));

    if (ts_node_is_null(node))
        return parts;
    g_auto(TSTreeCursor) cursor = ts_tree_cursor_new(node);
    for (gboolean more = ts_tree_cursor_goto_first_child(&cursor); more;
         more = ts_tree_cursor_goto_next_sibling(&cursor)) {
        TSNode child = ts_tree_cursor_current_node(&cursor);

        if (ts_node_is_named(child) && !node_is_comment(child))
            g_array_append_val(parts, child);
    }
    return parts;
}

gboolean spot_range_matches(const ProbeSpot *spot, guint start, guint end, const char *pattern)
{
    if (start >= end)
        return FALSE;
    g_autofree char *text = g_strndup(spot->text + start, end - start);

    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

gboolean spot_node_matches(const ProbeSpot *spot, TSNode node, const char *pattern)
{
    return !ts_node_is_null(node) &&
           spot_range_matches(spot, ts_node_start_byte(node), ts_node_end_byte(node), pattern);
}

gboolean spot_head_matches(const ProbeSpot *spot, const char *field, const char *pattern)
{
    TSNode rest = node_field(spot->node, field);

    return !ts_node_is_null(rest) && spot_range_matches(spot, ts_node_start_byte(spot->node),
                                                        ts_node_start_byte(rest), pattern);
}

gboolean spot_lead_matches(const ProbeSpot *spot, const char *pattern)
{
    return spot_range_matches(spot, spot->lead, ts_node_start_byte(spot->node), pattern);
}
