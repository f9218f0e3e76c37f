#include "tui/screen/app/key-run.h"

gboolean character_moves(const char *character)
{
    return strchr("jkJKgG[]{}<>() ", *character) != NULL;
}

static gboolean is_vowel(gunichar letter)
{
    return letter == 'a' || letter == 'e' || letter == 'i' || letter == 'o';
}

gboolean character_is_vowel(const char *character)
{
    return is_vowel(g_ascii_tolower(*character));
}

gboolean character_follows_r(const char *character)
{
    return strchr("aeiouyhmsz ", *character) || (guchar)*character >= 0x80;
}

gboolean character_follows_consonant(const char *character)
{
    return strchr("aeiouyhlr", *character) != NULL;
}

void key_run_judge_afresh(KeyRun *run)
{
    *run = (KeyRun){ .text = run->text };
}

void key_run_add(KeyRun *run, const char *character, RunKey kind)
{
    gunichar letter = g_unichar_tolower(g_utf8_get_char(character));

    /* What follows is judged by itself, as the A of y y A is. */
    if (key_run_meets_capital(run, character) && !key_run_may_be_word(run))
        key_run_judge_afresh(run);
    g_string_append(run->text, character);
    run->has_answer |= kind == RUN_KEY_ANSWER;
    run->has_take_back |= kind == RUN_KEY_TAKE_BACK;
    run->has_space |= letter == ' ';
    run->has_moving_letter |= kind == RUN_KEY_NEUTRAL && g_unichar_isalpha(letter);
    if (kind != RUN_KEY_OTHER)
        return;
    run->is_mixed |= run->other && run->other != letter;
    run->other = letter;
}

void key_run_clear(KeyRun *run)
{
    *run = (KeyRun){ .text = g_string_truncate(run->text, 0) };
}

gboolean key_run_may_be_word(const KeyRun *run)
{
    return run->is_mixed || (run->other && run->has_take_back) ||
           (is_vowel(run->other) && (run->has_answer || run->has_space));
}

gboolean key_run_may_be_message(const KeyRun *run)
{
    return key_run_may_be_word(run) || (is_vowel(run->other) && run->has_moving_letter);
}

gboolean key_run_ends_with(const KeyRun *run, const char *character)
{
    return g_str_has_suffix(run->text->str, character);
}

gboolean key_run_meets_capital(const KeyRun *run, const char *character)
{
    return run->text->len >= 1 && g_ascii_isupper(*character) &&
           g_ascii_islower(run->text->str[run->text->len - 1]);
}

gboolean key_run_meets_third_of_a_kind(const KeyRun *run, const char *character)
{
    const char *end = run->text->str + run->text->len;

    return run->text->len >= 2 && end[-1] == *character && end[-2] == *character &&
           !character_is_vowel(character);
}
