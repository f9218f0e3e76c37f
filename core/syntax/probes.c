#include "core/syntax/probes.h"

#include "core/base/error.h"
#include "core/syntax/probe-survey.h"
#include "core/syntax/probe-tests.h"

#define BOM "\xef\xbb\xbf"
#define MARK_NAME "%u-%u"

typedef struct {
    guint offset;
    int order; /* Among those at one offset. */
    const char *code;
    guint line;
} Insertion;

typedef struct {
    const ProbeRequest *request;
    const ProbeSurvey *survey;
    guint8 *wanted; /* By line. */
    GArray *insertions;
    Probed *probed;
} Placing;

struct ProbeMarks {
    GHashTable *names;
};

gboolean probes_know_language(const char *path)
{
    return probe_language_find(path) != NULL;
}

static void insert(Placing *placing, guint offset, int order, const char *code, guint line)
{
    Insertion insertion = { offset, order, code, line };

    if (code)
        g_array_append_val(placing->insertions, insertion);
}

/* At one offset, inner statements close first, then outer ones, and then the next ones open. */
static void insert_probe(Placing *placing, guint index, guint line)
{
    const ProbeSite *site = &g_array_index(placing->survey->sites, ProbeSite, index);

    insert(placing, site->start, (int)index + 1, site->open, line);
    insert(placing, site->end, -(int)index - 1, site->close, line);
}

static void place_in_statements(Placing *placing)
{
    const ProbeRequest *request = placing->request;
    const ProbeSurvey *survey = placing->survey;
    g_autofree guint8 *done = g_malloc0(survey->sites->len + 1);

    for (guint line = 1; line < survey->owners->len; line++) {
        guint owner = g_array_index(survey->owners, guint, line);

        if (!owner || !placing->wanted[line] || done[owner])
            continue;
        done[owner] = TRUE;
        const ProbeSite *site = &g_array_index(survey->sites, ProbeSite, owner - 1);
        if (site->in_test_code)
            continue;
        if (site->blocked) {
            g_array_append_val(placing->probed->unprobed, line);
            continue;
        }
        Probe probe = { .line = line,
                        .can_end_test = probe_tests_can_be_ended_by(request->text + site->code,
                                                                    request->length - site->code) };
        g_array_append_val(placing->probed->probes, probe);
        insert_probe(placing, owner - 1, line);
    }
}

/* A test with no statement left to reach gets no code, and so never counts as run. FALSE if it has
 * some, but none can hold a probe. */
static gboolean place_in_test(Placing *placing, const ProbeTest *test)
{
    gboolean blocked = FALSE;

    for (guint i = test->first_site; i < test->end_site; i++) {
        const ProbeSite *site = &g_array_index(placing->survey->sites, ProbeSite, i);

        if (site->function != test->function || site->start < test->start)
            continue;
        blocked = site->blocked;
        if (!blocked) {
            insert_probe(placing, i, test->line);
            break;
        }
    }
    return !blocked;
}

/* Its number lies past the file's lines, since a test may begin and end on one. */
static guint place_at_end(Placing *placing, const ProbeTest *test)
{
    if (placing->request->kind != PROBES_TESTS_AND_ENDS || test->end <= test->start)
        return 0;
    guint number = placing->survey->owners->len + test->line;
    gboolean is_closed = placing->request->text[test->end - 1] == ';';

    insert(placing, test->end, 0, is_closed ? " $CALL;" : "; $CALL;", number);
    return number;
}

static void place_in_tests(Placing *placing)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    guint last_line = 0;

    for (guint i = 0; i < placing->survey->tests->len; i++) {
        const ProbeTest *test = &g_array_index(placing->survey->tests, ProbeTest, i);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, test->name)) + 1;

        g_hash_table_insert(counts, test->name, GUINT_TO_POINTER(count));
        if (!placing->wanted[test->line] || test->line == last_line)
            continue;
        last_line = test->line;
        if (!place_in_test(placing, test)) {
            g_array_append_val(placing->probed->unprobed, last_line);
            continue;
        }
        Probe probe = { .line = test->line,
                        .name = count > 1 ? g_strdup_printf("%s (%u)", test->name, count)
                                          : g_strdup(test->name),
                        .end = place_at_end(placing, test) };
        g_array_append_val(placing->probed->probes, probe);
    }
}

static void append_code(const Placing *placing, const char *code, guint line)
{
    const ProbeRequest *request = placing->request;
    GString *text = placing->probed->text;

    for (const char *word; (word = strchr(code, '$')); code = word + strlen("$CALL")) {
        g_string_append_len(text, code, word - code);
        if (g_str_has_prefix(word, "$CALL"))
            append_code(placing, placing->survey->language->call, line);
        else if (g_str_has_prefix(word, "$PATH"))
            g_string_append_printf(text, "%s/" MARK_NAME, request->folder, request->file, line);
        else if (g_str_has_prefix(word, "$FILE"))
            g_string_append_printf(text, "%u", request->file);
        else if (g_str_has_prefix(word, "$LINE"))
            g_string_append_printf(text, "%u", line);
        else
            g_string_append_printf(text, "%u", 2 * placing->survey->owners->len);
    }
    g_string_append(text, code);
}

static int compare_insertions(gconstpointer first, gconstpointer second)
{
    const Insertion *a = first, *b = second;

    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void write_text(Placing *placing)
{
    const ProbeRequest *request = placing->request;
    const ProbeLanguage *language = placing->survey->language;
    gsize copied = 0;

    if (placing->insertions->len > 0) {
        gboolean has_bom = request->length >= strlen(BOM) && !memcmp(request->text, BOM, 3);

        insert(placing, has_bom ? strlen(BOM) : 0, 0, language->head, 0);
        insert(placing, placing->survey->package_end, 0, language->imports, 0);
        insert(placing, request->length, 0, language->tail, 0);
    }
    g_array_sort(placing->insertions, compare_insertions);
    for (guint i = 0; i < placing->insertions->len; i++) {
        const Insertion *insertion = &g_array_index(placing->insertions, Insertion, i);

        g_string_append_len(placing->probed->text, request->text + copied,
                            (gssize)(insertion->offset - copied));
        copied = insertion->offset;
        append_code(placing, insertion->code, insertion->line);
    }
    g_string_append_len(placing->probed->text, request->text + copied,
                        (gssize)(request->length - copied));
}

static guint8 *mark_wanted(const GArray *lines, guint size)
{
    guint8 *wanted = g_malloc(size);

    memset(wanted, lines == NULL, size);
    for (guint i = 0; lines && i < lines->len; i++)
        if (g_array_index(lines, guint, i) < size)
            wanted[g_array_index(lines, guint, i)] = TRUE;
    return wanted;
}

static void probe_clear(gpointer data)
{
    g_free(((Probe *)data)->name);
}

Probed *probes_place(const ProbeRequest *request, GError **error)
{
    /* It goes into string literals of every language as it is. */
    if (strpbrk(request->folder, "\"'\\\n\r") || !g_utf8_validate(request->folder, -1, NULL)) {
        error_set(error, BELAY_ERROR_FAILED,
                  "A probe cannot name a folder that has a quote, a backslash or a line break.");
        return NULL;
    }
    g_autoptr(ProbeSurvey) survey =
        probe_survey_new(request->path, request->text, request->length, error);
    if (!survey)
        return NULL;

    g_autofree guint8 *wanted = mark_wanted(request->wanted, survey->owners->len);
    g_autoptr(GArray) insertions = g_array_new(FALSE, FALSE, sizeof(Insertion));
    Probed *probed = g_new(Probed, 1);
    Placing placing = { request, survey, wanted, insertions, probed };

    *probed = (Probed){ .text = g_string_sized_new(request->length),
                        .probes = g_array_new(FALSE, FALSE, sizeof(Probe)),
                        .unprobed = g_array_new(FALSE, FALSE, sizeof(guint)) };
    g_array_set_clear_func(probed->probes, probe_clear);
    if (request->kind == PROBES_STATEMENTS)
        place_in_statements(&placing);
    else
        place_in_tests(&placing);
    write_text(&placing);
    return probed;
}

void probed_free(Probed *probed)
{
    g_string_free(probed->text, TRUE);
    g_array_unref(probed->probes);
    g_array_unref(probed->unprobed);
    g_free(probed);
}

GArray *probes_test_code(const char *path, const char *text, gsize length)
{
    const ProbeLanguage *language = probe_language_find(path);
    g_autoptr(ProbeSurvey) survey =
        language && language->is_test_code ? probe_survey_new(path, text, length, NULL) : NULL;

    return survey ? g_array_ref(survey->test_code) : g_array_new(FALSE, FALSE, sizeof(ProbeLines));
}

ProbeMarks *probe_marks_read(const char *folder, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);

    if (!listing) {
        error_set(error, BELAY_ERROR_STORAGE, "Cannot read what the probes left: %s.",
                  cause->message);
        return NULL;
    }
    ProbeMarks *marks = g_new(ProbeMarks, 1);
    marks->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *name; (name = g_dir_read_name(listing));)
        g_hash_table_add(marks->names, g_strdup(name));
    return marks;
}

gboolean probe_marks_has(const ProbeMarks *marks, guint file, guint line)
{
    g_autofree char *name = g_strdup_printf(MARK_NAME, file, line);

    return g_hash_table_contains(marks->names, name);
}

void probe_marks_free(ProbeMarks *marks)
{
    g_hash_table_unref(marks->names);
    g_free(marks);
}
