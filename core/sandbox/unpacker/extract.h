/* What belay-unpack does. A program that calls this loads libarchive; belay calls unpack.h. */
#pragma once
#include "core/sandbox/unpack.h"

/* As unpack_archive(), but `on_progress` is called for every piece, and `cancel` is not used. */
gboolean extract_archive(int archive_fd, const UnpackSpec *spec, GError **error);
