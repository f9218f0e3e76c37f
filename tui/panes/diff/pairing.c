#include "tui/panes/diff/pairing.h"

#include "tui/panes/diff/words.h"

/* A longer run pairs its lines in order, without comparing them. */
#define MAX_COMPARED_RUN 400
/* How many added lines a removed line looks through. */
#define LOOKAHEAD 16
/* Alike enough to look no further. */
#define CERTAIN 0.9

typedef struct {
    gboolean known;
    const ChangeLine *partner;
    Pair row;
} PairedLine;

struct Pairing {
    const ChangeLine *lines;
    guint count;
    PairedLine *slots; /* One a line; NULL until asked. */
};

/* The next removed line, added line and row of a run. */
typedef struct {
    guint removed, added, row;
} Progress;

Pairing *pairing_new(const ChangeLine *lines, guint count)
{
    Pairing *pairing = g_new(Pairing, 1);

    *pairing = (Pairing){ .lines = lines, .count = count };
    return pairing;
}

void pairing_free(Pairing *pairing)
{
    g_free(pairing->slots);
    g_free(pairing);
}

/* Sets the lines before `removed_end` and `added_end` side by side, in order. */
static void zip(Pairing *pairing, Progress *at, guint removed_end, guint added_end)
{
    while (at->removed < removed_end || at->added < added_end) {
        Pair pair = {
            .old = at->removed < removed_end ? &pairing->lines[at->removed++] : NULL,
            .new = at->added < added_end ? &pairing->lines[at->added++] : NULL,
        };

        if (pair.old && pair.new) {
            pairing->slots[at->removed - 1].partner = pair.new;
            pairing->slots[at->added - 1].partner = pair.old;
        }
        pairing->slots[at->row++].row = pair;
    }
}

/* The line in [first, end) that is most like `removed`; `end` if none is. */
static guint best_match(const ChangeLine *lines, guint removed, guint first, guint end)
{
    gboolean has_rival = lines[removed + 1].origin == '-';
    double most = WORDS_ALIKE;
    guint best = end;

    for (guint added = first; added < MIN(end, first + LOOKAHEAD) && most < CERTAIN; added++) {
        double likeness = words_likeness(&lines[removed], &lines[added]);

        if (likeness > most) {
            most = likeness;
            best = added;
        }
    }
    if (best < end && has_rival && words_likeness(&lines[removed + 1], &lines[best]) > most)
        return end;
    return best;
}

static void pair_run(Pairing *pairing, guint member)
{
    const ChangeLine *lines = pairing->lines;
    guint first = member;

    while (first > 0 && lines[first].origin == '+' && lines[first - 1].origin == '+')
        first--;
    while (first > 0 && lines[first - 1].origin == '-')
        first--;
    guint middle = first;
    while (middle < pairing->count && lines[middle].origin == '-')
        middle++;
    guint end = middle;
    while (end < pairing->count && lines[end].origin == '+')
        end++;

    Progress at = { .removed = first, .added = middle, .row = first };
    for (guint i = first; i < middle && at.added < end && end - first <= MAX_COMPARED_RUN; i++) {
        guint match = best_match(lines, i, at.added, end);

        if (match < end) {
            zip(pairing, &at, i, match);
            zip(pairing, &at, i + 1, match + 1);
        }
    }
    zip(pairing, &at, middle, end);
    for (guint i = first; i < end; i++)
        pairing->slots[i].known = TRUE;
}

static PairedLine slot_of(Pairing *pairing, const ChangeLine *line)
{
    guint index = line - pairing->lines;

    if (line->origin == ' ')
        return (PairedLine){ .row = { line, line } };
    if (!pairing->slots)
        pairing->slots = g_new0(PairedLine, pairing->count);
    if (!pairing->slots[index].known)
        pair_run(pairing, index);
    return pairing->slots[index];
}

const ChangeLine *pairing_partner(Pairing *pairing, const ChangeLine *line)
{
    return slot_of(pairing, line).partner;
}

Pair pairing_row(Pairing *pairing, const ChangeLine *line)
{
    return slot_of(pairing, line).row;
}
