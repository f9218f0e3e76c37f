#include "tui/screen/commands/hosts.h"

#include "tui/widgets/picker.h"

typedef enum {
    OFFER_ALLOW,
    OFFER_FORGET,
    OFFER_NOTHING,
} Offer;

/* The lists in the request's reply, in the order of their rows. */
static const struct {
    const char *key, *label;
    Role role;
    Offer offer;
    gboolean is_one_row;
    const char *words_key; /* A list that says more of each, to show in place of its name. */
} groups[] = {
    { "registries", "the registries", ROLE_WAITING, OFFER_ALLOW, TRUE, NULL },
    { "refused", "refused", ROLE_WARNING, OFFER_ALLOW, FALSE, "refused_in_words" },
    { "for_session", "this session", ROLE_OK, OFFER_FORGET, FALSE, NULL },
    { "for_project", "this project", ROLE_OK, OFFER_FORGET, FALSE, NULL },
    { "in_settings", "your settings", ROLE_OK, OFFER_NOTHING, FALSE, NULL },
};

static char *join_hosts(const cJSON *choice)
{
    g_auto(GStrv) names = json_strv(choice, "hosts");

    return g_strjoinv(", ", names);
}

static void on_span_chosen(gpointer self, guint index)
{
    AppParts *parts = self;
    cJSON *request = json_typed("hosts");

    json_set_copy(request, "allow", json_get(parts->dialog.chosen, "hosts"));
    json_set_string(request, "for", index ? "project" : "session");
    requests_send_take(parts->requests, request, NULL, NULL);
}

static void on_forget_chosen(gpointer self, guint index)
{
    AppParts *parts = self;

    if (!index)
        return;
    cJSON *request = json_typed("hosts");
    json_set_copy(request, "forget", json_get(parts->dialog.chosen, "hosts"));
    requests_send_take(parts->requests, request, NULL, NULL);
}

static void on_chosen(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *choice = dialog_choose(&parts->dialog, index);
    Offer offer = (Offer)json_int(choice, "offer", OFFER_NOTHING);
    gboolean allows = offer == OFFER_ALLOW;
    g_autofree char *names = join_hosts(choice);

    if (offer == OFFER_NOTHING) {
        ui_flash(parts->ui, ROLE_MUTED, "To close it, take it out of [sandbox] hosts.");
        return;
    }
    g_strdelimit(names, "`", '\'');
    g_autofree char *intro = g_strdup_printf(
        "`%s`%s", names, allows ? "\n\nCommands could send there whatever they can read." : "");
    GPtrArray *rows = styled_rows_new();
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, allows ? "Until this session closes" : "Keep it"));
    g_ptr_array_add(rows,
                    styled_of(ROLE_TEXT, allows ? "In this project, from now on" : "Take it back"));
    picker_open_full_take(parts->ui,
                          &(Pick){ allows ? "Allow?" : "Allowed", intro,
                                   allows ? on_span_chosen : on_forget_chosen, NULL, parts },
                          rows);
}

static cJSON *add_choice(cJSON *choices, Offer offer, char *const *names)
{
    cJSON *choice = json_append_object(choices);

    json_set_number(choice, "offer", offer);
    json_set_strv(choice, "hosts", names);
    return choice;
}

static void add_row(cJSON *choices, GPtrArray *rows, gsize group, char *const *names,
                    const char *words)
{
    g_autofree char *text = join_hosts(add_choice(choices, groups[group].offer, names));
    Styled *row = styled_new();

    styled_addf(row, groups[group].role, "%s %-16s", groups[group].offer == OFFER_ALLOW ? "○" : "●",
                groups[group].label);
    styled_add(row, ROLE_TEXT, words ? words : text);
    g_ptr_array_add(rows, row);
}

static void on_listed(gpointer self, const Event *done)
{
    AppParts *parts = self;
    g_autoptr(cJSON) choices = cJSON_CreateArray();
    g_autoptr(GPtrArray) rows = styled_rows_new();

    for (gsize i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_auto(GStrv) names = json_strv(done->json, groups[i].key);
        const cJSON *words = groups[i].words_key ? json_get(done->json, groups[i].words_key) : NULL;

        if (groups[i].is_one_row && *names)
            add_row(choices, rows, i, names, NULL);
        for (int n = 0; !groups[i].is_one_row && names[n]; n++)
            add_row(choices, rows, i, (char *[]){ names[n], NULL },
                    cJSON_GetStringValue(cJSON_GetArrayItem(words, n)));
    }
    if (!rows->len) {
        if (json_true(done->json, "ok"))
            ui_flash(parts->ui, ROLE_MUTED, "Commands reach no host. /hosts NAME allows one.");
        return;
    }
    dialog_offer_take(&parts->dialog, g_steal_pointer(&choices));
    picker_open_full_take(parts->ui,
                          &(Pick){ "Hosts",
                                   "Those marked ● are allowed. Choose one to change that.",
                                   on_chosen, NULL, parts },
                          g_steal_pointer(&rows));
}

void command_hosts(AppParts *parts, const char *arguments)
{
    g_auto(GStrv) names = g_regex_split_simple("[\\s,;]+", arguments, 0, 0);

    if (!*names) {
        requests_send_take(parts->requests, json_typed("hosts"), on_listed, parts);
        return;
    }
    cJSON *choices = cJSON_CreateArray();
    add_choice(choices, OFFER_ALLOW, names);
    dialog_offer_take(&parts->dialog, choices);
    on_chosen(parts, 0);
}
