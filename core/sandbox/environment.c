/* The variables that commands get. They are chosen by name, since a key can be in any other. */
#include <stdlib.h>
#include <unistd.h>

#include "core/sandbox/allowlist.h"

static const char *const harmless[] = {
    "PATH",
    "USER",
    "LOGNAME",
    "LANG",
    "LANGUAGE",
    "LC_*",
    "TZ",
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH",
    "RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
    "PYENV_VERSION",
    "PYTHONPATH",
    "RBENV_VERSION",
    "GOPATH",
    "GOFLAGS",
    "NODE_PATH",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "EMAIL",
    NULL,
};

/* With network access only: a proxy's address may hold a password. */
static const char *const online_addresses[] = {
    "http_proxy",  "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
    "HTTPS_PROXY", "ALL_PROXY",   "NO_PROXY",  NULL,
};
/* Left out when they hold a password. */
static const char *const registries[] = {
    "npm_config_registry",
    "NPM_CONFIG_REGISTRY",
    "COREPACK_NPM_REGISTRY",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "GOPROXY",
    "GOSUMDB",
    NULL,
};
const char *const certificate_variables[] = {
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
    "NIX_SSL_CERT_FILE",
    NULL,
};

static char **pass_on(char **environment, const char *const *patterns)
{
    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++)
        for (const char *const *pattern = patterns; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, *name) &&
                !(patterns == registries && strchr(g_getenv(*name), '@')))
                environment = g_environ_setenv(environment, *name, g_getenv(*name), TRUE);
    return environment;
}

/* Each is NAME=VALUE, or a pattern of names to pass on. */
static char **add_chosen(char **environment, char *const *entries)
{
    for (; *entries; entries++) {
        g_auto(GStrv) pair = g_strsplit(*entries, "=", 2);
        if (pair[1])
            environment =
                g_environ_setenv(environment, g_strstrip(pair[0]), g_strstrip(pair[1]), TRUE);
        else
            environment = pass_on(environment, (const char *const *)pair);
    }
    return environment;
}

void allowlist_set_variable(Allowlist *allowlist, const char *name, const char *value)
{
    allowlist->offline_environment =
        g_environ_setenv(allowlist->offline_environment, name, value, FALSE);
    allowlist->online_environment =
        g_environ_setenv(allowlist->online_environment, name, value, FALSE);
}

void allowlist_add_environment(Allowlist *allowlist, const Settings *settings)
{
    g_auto(GStrv) chosen = settings_list(settings, "sandbox", "environment", NULL);
    g_autofree char *resolver = realpath("/etc/resolv.conf", NULL);
    char **offline = pass_on(pass_on(NULL, harmless), toolchain_variables);

    offline = g_environ_setenv(offline, "PATH", "/usr/local/bin:/usr/bin:/bin", FALSE);
    offline = g_environ_setenv(offline, "HOME", allowlist->home, TRUE);
    if (geteuid() == 0) /* tar takes root for one who may chown, and fails when it may not. */
        offline = g_environ_setenv(offline, "TAR_OPTIONS", "--no-same-owner", TRUE);
    allowlist->offline_environment = add_chosen(offline, chosen);

    char **online = pass_on(g_strdupv(allowlist->offline_environment), online_addresses);
    allowlist->online_environment =
        add_chosen(pass_on(pass_on(online, registries), certificate_variables), chosen);
    for (const char *const *name = certificate_variables; *name; name++)
        if (g_getenv(*name))
            allowlist_add(allowlist, ALLOWED_FOLDER, g_getenv(*name));
    if (resolver)
        allowlist_add(allowlist, ALLOWED_ONLINE, resolver);
}

char *environment_certificates(const Allowlist *allowlist, const char *variable)
{
    g_autofree char *real = g_getenv(variable) ? realpath(g_getenv(variable), NULL) : NULL;

    return real && !allowlist_hides(allowlist, real) && !allowlist_is_too_wide(allowlist, real)
               ? g_steal_pointer(&real)
               : NULL;
}

char **environment_for_image(const Allowlist *allowlist, const Settings *settings,
                             char *const *of_image, gboolean online)
{
    static const char *const personal[] = { "TZ", "GIT_AUTHOR_*", "GIT_COMMITTER_*", "EMAIL",
                                            NULL };
    static const char *const defaults[][2] = {
        { "PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" },
        { "HOME", "/root" },
        { "LANG", "C.UTF-8" },
        { "DEBIAN_FRONTEND", "noninteractive" },
    };
    g_auto(GStrv) chosen = settings_list(settings, "sandbox", "environment", NULL);
    char **environment = pass_on(g_strdupv((char **)of_image), personal);

    for (gsize i = 0; i < G_N_ELEMENTS(defaults); i++)
        environment = g_environ_setenv(environment, defaults[i][0], defaults[i][1], FALSE);
    for (const char *const *name = certificate_variables; *name; name++) {
        g_autofree char *real = environment_certificates(allowlist, *name);
        g_autofree char *inside = g_build_filename(IMAGE_CERTIFICATES, *name, NULL);
        if (real)
            environment = g_environ_setenv(environment, *name, inside, TRUE);
    }
    if (online)
        environment = pass_on(pass_on(environment, online_addresses), registries);
    return add_chosen(environment, chosen);
}

gboolean allowlist_names_proxy(const Allowlist *allowlist)
{
    for (const char *const *name = online_addresses; *name; name++)
        if (g_environ_getenv(allowlist->offline_environment, *name))
            return TRUE;
    return FALSE;
}

/* Java reads no variable for a proxy, but its build tools each take options from one. */
static char **tell_java_tools(char **environment, int port)
{
    static const char *const names[] = { "GRADLE_OPTS", "MAVEN_OPTS" };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *given = g_environ_getenv(environment, names[i]);
        g_autofree char *options = g_strdup_printf(
            "%s -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 "
            "-Dhttps.proxyPort=%d -Daether.connector.http.useSystemProperties=true",
            given ? given : "", port, port);
        environment = g_environ_setenv(environment, names[i], g_strchug(options), TRUE);
    }
    return environment;
}

char **environment_add_proxy(char **environment, int port)
{
    /* npm's own variables win over a proxy in .npmrc, and Yarn 2 reads only its own. */
    static const char *const addresses[] = {
        "http_proxy",      "https_proxy",      "HTTP_PROXY",
        "HTTPS_PROXY",     "npm_config_proxy", "npm_config_https_proxy",
        "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY",
    };
    static const char *const exemptions[] = { "no_proxy", "NO_PROXY", "npm_config_noproxy" };
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d", port);
    g_auto(GStrv) mirrors = pass_on(pass_on(NULL, registries), certificate_variables);

    for (char **pair = mirrors; pair && *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], FALSE);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(addresses); i++)
        environment = g_environ_setenv(environment, addresses[i], url, TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(exemptions); i++)
        environment =
            g_environ_setenv(environment, exemptions[i], "localhost,127.0.0.1,::1,0.0.0.0", FALSE);
    return tell_java_tools(environment, port);
}

char **environment_for_elsewhere(const Settings *settings)
{
    static const char *const identity[] = { "GIT_AUTHOR_*", "GIT_COMMITTER_*", "EMAIL", NULL };
    g_auto(GStrv) chosen = settings_list(settings, "sandbox", "environment", NULL);

    return add_chosen(pass_on(NULL, identity), chosen);
}
