/* Pure functions only: nothing here opens a socket. */
#include <arpa/inet.h>

#include "core/net/address.h"
#include "tools/web/html.h"

static gboolean socket_address_is_private(const char *text)
{
    struct sockaddr_in v4 = { .sin_family = AF_INET };
    struct sockaddr_in6 v6 = { .sin6_family = AF_INET6 };

    if (inet_pton(AF_INET, text, &v4.sin_addr) == 1)
        return address_is_private((struct sockaddr *)&v4);
    g_assert_cmpint(inet_pton(AF_INET6, text, &v6.sin6_addr), ==, 1);
    return address_is_private((struct sockaddr *)&v6);
}

static void assert_all(gboolean (*judge)(const char *), const char *words, gboolean verdict)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);

    for (char **word = list; *word; word++)
        if (judge(*word) != verdict)
            g_error("%s is judged %s", *word, verdict ? "public" : "private");
}

static void test_private_addresses(void)
{
    assert_all(socket_address_is_private,
               "0.0.0.0 10.9.8.7 100.64.0.1 127.1.2.3 169.254.1.1 172.16.0.1 172.31.255.255 "
               "192.168.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 "
               "::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:1::1",
               TRUE);
    assert_all(socket_address_is_private,
               "9.255.255.255 11.0.0.1 100.128.0.1 172.15.255.255 172.32.0.1 223.1.1.1 2a00::1 "
               "::ffff:11.0.0.1 64:ff9b::b00:1",
               FALSE);
    assert_all(address_name_is_private, "localhost App.LocalHost. [::1] 127.1 2130706433 0x7f.1",
               TRUE);
    assert_all(address_name_is_private, "example.org localhost.example.org [2a00::1]", FALSE);
}

static void test_naming(void)
{
    g_assert_true(address_is_named("See http://LocalHost:3000/docs.", "localhost:3000"));
    g_assert_true(address_is_named("It is on 10.0.0.1.", "10.0.0.1"));
    g_assert_true(address_is_named("at [::1]:80, please", "[::1]:80"));
    g_assert_false(address_is_named("See localhost:3000", "localhost"));
    g_assert_false(address_is_named("See localhost:3000", "localhost:300"));
    g_assert_false(address_is_named("See localhost", "localhost:3000"));
    g_assert_false(address_is_named("See 110.0.0.1 and 10.0.0.12", "10.0.0.1"));
    g_assert_false(address_is_named("See wiki.example.org", "wiki"));
}

static void assert_text(const char *html, const char *charset, const char *expected)
{
    g_autofree char *text = html_to_text(html, strlen(html), "https://example.org/a/b", charset);

    g_assert_cmpstr(text, ==, expected);
}

static void test_page_becomes_markdown(void)
{
    assert_text("<!doctype html><title>T</title><style>p{}</style><nav>menu</nav><h2>Use\n it</h2>"
                "<p>Call <code>f()</code> &amp; see <a href='../c'>more</a>.<script>x</script>"
                "<p hidden>no<ul><li><p>one</p><li>two</ul><pre><code>a\n  b</code></pre>"
                "<table><tr><th>k<td>v</table><!-- c --><a href='#top'>top</a>",
                NULL,
                "# T\n\n## Use it\n\nCall `f()` & see [more](https://example.org/c).\n\n- one\n\n"
                "- two\n\n```\na\n  b\n```\n\nk | v |\n\ntop");
    assert_text("<ol><li>2<sup>8</sup><li>b</ol><table><tr><td><p>k</p><td><p>v</p></table>", NULL,
                "1. 2^8\n2. b\n\nk | v |");
    assert_text("", NULL, "");
}

static void test_page_encodings(void)
{
    assert_text("<p>grün", NULL, "grün");
    assert_text("\xef\xbb\xbf<p>grün", "utf-8", "grün");
    assert_text("<p>gr\xfcn", "iso-8859-1", "grün");
    assert_text("<meta charset=windows-1251><p>\xe4\xe0", NULL, "да");
}

static void test_deep_page_is_whole(void)
{
    g_autoptr(GString) html = g_string_new(NULL);

    for (int i = 0; i < 2000; i++)
        g_string_append(html, "<span>");
    assert_text(g_string_append(html, "bottom")->str, NULL, "bottom");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address/private", test_private_addresses);
    g_test_add_func("/address/naming", test_naming);
    g_test_add_func("/html/markdown", test_page_becomes_markdown);
    g_test_add_func("/html/encodings", test_page_encodings);
    g_test_add_func("/html/deep", test_deep_page_is_whole);
    return g_test_run();
}
