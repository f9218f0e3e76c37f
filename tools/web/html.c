#include "tools/web/html.h"

#include <libxml/HTMLparser.h>

typedef struct {
    const char *names; /* Each between spaces. */
    int newlines;      /* Around it. */
    const char *before, *after;
} HtmlShape;

static const char unread[] = " script style noscript template svg iframe select nav footer ";

static const HtmlShape shapes[] = {
    { " title h1 ", 2, "# ", "" },
    { " h2 ", 2, "## ", "" },
    { " h3 ", 2, "### ", "" },
    { " h4 h5 h6 ", 2, "#### ", "" },
    { " pre ", 2, "```\n", "```" },
    { " p ul ol dl table blockquote section article main figure hr ", 2, "", "" },
    { " li ", 1, "- ", "" },
    { " div tr br dt dd header aside form details summary figcaption caption ", 1, "", "" },
    { " td th ", 0, "", " | " },
    { " sup ", 0, "^", "" },
    { " code kbd tt ", 0, "`", "`" },
};

typedef struct {
    GString *out;
    const char *url;
    int in_pre, in_cell;
    gsize mark_end; /* Where the latest "- " or "# " ends: no break belongs directly after it. */
} HtmlWriter;

static gboolean is_among(const xmlNode *node, const char *names)
{
    g_autofree char *word = g_strdup_printf(" %s ", (const char *)node->name);

    return strstr(names, word) != NULL;
}

static const HtmlShape *shape_of(const xmlNode *node)
{
    for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (is_among(node, shapes[i].names))
            return &shapes[i];
    return NULL;
}

static char *attribute(const xmlNode *node, const char *name)
{
    xmlChar *value = xmlGetProp(node, (const xmlChar *)name);
    char *copy = g_strdup((const char *)value);

    xmlFree(value);
    return copy;
}

static void trim_blanks(GString *out)
{
    while (out->len && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
}

static void break_lines(HtmlWriter *writer, int newlines)
{
    GString *out = writer->out;

    if (newlines == 0 || out->len == writer->mark_end)
        return;
    if (writer->in_cell && !writer->in_pre) {
        if (out->len && !g_ascii_isspace(out->str[out->len - 1]))
            g_string_append_c(out, ' ');
        return;
    }
    trim_blanks(out);
    for (gsize at = out->len; at > 0 && out->str[at - 1] == '\n' && newlines > 0; at--)
        newlines--;
    while (newlines-- > 0)
        g_string_append_c(out, '\n');
}

static void write_text(HtmlWriter *writer, const char *text)
{
    GString *out = writer->out;

    for (; *text; text++) {
        if (writer->in_pre || !g_ascii_isspace(*text))
            g_string_append_c(out, *text);
        else if (out->len && !g_ascii_isspace(out->str[out->len - 1]))
            g_string_append_c(out, ' ');
    }
}

/* NULL unless it is a link to another page. */
static char *link_target(const HtmlWriter *writer, const xmlNode *node)
{
    g_autofree char *href = is_among(node, " a ") ? attribute(node, "href") : NULL;
    g_autofree char *target =
        href && *href != '#' && !writer->in_pre && node->children
            ? g_uri_resolve_relative(writer->url, g_strstrip(href),
                                     G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL)
            : NULL;

    return target && g_str_has_prefix(target, "http") ? g_steal_pointer(&target) : NULL;
}

/* One that holds a single paragraph. Any other may be a page's layout, and keeps its lines. */
static gboolean is_plain_cell(const xmlNode *node)
{
    xmlNode *cell = (xmlNode *)node;

    return is_among(node, " td th ") && xmlChildElementCount(cell) == 1 &&
           is_among(xmlFirstElementChild(cell), " p ");
}

/* An ordered list counts its items in `extra`, which only XSLT uses otherwise. */
static void write_mark(HtmlWriter *writer, const xmlNode *node, const HtmlShape *shape)
{
    xmlNode *list = node->parent;

    if (is_among(node, " li ") && list->type == XML_ELEMENT_NODE && is_among(list, " ol "))
        g_string_append_printf(writer->out, "%d. ", ++list->extra);
    else
        g_string_append(writer->out, shape->before);
}

/* TRUE for an element whose children are to be read, and which is then to be left. */
static gboolean enter(HtmlWriter *writer, const xmlNode *node)
{
    if (node->type == XML_TEXT_NODE && node->content)
        write_text(writer, (const char *)node->content);
    if (node->type != XML_ELEMENT_NODE || is_among(node, unread) ||
        xmlHasProp(node, (const xmlChar *)"hidden"))
        return FALSE;
    const HtmlShape *shape = writer->in_pre ? NULL : shape_of(node);
    g_autofree char *target = link_target(writer, node);
    g_autofree char *alt = is_among(node, " img ") ? attribute(node, "alt") : NULL;

    if (shape) {
        break_lines(writer, shape->newlines);
        write_mark(writer, node, shape);
        if (shape->newlines && *shape->before)
            writer->mark_end = writer->out->len;
    }
    if (writer->in_pre && is_among(node, " br "))
        g_string_append_c(writer->out, '\n');
    g_string_append(writer->out, target ? "[" : "");
    write_text(writer, alt ? alt : "");
    writer->in_pre += is_among(node, " pre ");
    writer->in_cell += is_plain_cell(node);
    return TRUE;
}

static void leave(HtmlWriter *writer, const xmlNode *node)
{
    writer->in_cell -= is_plain_cell(node);
    if (is_among(node, " pre ")) {
        writer->in_pre--;
        break_lines(writer, 1);
    }
    const HtmlShape *shape = writer->in_pre ? NULL : shape_of(node);
    g_autofree char *target = link_target(writer, node);

    if (target)
        g_string_append_printf(writer->out, "](%s)", target);
    if (shape) {
        if (*shape->before)
            writer->mark_end = 0;
        if (*shape->after == ' ')
            trim_blanks(writer->out);
        g_string_append(writer->out, shape->after);
        break_lines(writer, shape->newlines);
    }
}

/* Without recursion, since a page may nest as deep as it likes. */
static void write_tree(HtmlWriter *writer, const xmlDoc *document)
{
    for (const xmlNode *node = document->children; node; node = node->next) {
        gboolean entered;

        while ((entered = enter(writer, node)) && node->children)
            node = node->children;
        if (entered)
            leave(writer, node);
        while (!node->next && node->parent->type == XML_ELEMENT_NODE) {
            node = node->parent;
            leave(writer, node);
        }
    }
}

char *html_to_text(const char *html, gsize length, const char *url, const char *charset)
{
    HtmlWriter writer = { .out = g_string_new(NULL), .url = url };

    /* libxml2 takes a page that names no encoding for Latin-1. */
    if (!charset && g_utf8_validate_len(html, length, NULL))
        charset = "UTF-8";
    xmlDoc *document = htmlReadMemory(html, (int)length, NULL, charset,
                                      HTML_PARSE_RECOVER | HTML_PARSE_NOERROR |
                                          HTML_PARSE_NOWARNING | HTML_PARSE_NONET | XML_PARSE_HUGE);
    if (document)
        write_tree(&writer, document);
    xmlFreeDoc(document);
    return g_strchomp(g_string_free(writer.out, FALSE));
}
