#include "core/sandbox/allowed-hosts.h"

#include "core/base/answers.h"
#include "core/base/error.h"
#include "core/base/fault.h"

#define STORE_NAME "hosts.json"
#define MAX_REFUSED 64

struct AllowedHosts {
    char *store;
    GArray *in_settings;
    _Atomic gboolean suspends_answers;

    GMutex lock;
    GArray *for_session, *refused, *news;
    GHashTable *leads; /* By a refused address, the listed name that led to it. */
};

static GArray *read_store(const AllowedHosts *hosts, GError **error)
{
    g_auto(GStrv) texts = answers_load(hosts->store, error);
    GArray *list = texts ? host_list_parse(texts, error) : NULL;

    if (texts && !list)
        g_prefix_error(error, "%s: ", hosts->store);
    return list;
}

static gboolean write_store(const AnswersLock *lock, const GArray *list, GError **error)
{
    g_auto(GStrv) texts = host_list_texts(list);

    return fault_allows("hosts", error) && answers_save(lock, texts, error);
}

AllowedHosts *allowed_hosts_new(const Project *project, const Settings *settings, GError **error)
{
    g_auto(GStrv) texts = settings_list(settings, "sandbox", "hosts", NULL);
    GArray *in_settings = host_list_parse(texts, error);

    if (!in_settings) {
        g_prefix_error(error, "Correct --allow-host or [sandbox] hosts. ");
        return NULL;
    }
    g_autoptr(AllowedHosts) hosts = g_new(AllowedHosts, 1);
    *hosts =
        (AllowedHosts){ .store = g_build_filename(project->state_dir, STORE_NAME, NULL),
                        .in_settings = in_settings,
                        .for_session = host_list_new(),
                        .refused = host_list_new(),
                        .news = host_list_new(),
                        .leads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    g_mutex_init(&hosts->lock);
    g_autoptr(GArray) stored = read_store(hosts, error);
    return stored ? g_steal_pointer(&hosts) : NULL;
}

void allowed_hosts_free(AllowedHosts *hosts)
{
    g_free(hosts->store);
    g_array_unref(hosts->in_settings);
    g_array_unref(hosts->for_session);
    g_array_unref(hosts->refused);
    g_array_unref(hosts->news);
    g_hash_table_unref(hosts->leads);
    g_mutex_clear(&hosts->lock);
    g_free(hosts);
}

GArray *allowed_hosts_from(AllowedHosts *hosts, HostSource source)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hosts->lock);
    GArray *list = host_list_new();

    if (source == HOSTS_IN_SETTINGS) {
        host_list_extend(list, hosts->in_settings);
    } else if (source == HOSTS_FOR_SESSION) {
        host_list_extend(list, hosts->for_session);
    } else {
        g_autoptr(GArray) stored = read_store(hosts, NULL); /* A broken file allows nothing. */
        host_list_extend(list, stored);
    }
    return list;
}

GArray *allowed_hosts_list(AllowedHosts *hosts)
{
    GArray *list = allowed_hosts_from(hosts, HOSTS_IN_SETTINGS);

    if (hosts->suspends_answers)
        return list;
    g_autoptr(GArray) for_project = allowed_hosts_from(hosts, HOSTS_FOR_PROJECT);
    g_autoptr(GArray) for_session = allowed_hosts_from(hosts, HOSTS_FOR_SESSION);
    host_list_extend(list, for_project);
    host_list_extend(list, for_session);
    return list;
}

GArray *allowed_hosts_lacking(AllowedHosts *hosts, const GArray *wanted)
{
    g_autoptr(GArray) allowed = wanted ? allowed_hosts_list(hosts) : NULL;
    GArray *lacking = host_list_new();

    for (guint i = 0; wanted && i < wanted->len; i++)
        if (!host_list_covers(allowed, &g_array_index(wanted, NetHost, i)))
            host_list_add(lacking, &g_array_index(wanted, NetHost, i));
    return lacking;
}

gboolean allowed_hosts_add(AllowedHosts *hosts, HostSource source, const GArray *more,
                           GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hosts->lock);

    if (hosts->suspends_answers)
        return error_set(error, BELAY_ERROR_REFUSED,
                         "The card has every use of the network ask, so hosts can be allowed only "
                         "at a gate, or in [sandbox] hosts.");
    if (source == HOSTS_FOR_SESSION) {
        host_list_extend(hosts->for_session, more);
        return TRUE;
    }
    g_autoptr(AnswersLock) lock = answers_lock(hosts->store, error);
    g_autoptr(GArray) stored = lock ? read_store(hosts, error) : NULL;
    if (!stored)
        return FALSE;
    host_list_extend(stored, more);
    return write_store(lock, stored, error);
}

/* Returns whether it was there. */
static gboolean remove_entry(GArray *list, const NetHost *host)
{
    for (guint i = 0; i < list->len; i++) {
        const NetHost *entry = &g_array_index(list, NetHost, i);
        if (entry->port == host->port && g_str_equal(entry->name, host->name)) {
            g_array_remove_index(list, i);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean allowed_hosts_forget(AllowedHosts *hosts, const GArray *unwanted, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hosts->lock);
    g_autoptr(AnswersLock) lock = answers_lock(hosts->store, error);
    g_autoptr(GArray) stored = lock ? read_store(hosts, error) : NULL;
    g_autoptr(GArray) for_session = g_array_copy(hosts->for_session);

    for (guint i = 0; stored && i < unwanted->len; i++) {
        const NetHost *host = &g_array_index(unwanted, NetHost, i);
        g_autofree char *text = host_text(host);
        gboolean was_stored = remove_entry(stored, host);

        if (!remove_entry(for_session, host) && !was_stored)
            return error_set(error, BELAY_ERROR_NOT_FOUND, "%s is not among your answers. %s", text,
                             host_list_covers(hosts->in_settings, host)
                                 ? "Take it out of [sandbox] hosts."
                                 : "`belay hosts` lists them.");
    }
    if (!stored || !write_store(lock, stored, error))
        return FALSE;
    g_array_set_size(hosts->for_session, 0);
    host_list_extend(hosts->for_session, for_session);
    return TRUE;
}

void allowed_hosts_suspend_answers(AllowedHosts *hosts, gboolean suspended)
{
    hosts->suspends_answers = suspended;
}

void allowed_hosts_note_refusal(AllowedHosts *hosts, const NetHost *host, const NetHost *through)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hosts->lock);

    if (through)
        g_hash_table_insert(hosts->leads, g_strdup(host->name), g_strdup(through->name));
    if (host_list_covers(hosts->refused, host))
        return;
    if (hosts->refused->len == MAX_REFUSED)
        g_array_remove_index(hosts->refused, 0);
    host_list_add(hosts->refused, host);
    if (hosts->news->len < MAX_REFUSED)
        host_list_add(hosts->news, host);
}

GArray *allowed_hosts_refused(AllowedHosts *hosts)
{
    g_mutex_lock(&hosts->lock);
    g_autoptr(GArray) refused = g_array_copy(hosts->refused);
    g_mutex_unlock(&hosts->lock);

    return allowed_hosts_lacking(hosts, refused);
}

GArray *allowed_hosts_take_news(AllowedHosts *hosts)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hosts->lock);
    GArray *news = hosts->news;

    hosts->news = host_list_new();
    return news;
}

char *allowed_hosts_describe(AllowedHosts *hosts, const GArray *list)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&hosts->lock);
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < list->len; i++) {
        const NetHost *host = &g_array_index(list, NetHost, i);
        const char *name = g_hash_table_lookup(hosts->leads, host->name);
        g_autofree char *text = host_text(host);

        g_string_append_printf(out, "%s%s", i ? ", " : "", text);
        if (host_is_private(host))
            g_string_append_printf(out, " (%s%s%s%s)",
                                   host_is_loopback(host) ? "this machine" : "a private address",
                                   name ? ", where " : "", name ? name : "", name ? " leads" : "");
    }
    return g_string_free(out, FALSE);
}
