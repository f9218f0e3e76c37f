/* Any bytes are a request or get an HTTP status; and the next proxy reads a request that is passed
 * on as this one did. */
#include <stdint.h>

#include "core/net/proxy-request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void assert_same_host(const NetHost *one, const NetHost *other)
{
    g_assert_cmpstr(one->name, ==, other->name);
    g_assert_cmpint(one->port, ==, other->port);
    g_assert_cmpint(one->is_address, ==, other->is_address);
}

static void pass_on(const ProxyRequest *request)
{
    g_autofree char *head = proxy_request_head(request, "");
    g_autoptr(ProxyRequest) again = proxy_request_parse(head, strlen(head), NULL);

    g_assert_cmpuint(proxy_head_length(head, strlen(head)), ==, strlen(head));
    g_assert_nonnull(again);
    assert_same_host(&again->host, &request->host);
    g_assert_cmpint(again->body_bytes, ==, request->body_bytes);
    g_assert_cmpstr(again->path, ==, request->path);
    g_assert_cmpstr(again->fields->str, ==, request->fields->str);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    gsize length = proxy_head_length(bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(ProxyRequest) request = proxy_request_parse(bytes, length, &error);
    int status;
    g_autofree char *reply = proxy_reply_head(bytes, length, &status);
    NetHost listed;

    g_assert_true(!reply || proxy_head_length(reply, strlen(reply)) == strlen(reply));
    g_assert_cmpint(proxy_chunk_size(bytes, size), >=, -1);
    g_assert_true(request ? !error : error && error->code / 100 == 4);
    if (!request)
        return 0;
    /* The name goes into messages and a reply's first line, and may be listed as it is shown. */
    g_autofree char *text = host_text(&request->host);
    g_assert_cmpuint(strspn(text, G_CSET_a_2_z G_CSET_DIGITS "._-:[]"), ==, strlen(text));
    g_assert_true(host_parse(text, &listed, NULL));
    assert_same_host(&listed, &request->host);
    if (!request->is_tunnel)
        pass_on(request);
    return 0;
}
