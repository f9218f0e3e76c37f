/* A short GPtrArray of strings, used as a set that keeps its order. */
#pragma once
#include <glib.h>

static inline gboolean string_list_has(const GPtrArray *list, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)list, text, g_str_equal, NULL);
}

/* Appends a copy of `text`, unless the list has it. */
static inline void string_list_add_once(GPtrArray *list, const char *text)
{
    if (!string_list_has(list, text))
        g_ptr_array_add(list, g_strdup(text));
}
