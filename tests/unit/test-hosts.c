/* Lists of hosts, the proxy's requests, and registries. tests/e2e/test_hosts.py runs the proxy. */
#include "core/net/proxy-dial.h"
#include "core/policy/registries.h"
#include "tests/support/scratch.h"

static void test_what_an_entry_covers(void)
{
    static const struct {
        const char *entry, *host;
        gboolean covers;
    } rows[] = {
        { "Example.ORG.", "example.org:22", TRUE },
        { "example.org", "a.example.org:443", FALSE },
        { "example.org:443", "example.org:80", FALSE },
        { "example.org:443", "example.org", FALSE },
        { "*.example.org", "a.b.example.org:443", TRUE },
        { "*.example.org", "example.org:443", FALSE },
        { "*.example.org", "badexample.org:443", FALSE },
        { "*.example.org:443", "a.example.org:444", FALSE },
        { "bücher.example", "xn--bcher-kva.example:80", TRUE },
        { "127.0.0.1", "0x7f.1:80", TRUE },
        { "0:0::1", "[::1]:80", TRUE },
        { "localhost", "127.0.0.1:80", FALSE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GArray) list = host_list_parse((char *[]){ (char *)rows[i].entry, NULL }, NULL);
        NetHost host;

        g_assert_true(host_parse(rows[i].host, &host, NULL));
        if (host_list_covers(list, &host) != rows[i].covers)
            g_error("%s and %s", rows[i].entry, rows[i].host);
    }
}

static void test_wrong_entries(void)
{
    static const char *const rows[][2] = {
        { "https://example.org/", "no scheme" },
        { "a.org, b.org", "semicolons" },
        { "10.0.0.0/8", "range" },
        { "me:pw@example.org", "without a user" },
        { "*", "*.NAME" },
        { "a.*.org", "*.NAME" },
        { "*.1", "*.NAME" },
        { "example.org:0", "NAME:PORT" },
        { "example.org:65536", "NAME:PORT" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        NetHost host;

        g_assert_false(host_parse(rows[i][0], &host, &error));
        g_assert_nonnull(strstr(error->message, rows[i][1]));
    }
}

static ProxyRequest *parse(const char *head)
{
    return proxy_request_parse(head, strlen(head), NULL);
}

static void test_unclear_requests(void)
{
    static const char *const heads[] = {
        "GET / HTTP/1.1\r\nHost: a.org\r\n\r\n",
        "GET https://a.org/ HTTP/1.1\r\n\r\n",
        "TRACE http://a.org/ HTTP/1.1\r\n\r\n",
        "CONNECT a.org HTTP/1.1\r\n\r\n",
        "CONNECT *.a.org:443 HTTP/1.1\r\n\r\n",
        "GET http://a.org/ HTTP/1.1\r\nA: b\rC: d\r\n\r\n",
        "GET http://a.org/ HTTP/1.1\r\nA: b\r\n folded\r\n\r\n",
        "PUT http://a.org/ HTTP/1.1\r\nContent-Length : 1\r\n\r\n",
        "PUT http://a.org/ HTTP/1.1\r\nContent-Length: +1\r\n\r\n",
        "PUT http://a.org/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        "PUT http://a.org/ HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(heads); i++)
        if (parse(heads[i]))
            g_error("It takes %s", heads[i]);
}

static void test_head_that_is_passed_on(void)
{
    g_autoptr(ProxyRequest) request = parse("GET http://b.org@A.org?q HTTP/1.1\nhost: b.org\n"
                                            "Proxy-Authorization: x\nAccept: */*\n\n");
    g_autofree char *head = proxy_request_head(request, NULL);

    g_assert_cmpstr(head, ==,
                    "GET /?q HTTP/1.1\r\nHost: a.org\r\nAccept: */*\r\nConnection: close\r\n\r\n");
}

static void test_no_proxy(void)
{
    static const char *const rows[][2] = {
        { "a.org:443", NULL },    { "x.a.org:443", NULL },    { "xa.org:443", "secure" },
        { "x.b.org:443", NULL },  { "c.org:8443", NULL },     { "c.org:443", "secure" },
        { "10.9.8.7:443", NULL }, { "11.0.0.1:1", "secure" }, { "[fd00::1]:443", NULL },
    };
    char *environment[] = { "HTTPS_PROXY=secure", "all_proxy=other",
                            "NO_PROXY=A.org, .b.org,c.org:8443,10.0.0.0/8,fd00::/8", NULL };
    g_autoptr(ProxyRequest) plain = parse("GET http://d.org/ HTTP/1.1\n\n");

    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *head = g_strdup_printf("CONNECT %s HTTP/1.1\n\n", rows[i][0]);
        g_autoptr(ProxyRequest) request = parse(head);
        g_assert_cmpstr(dial_find_upstream(environment, request), ==, rows[i][1]);
    }
    g_assert_cmpstr(dial_find_upstream(environment, plain), ==, "other");
}

static void test_registries(void)
{
    /* A manifest, a file with its content, and the registries. */
    static const char *const rows[][4] = {
        { "README", ".npmrc", "registry=https://a.org", "" },
        { "web/package.json", ".npmrc", "; registry=https://a.org", "registry.npmjs.org" },
        { "package.json", ".npmrc", "\xef\xbb\xbfregistry = https://me:pw@A.org/\r\n", "a.org" },
        { "package.json", ".npmrc", "@x:registry=http://localhost:4873",
          "127.0.0.1:4873 registry.npmjs.org" },
        { "README", ".yarnrc.yml", "npmRegistryServer: \"https://a.org\"", "a.org" },
        { "README", "requirements.txt", "--extra-index-url=https://a.org:8443/x # http://b.org",
          "a.org:8443 pypi.org files.pythonhosted.org" },
        { "README", "requirements.txt", "-i https://pypi.org/simple",
          "pypi.org files.pythonhosted.org" },
        { "README", "pyproject.toml",
          "[project.urls]\nurl = 'https://b.org'\n[[tool.uv.index]]\nname = 'a'\nurl = "
          "'https://a.org'",
          "a.org pypi.org files.pythonhosted.org" },
        { "Cargo.toml", ".cargo/config.toml", "[source.m]\nregistry = \"sparse+https://a.org/\"",
          "a.org" },
        { "README", "Gemfile", "source 'https://a.org' do\nend",
          "a.org rubygems.org index.rubygems.org" },
        { "README", "composer.json",
          "{\"homepage\":\"https://"
          "b.org\",\"repositories\":[{\"type\":\"composer\",\"url\":\"https://a.org\"}]}",
          "a.org repo.packagist.org api.github.com codeload.github.com" },
        { "README", "pom.xml",
          "<url>https://b.org</url><repositories>\n<url>https://a.org/m</url></repositories>",
          "a.org repo.maven.apache.org" },
        { "README", "build.gradle", "  maven {\n url 'https://a.org'\n }",
          "a.org repo.maven.apache.org plugins.gradle.org plugins-artifacts.gradle.org" },
    };
    static const char *const variables[] = {
        "npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY", "PIP_INDEX_URL",
        "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX",    "UV_INDEX_URL",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(variables); i++)
        g_unsetenv(variables[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (strstr(rows[i][3], "pypi.org") && g_file_test("/etc/pip.conf", G_FILE_TEST_EXISTS))
            continue; /* It may name a mirror. */
        g_autoptr(Scratch) scratch = scratch_new();
        scratch_write(scratch, rows[i][0], "");
        scratch_write(scratch, rows[i][1], rows[i][2]);
        g_autoptr(GArray) hosts = registries_of_project(
            &(Project){ .root = scratch->project, .start = scratch->project });
        g_autofree char *text = host_list_join(hosts, " ");
        g_assert_cmpstr(text, ==, rows[i][3]);
    }
}

int main(int argc, char **argv)
{
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hosts/what-an-entry-covers", test_what_an_entry_covers);
    g_test_add_func("/hosts/wrong-entries", test_wrong_entries);
    g_test_add_func("/hosts/unclear-requests", test_unclear_requests);
    g_test_add_func("/hosts/head-that-is-passed-on", test_head_that_is_passed_on);
    g_test_add_func("/hosts/no-proxy", test_no_proxy);
    g_test_add_func("/hosts/registries", test_registries);
    return g_test_run();
}
