#include "tui/terminal/keys.h"

enum {
    ESC = 0x1b,
    MAX_SEQUENCE = 64,
    /* Long enough for the rest of a sequence over ssh, and too short for a person to notice. */
    ESCAPE_WAIT_MS = 30,
    SEQUENCE_WAIT_MS = 500,
    PASTE_WAIT_MS = 3000,
};

/* As terminals encode them. */
typedef enum {
    SHIFT = 1,
    ALT = 2,
    CTRL = 4,
} Modifier;

#define PASTE_END "\033[201~"

struct KeyReader {
    GString *bytes;
    gsize start;    /* What comes before it has been read. */
    GString *paste; /* Not NULL inside a paste. */
    char *text;
};

/* What a parser made of the bytes: none taken means that it needs more. */
typedef struct {
    gsize taken;
    gboolean found;
} Parsed;

/* A key ends its sequence in `final`, or is one of `numbers` before a tilde. */
static const struct {
    const char *name;
    char final;
    int numbers[2];
} named_keys[] = {
    { "Up", 'A', { 0 } },   { "Down", 'B', { 0 } },    { "Right", 'C', { 0 } },
    { "Left", 'D', { 0 } }, { "Home", 'H', { 1, 7 } }, { "End", 'F', { 4, 8 } },
    { "Insert", 0, { 2 } }, { "Delete", 0, { 3 } },    { "PgUp", 0, { 5 } },
    { "PgDn", 0, { 6 } },   { "F1", 'P', { 11 } },     { "F2", 'Q', { 12 } },
    { "F3", 'R', { 13 } },  { "F4", 'S', { 14 } },     { "F5", 0, { 15 } },
    { "F6", 0, { 17 } },    { "F7", 0, { 18 } },       { "F8", 0, { 19 } },
    { "F9", 0, { 20 } },    { "F10", 0, { 21 } },      { "F11", 0, { 23 } },
    { "F12", 0, { 24 } },   { "Enter", 'M', { 0 } },   { "Tab", 'Z', { 0 } },
    { "Esc", 0, { 0 } },    { "Backspace", 0, { 0 } }, { "Space", 0, { 0 } },
};

KeyReader *key_reader_new(void)
{
    KeyReader *reader = g_new0(KeyReader, 1);

    reader->bytes = g_string_new(NULL);
    return reader;
}

void key_reader_free(KeyReader *reader)
{
    if (!reader)
        return;
    g_string_free(reader->bytes, TRUE);
    if (reader->paste)
        g_string_free(reader->paste, TRUE);
    g_free(reader->text);
    g_free(reader);
}

void key_reader_feed(KeyReader *reader, const char *bytes, gsize length)
{
    g_string_erase(reader->bytes, 0, (gssize)reader->start);
    reader->start = 0;
    g_string_append_len(reader->bytes, bytes, (gssize)length);
}

static char *name_key(guint modifiers, const char *base)
{
    gboolean is_letter = g_ascii_isalpha(base[0]) && !base[1];
    char capital[] = { g_ascii_toupper(base[0]), '\0' };

    return g_strconcat(modifiers & CTRL ? "Ctrl+" : "", modifiers & ALT ? "Alt+" : "",
                       modifiers & SHIFT && !is_letter ? "Shift+" : "",
                       modifiers && is_letter ? capital : base, NULL);
}

static char *name_character(guint modifiers, gunichar c)
{
    char text[8] = "";

    if (c == '\r' || c == '\t' || c == ESC)
        return name_key(modifiers, c == '\r' ? "Enter" : c == '\t' ? "Tab" : "Esc");
    if (c == '\b' || c == 0x7f)
        return name_key(modifiers, "Backspace");
    if (c == ' ' || c == 0)
        return name_key(c ? modifiers & ~SHIFT : CTRL, "Space");
    g_unichar_to_utf8(c < ' ' ? c + '@' : c, text);
    return name_key(c < ' ' ? modifiers | CTRL : modifiers, text);
}

static Parsed found_key(KeyReader *reader, gsize taken, char *name)
{
    reader->text = name;
    return (Parsed){ taken, name != NULL };
}

static Parsed parse_character(KeyReader *reader, const char *at, gsize length, guint modifiers)
{
    gunichar c = (guchar)*at < 0x80 ? (gunichar)*at : g_utf8_get_char_validated(at, (gssize)length);

    if (c == (gunichar)-2 && length < (gsize)g_utf8_skip[(guchar)*at])
        return (Parsed){ 0 };
    if (!g_unichar_validate(c))
        return (Parsed){ .taken = 1 };
    return found_key(reader, g_utf8_skip[(guchar)*at], name_character(modifiers, c));
}

static char *name_sequence(char final, const int *numbers)
{
    guint modifiers = numbers[1] > 1 ? (guint)(numbers[1] - 1) & (SHIFT | ALT | CTRL) : 0;
    /* Two ways in which terminals report Shift+Enter and its like. */
    int code = final == 'u' ? numbers[0] : final == '~' && numbers[0] == 27 ? numbers[2] : 0;

    if (code)
        return g_unichar_validate(code) ? name_character(modifiers, code) : NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(named_keys); i++) {
        const int *own = named_keys[i].numbers;

        if (final == '~' ? numbers[0] && (own[0] == numbers[0] || own[1] == numbers[0])
                         : final == named_keys[i].final)
            return name_key(final == 'Z' ? SHIFT : modifiers, named_keys[i].name);
    }
    return NULL;
}

static Parsed found_mouse(gsize taken, int button, int x, int y, Input *input)
{
    const int wheel = 64;

    input->kind = button == wheel ? INPUT_WHEEL_UP : button ? INPUT_WHEEL_DOWN : INPUT_CLICK;
    input->x = x - 1;
    input->y = y - 1;
    return (Parsed){ taken, button == 0 || button == wheel || button == wheel + 1 };
}

/* ESC [ or ESC O, then numbers, then a final letter. */
static Parsed parse_sequence(KeyReader *reader, const char *at, gsize length, Input *input)
{
    int numbers[3] = { 0 };
    gsize end = 2, count = 0;

    for (; end < length && end < MAX_SEQUENCE && at[end] >= ' ' && at[end] < '@'; end++) {
        count += at[end] == ';';
        if (g_ascii_isdigit(at[end]) && count < G_N_ELEMENTS(numbers))
            numbers[count] = MIN(numbers[count] * 10 + at[end] - '0', 1 << 24);
    }
    if (end == length)
        return (Parsed){ 0 };
    char final = at[end];
    gboolean bare = end == 2 && at[1] == '[';

    if ((guchar) final < '@')
        return (Parsed){ .taken = end };
    end++;
    if (at[2] == '<')
        return found_mouse(end, final == 'M' ? numbers[0] : -1, numbers[1], numbers[2], input);
    if (bare && final == 'M') /* A terminal that knows only the first mouse protocol. */
        return length < 6 ? (Parsed){ 0 }
                          : found_mouse(6, (guchar)at[3] - ' ', (guchar)at[4] - ' ',
                                        (guchar)at[5] - ' ', input);
    if (bare && final == '[') /* F1 to F5 on the Linux console. */
        return length < 4 ? (Parsed){ 0 }
                          : found_key(reader, 4, name_sequence('~', (int[3]){ at[3] - 'A' + 11 }));
    if (bare && (final == 'I' || final == 'O')) {
        input->kind = final == 'I' ? INPUT_FOCUS_IN : INPUT_FOCUS_OUT;
        return (Parsed){ end, TRUE };
    }
    if (final == '~' && numbers[0] == 200)
        reader->paste = g_string_new(NULL);
    return found_key(reader, end, name_sequence(final, numbers));
}

/* ESC ] 11 ; rgb:RRRR/GGGG/BBBB, ended by BEL or ESC \ */
static Parsed parse_report(const char *at, gsize length, Input *input)
{
    gsize end = 2;

    while (end < length && end < MAX_SEQUENCE && (guchar)at[end] >= ' ')
        end++;
    if (end + (end < length && at[end] == ESC) >= length)
        return (Parsed){ 0 };
    g_autofree char *report = g_strndup(at + 2, end - 2);
    const char *green = strchr(report, '/');

    /* Green alone is most of a colour's brightness. */
    input->kind =
        green && g_ascii_xdigit_value(green[1]) >= 8 ? INPUT_BACKDROP_LIGHT : INPUT_BACKDROP_DARK;
    return (Parsed){ end + 1 + (at[end] == ESC), green && g_str_has_prefix(report, "11;rgb") };
}

static Parsed parse_key(KeyReader *reader, const char *at, gsize length, Input *input)
{
    if (*at != ESC)
        return parse_character(reader, at, length, 0);
    if (length == 1 || (length == 2 && at[1] == ']'))
        return (Parsed){ 0 };
    if (at[1] == ESC)
        return parse_character(reader, at, 1, 0);
    if (at[1] == '[' || at[1] == 'O')
        return parse_sequence(reader, at, length, input);
    if (at[1] == ']' && g_ascii_isdigit(at[2]))
        return parse_report(at, length, input);
    Parsed parsed = parse_character(reader, at + 1, length - 1, ALT);
    parsed.taken += parsed.taken > 0;
    return parsed;
}

/* A terminal or tmux that reports modified keys may encode a paste's control characters too. */
static void decode_controls(GString *paste)
{
    static const char *const codes[][2] = {
        { "\033[106;5u", "\n" },    { "\033[27;5;106~", "\n" }, { "\033[109;5u", "\r" },
        { "\033[27;5;109~", "\r" }, { "\033[105;5u", "\t" },    { "\033[27;5;105~", "\t" },
        { "\033[13u", "\r" },       { "\033[13;1u", "\r" },     { "\033[10u", "\n" },
        { "\033[9u", "\t" },
    };
    gsize kept = 0;

    for (gsize at = 0; at < paste->len; kept++) {
        gsize length = 1;

        paste->str[kept] = paste->str[at];
        for (gsize i = 0; paste->str[at] == ESC && i < G_N_ELEMENTS(codes) && length == 1; i++) {
            if (strncmp(paste->str + at, codes[i][0], strlen(codes[i][0])) == 0) {
                length = strlen(codes[i][0]);
                paste->str[kept] = *codes[i][1];
            }
        }
        at += length;
    }
    g_string_truncate(paste, kept);
}

static char *clean_paste(GString *paste)
{
    g_autoptr(GString) text = g_string_sized_new(paste->len);

    decode_controls(paste);
    for (gsize i = 0; i < paste->len; i++)
        if (paste->str[i] && (paste->str[i] != '\r' || paste->str[i + 1] != '\n'))
            g_string_append_c(text, paste->str[i] == '\r' ? '\n' : paste->str[i]);
    return g_utf8_make_valid(text->str, -1);
}

static Parsed parse_paste(KeyReader *reader, const char *at, gsize length, gboolean timed_out,
                          Input *input)
{
    const gsize marker = strlen(PASTE_END);
    const char *end = memmem(at, length, PASTE_END, marker);
    /* The marker may come in two reads, so what could be its start stays behind. */
    gsize taken = end ? (gsize)(end - at) : timed_out ? length : length - MIN(length, marker);

    if (reader->paste->len <= KEYS_PASTE_LIMIT)
        g_string_append_len(reader->paste, at, (gssize)taken);
    if (!end && !timed_out)
        return (Parsed){ .taken = taken };
    g_autoptr(GString) paste = g_steal_pointer(&reader->paste);
    input->kind = INPUT_PASTE;
    reader->text = paste->len <= KEYS_PASTE_LIMIT ? clean_paste(paste) : NULL;
    return (Parsed){ taken + (end ? marker : 0), TRUE };
}

gboolean key_reader_next(KeyReader *reader, gboolean timed_out, Input *input)
{
    while (reader->start < reader->bytes->len || reader->paste) {
        const char *at = reader->bytes->str + reader->start;
        gsize length = reader->bytes->len - reader->start;

        g_clear_pointer(&reader->text, g_free);
        *input = (Input){ .kind = INPUT_KEY };
        Parsed parsed = reader->paste ? parse_paste(reader, at, length, timed_out, input)
                                      : parse_key(reader, at, length, input);

        if (!parsed.taken && !parsed.found) {
            if (!timed_out)
                return FALSE;
            gboolean is_escape = length == 1 && *at == ESC;
            parsed = found_key(reader, length, is_escape ? g_strdup("Esc") : NULL);
        }
        reader->start += parsed.taken;
        input->text = reader->text;
        if (parsed.found)
            return TRUE;
    }
    return FALSE;
}

int key_reader_timeout_ms(const KeyReader *reader)
{
    gsize length = reader->bytes->len - reader->start;

    if (reader->paste)
        return PASTE_WAIT_MS;
    if (length == 0)
        return -1;
    return length == 1 && reader->bytes->str[reader->start] == ESC ? ESCAPE_WAIT_MS
                                                                   : SEQUENCE_WAIT_MS;
}

char *key_parse(const char *text)
{
    static const struct {
        const char *word;
        Modifier modifier;
    } prefixes[] = {
        { "ctrl", CTRL }, { "c", CTRL }, { "alt", ALT }, { "m", ALT }, { "shift", SHIFT }
    };
    guint modifiers = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(prefixes);) {
        gsize length = strlen(prefixes[i].word);

        if (g_ascii_strncasecmp(text, prefixes[i].word, length) == 0 &&
            (text[length] == '+' || text[length] == '-') && text[length + 1]) {
            modifiers |= prefixes[i].modifier;
            text += length + 1;
            i = 0;
        } else {
            i++;
        }
    }
    for (gsize i = 0; i < G_N_ELEMENTS(named_keys); i++)
        if (g_ascii_strcasecmp(text, named_keys[i].name) == 0)
            return name_key(modifiers, named_keys[i].name);
    return g_utf8_validate(text, -1, NULL) && g_utf8_strlen(text, -1) == 1
               ? name_key(modifiers, text)
               : NULL;
}

const char *key_typed_text(const char *key)
{
    if (g_str_equal(key, "Space"))
        return " ";
    return *key && !*g_utf8_next_char(key) ? key : NULL;
}
