#include "tui/widgets/list.h"

#include "core/base/text.h"

enum {
    SCORE_IN_ONE_PIECE = 100
};

typedef struct {
    guint index;
    int score;
} Match;

struct List {
    GPtrArray *rows;
    gboolean plain;
    GArray *matches;
    char *query;
    int selected, top;
};

static List *list_new(GPtrArray *rows, gboolean plain)
{
    List *list = g_new0(List, 1);

    list->rows = rows;
    list->plain = plain;
    list->matches = g_array_new(FALSE, FALSE, sizeof(Match));
    list_filter(list, "");
    return list;
}

List *list_new_take(GPtrArray *rows)
{
    return list_new(rows, FALSE);
}

List *list_of_strings_take(GPtrArray *strings)
{
    return list_new(strings, TRUE);
}

void list_free(List *list)
{
    if (!list)
        return;
    g_ptr_array_unref(list->rows);
    g_array_unref(list->matches);
    g_free(list->query);
    g_free(list);
}

const char *list_text(const List *list, guint index)
{
    gconstpointer row = list->rows->pdata[index];

    return list->plain ? row : ((const Styled *)row)->text->str;
}

static gboolean starts_word(const char *text, const char *at)
{
    return at == text || !g_ascii_isalnum(at[-1]);
}

/* Negative when the query's characters are not all there. */
static int scattered_score(const char *text, const char *query)
{
    const char *at = text;
    int score = 0;

    for (; *query; query = g_utf8_next_char(query)) {
        char character[8] = "";

        g_unichar_to_utf8(g_utf8_get_char(query), character);
        const char *found = strcasestr(at, character);
        if (!found)
            return -1;
        score += found == at ? 3 : starts_word(text, found) ? 2 : 0;
        at = found + strlen(character);
    }
    return MIN(score, SCORE_IN_ONE_PIECE - 1);
}

/* The whole row, then its start, a file's name, a word, anywhere, and last in pieces. */
static int score_row(const char *text, const char *query)
{
    const char *found = strcasestr(text, query);
    gsize length = strlen(query);

    if (!found)
        return scattered_score(text, query);
    const char *slash = strrchr(text, '/');
    if (found == text)
        return !text[length] ? 600 : text[length] == ' ' ? 500 : 400;
    if (slash && g_ascii_strncasecmp(slash + 1, query, length) == 0)
        return 300;
    return starts_word(text, found) ? 200 : SCORE_IN_ONE_PIECE;
}

static int compare_matches(gconstpointer a, gconstpointer b)
{
    return ((const Match *)b)->score - ((const Match *)a)->score;
}

void list_filter(List *list, const char *query)
{
    if (g_strcmp0(query, list->query) == 0)
        return;
    text_assign(&list->query, query);
    list->selected = list->top = 0;
    g_array_set_size(list->matches, 0);
    for (guint i = 0; i < list->rows->len; i++) {
        Match match = { i, *query ? score_row(list_text(list, i), query) : 0 };

        if (match.score >= 0)
            g_array_append_val(list->matches, match);
    }
    g_array_sort(list->matches, compare_matches); /* Stable, so equals keep their order. */
    /* Beside a row that has the query in one piece, those that have it in pieces are noise. */
    guint whole = 0;
    while (whole < list->matches->len &&
           g_array_index(list->matches, Match, whole).score >= SCORE_IN_ONE_PIECE)
        whole++;
    if (whole)
        g_array_set_size(list->matches, whole);
}

guint list_count(const List *list)
{
    return list->matches->len;
}

int list_selected(const List *list)
{
    return list->matches->len ? (int)g_array_index(list->matches, Match, list->selected).index : -1;
}

void list_move(List *list, int rows)
{
    list->selected = MAX(MIN(list->selected + rows, (int)list->matches->len - 1), 0);
}

gboolean list_click(List *list, int y)
{
    if (y < 0 || list->top + y >= (int)list->matches->len)
        return FALSE;
    list->selected = list->top + y;
    return TRUE;
}

gsize list_top(const List *list)
{
    return list->top;
}

void list_draw(List *list, Canvas *canvas)
{
    list->top = MIN(MAX(list->top, list->selected - canvas->height + 1), list->selected);
    for (int y = 0; y < canvas->height && list->top + y < (int)list->matches->len; y++) {
        gconstpointer row =
            list->rows->pdata[g_array_index(list->matches, Match, list->top + y).index];
        g_autoptr(Styled) plain = list->plain ? styled_of(ROLE_TEXT, row) : NULL;
        gboolean selected = list->top + y == list->selected;

        canvas_move(canvas, 0, y);
        canvas_put(canvas, ROLE_ACCENT, selected ? "› " : "  ");
        canvas_put_fitted(canvas, plain ? plain : row, canvas->width - canvas->x);
        if (selected)
            canvas_tint(canvas, (Rect){ 0, y, canvas->width, 1 }, ROLE_SELECTED);
    }
}
