/* The body of a reply, read into a PartialReply: an event stream, or one JSON value. */
#pragma once
#include "core/model/wire.h"

typedef struct ReplyReader ReplyReader;

ReplyReader *reply_reader_new(const WireFormat *format, PartialReply *partial); /* Borrows both. */
void reply_reader_free(ReplyReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplyReader, reply_reader_free)

/* FALSE once the reply has ended or failed; later bytes are ignored. */
gboolean reply_reader_feed(ReplyReader *reader, const char *bytes, gsize length);
void reply_reader_end(ReplyReader *reader);

guint reply_reader_event_count(const ReplyReader *reader); /* Keep-alives do not count. */
gboolean reply_reader_is_web_page(const ReplyReader *reader);
