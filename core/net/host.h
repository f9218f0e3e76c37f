/* A host with its port, or a pattern of them: NAME, *.NAME or ADDRESS, each with :PORT or without.
 * A list of hosts is a GArray of NetHost. Pure. */
#pragma once
#include <glib.h>

#define HOST_NAME_LIMIT 253

typedef struct {
    /* Lower-case ASCII with no final dot. An address has its one usual form, without brackets. */
    char name[HOST_NAME_LIMIT + 1];
    int port; /* 0 for any. */
    gboolean is_address;
} NetHost;

/* BELAY_ERROR_USAGE, with a message that says how to write it. */
gboolean host_parse(const char *text, NetHost *host, GError **error);
/* The host of an http or https URL, with its port. FALSE for other text. */
gboolean host_of_url(const char *url, NetHost *host);
char *host_text(const NetHost *host); /* As host_parse() reads it. */
/* What a person would list to allow `host`: a name goes without the web's usual ports. */
NetHost host_as_listed(const NetHost *host);
gboolean host_is_pattern(const NetHost *host); /* It starts with "*.". */
/* Whether its name alone tells that it is this machine or on a private network. */
gboolean host_is_private(const NetHost *host);
gboolean host_is_loopback(const NetHost *host);

GArray *host_list_new(void);
/* NULL with the error of the first that is wrong. */
GArray *host_list_parse(char *const *texts, GError **error);
/* Whether an entry allows all that `host` stands for. `list` may be NULL. */
gboolean host_list_covers(const GArray *list, const NetHost *host);
/* These skip what is covered already. `more` may be NULL. */
void host_list_add(GArray *list, const NetHost *host);
void host_list_extend(GArray *list, const GArray *more);
char **host_list_texts(const GArray *list);
char *host_list_join(const GArray *list, const char *separator);
