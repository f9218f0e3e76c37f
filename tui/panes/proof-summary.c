#include "tui/panes/proof-summary.h"

#include "core/protocol/proof-words.h"

static char *short_lines(const cJSON *proof, ProofStrength *strength)
{
    g_free(proof_words_lines(proof, strength));
    if (!json_int(proof, "lines", 0))
        return NULL;
    return g_strdup_printf("%.0f/%.0f ran", json_number(proof, "ran", 0),
                           json_number(proof, "lines", 0) + json_number(proof, "unknown_lines", 0));
}

void proof_summary_add(Styled *out, const cJSON *proof, gboolean is_short)
{
    static const Role roles[] = {
        [PROOF_STRONG] = ROLE_OK, [PROOF_UNKNOWN] = ROLE_MUTED, [PROOF_WEAK] = ROLE_WARNING
    };
    ProofPart *const parts[] = { proof_words_lost, proof_words_before,
                                 is_short ? short_lines : proof_words_lines };
    gsize start = out->text->len;

    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        ProofStrength strength;
        g_autofree char *words = parts[i](proof, &strength);

        styled_add(out, ROLE_MUTED, words && out->text->len > start ? " · " : NULL);
        styled_add(out, roles[strength], words);
    }
}
