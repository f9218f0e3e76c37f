/* A run is the characters that were typed into a pane without a pause. This judges whether one
 * could be a word, from which kinds of key it mixes. It knows no words. */
#pragma once
#include <glib.h>

typedef enum {
    RUN_KEY_NEUTRAL, /* It mixes with any key, as those that move do. */
    RUN_KEY_ANSWER,  /* y and n, which are pressed in long rows. */
    RUN_KEY_TAKE_BACK,
    RUN_KEY_OTHER,
} RunKey;

typedef struct {
    GString *text;
    gunichar other;    /* The last RUN_KEY_OTHER, in lower case; or 0. */
    gboolean is_mixed; /* There were different ones. */
    gboolean has_answer, has_take_back, has_space, has_moving_letter;
} KeyRun;

void key_run_add(KeyRun *run, const char *character, RunKey kind);
void key_run_clear(KeyRun *run);
/* Keeps the text, and forgets which kinds of key it mixes. */
void key_run_judge_afresh(KeyRun *run);

gboolean key_run_may_be_word(const KeyRun *run);
/* The same when Enter follows, which is how a message ends. */
gboolean key_run_may_be_message(const KeyRun *run);
/* No word goes on with either of these characters. */
gboolean key_run_meets_capital(const KeyRun *run, const char *character);
gboolean key_run_meets_third_of_a_kind(const KeyRun *run, const char *character);
gboolean key_run_ends_with(const KeyRun *run, const char *character);

gboolean character_moves(const char *character);
gboolean character_is_vowel(const char *character);
/* Whether a word that begins with r can go on with it. */
gboolean character_follows_r(const char *character);
/* The same for other consonants, such as C. */
gboolean character_follows_consonant(const char *character);
