/* The store of vectors, once it is large enough to be searched through sketches. */
#include "core/journal/vectors.h"
#include "tests/support/scratch.h"

enum {
    DIMENSIONS = 100,
    BATCH = 1000, /* Four of them leave 1,800 vectors in sketches, far more than the shortlist. */
};

/* Like those of some models, all lie close together. */
static GArray *vector_for(gint64 seq, double noise)
{
    g_autoptr(GRand) own = g_rand_new_with_seed(seq), other = g_rand_new_with_seed(seq + 99999);
    GArray *vector = g_array_new(FALSE, FALSE, sizeof(float));

    for (guint i = 0; i < DIMENSIONS; i++) {
        float number = (float)(2 + g_rand_double_range(own, -1, 1) +
                               noise * g_rand_double_range(other, -1, 1));
        g_array_append_val(vector, number);
    }
    return vector;
}

static void add_batch(Vectors *vectors, gint64 model, const char *source, gint64 first)
{
    g_autoptr(GPtrArray) passages = passages_new();
    g_autoptr(GHashTable) made =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);

    for (gint64 seq = first; seq < first + BATCH; seq++) {
        Passage passage = { .text = g_strdup_printf("%" G_GINT64_FORMAT, seq),
                            .seq = seq,
                            .is_fact = seq == 500 };
        g_ptr_array_add(passages, g_memdup2(&passage, sizeof passage));
        g_hash_table_insert(made, passage.text, vector_for(seq, 0));
    }
    g_assert_true(vectors_add(vectors, model, source, first + BATCH, passages, made, NULL));
}

static gint64 nearest_to(Vectors *vectors, gint64 model, gint64 seq)
{
    g_autoptr(GArray) query = vector_for(seq, 0.5);
    g_autoptr(GArray) places = vectors_nearest(vectors, model, query, NULL);

    return g_array_index(places, PassagePlace, 0).seq;
}

static void test_sketches_lose_nothing(void)
{
    g_autoptr(Scratch) scratch = scratch_new_repository();
    const Project project = { .state_dir = scratch->root };
    g_autoptr(Db) db = db_open(&project, NULL);
    g_autoptr(Vectors) vectors = vectors_open(&project, NULL);
    g_autoptr(GArray) sample = vector_for(0, 0);
    gint64 model = vectors_use_model(vectors, "any", sample, NULL);

    g_assert_true(sql_script(db, "INSERT INTO sessions VALUES ('kept', 1)", NULL));
    add_batch(vectors, model, "kept", 1);
    for (gint64 batch = 1; batch < 4; batch++)
        add_batch(vectors, model, "removed", batch * BATCH + 1);
    g_assert_true(vectors_sketch(vectors, model, NULL));
    for (gint64 seq = 100; seq <= 4000; seq += 400)
        g_assert_cmpint(nearest_to(vectors, model, seq), ==, seq);

    /* New vectors get the ids of the removed ones, in blocks that had sketches. */
    g_assert_true(vectors_forget_removed(vectors, db, NULL));
    g_assert_cmpint(nearest_to(vectors, model, 1300), <=, BATCH);
    add_batch(vectors, model, "kept", 5001);
    for (gint64 seq = 5001; seq <= 6000; seq += 111)
        g_assert_cmpint(nearest_to(vectors, model, seq), ==, seq);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/vectors/sketches-lose-nothing", test_sketches_lose_nothing);
    return g_test_run();
}
