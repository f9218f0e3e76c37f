#include "core/protocol/proof-words.h"

enum {
    NAMED_IN_DETAILS = 40,
};

char *proof_words_lost(const cJSON *proof, ProofStrength *strength)
{
    int count = cJSON_GetArraySize(json_get(proof, "lost_tests"));

    *strength = PROOF_WEAK;
    return count ? g_strdup_printf("%d test%s lost", count, count == 1 ? "" : "s") : NULL;
}

char *proof_words_before(const cJSON *proof, ProofStrength *strength)
{
    gboolean failed = json_is(proof, "before", "failed");

    if (json_is(proof, "before", "unknown")) {
        *strength = PROOF_UNKNOWN;
        return g_strdup(json_get(proof, "lines") ? "before unknown" : "proof unknown");
    }
    /* The test that failed may be one of those that no longer run. */
    *strength =
        failed && !cJSON_GetArraySize(json_get(proof, "lost_tests")) ? PROOF_STRONG : PROOF_WEAK;
    return g_strdup(failed ? "failed before" : "passed before too");
}

char *proof_words_lines(const cJSON *proof, ProofStrength *strength)
{
    int lines = (int)json_int(proof, "lines", -1), ran = (int)json_int(proof, "ran", 0);
    int unknown = (int)json_int(proof, "unknown_lines", 0);

    *strength = ran < lines ? PROOF_WEAK : lines <= 0 || unknown ? PROOF_UNKNOWN : PROOF_STRONG;
    if (lines < 0)
        return json_is(proof, "before", "unknown") ? NULL : g_strdup("lines unknown");
    if (lines == 0)
        return g_strdup("no new statement");
    g_autofree char *rest = unknown ? g_strdup_printf(", %d more unknown", unknown) : g_strdup("");
    return g_strdup_printf("%d of %d changed line%s ran%s", ran, lines, lines == 1 ? "" : "s",
                           rest);
}

char *proof_words_summary(const cJSON *proof)
{
    ProofPart *const parts[] = { proof_words_lost, proof_words_before, proof_words_lines };
    GString *text = g_string_new(NULL);
    ProofStrength strength;

    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *words = parts[i](proof, &strength);

        if (words)
            g_string_append_printf(text, "%s%s", text->len ? " · " : "", words);
    }
    return g_string_free(text, FALSE);
}

char *proof_words_name_lost(const cJSON *proof, guint max)
{
    g_auto(GStrv) names = json_strv(proof, "lost_tests");
    guint count = g_strv_length(names);

    if (!count)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u %s", count,
                    count == 1 ? "test that ran before no longer runs"
                               : "tests that ran before no longer run");
    for (guint i = 0; i < MIN(count, max); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : ": ", names[i]);
    if (count > max)
        g_string_append_printf(text, " and %u more", count - max);
    return g_string_free(text, FALSE);
}

char *proof_words_not_run(const cJSON *proof, guint max)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gint64 left = json_int(proof, "lines", 0) - json_int(proof, "ran", 0);
    const char *path = NULL;
    const cJSON *place;

    cJSON_ArrayForEach (place, json_get(proof, "not_run")) {
        if (max-- == 0)
            break;
        gboolean goes_on = path && json_is(place, "path", path);
        path = json_string(place, "path", "");
        if (!goes_on)
            g_string_append_printf(text, "%s%s:", text->len ? "; " : "", path);
        g_string_append_printf(text, "%s%d", goes_on ? ", " : "", (int)json_int(place, "line", 0));
        left--;
    }
    if (left > 0)
        g_string_append_printf(text, " and %d more", (int)left);
    return path ? g_strdup(text->str) : NULL;
}

char *proof_words_details(const cJSON *proof)
{
    g_autofree char *lost = proof_words_name_lost(proof, NAMED_IN_DETAILS);
    g_autofree char *not_run = proof_words_not_run(proof, NAMED_IN_DETAILS);
    g_auto(GStrv) reasons = json_strv(proof, "why");
    GString *text = g_string_new(NULL);

    if (lost)
        g_string_append_printf(text, "%s.\n", lost);
    if (not_run)
        g_string_append_printf(text, "Never ran: %s.\n", not_run);
    for (char **reason = reasons; *reason; reason++)
        g_string_append_printf(text, "%s\n", *reason);
    return g_strchomp(g_string_free(text, FALSE));
}
