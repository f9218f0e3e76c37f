/* Images that are saved as layers: an OCI layout, or what `docker save` writes. Their content is
 * untrusted. */
#pragma once
#include "core/sandbox/image/transfer.h"

/* Whether `folder` holds such an image, and so is not itself a root. */
gboolean layers_are_in(const char *folder);
/* Lays them over each other in `root`. Of several images, it takes the first for this processor. */
gboolean layers_unpack(ImageTransfer *transfer, const char *folder, const char *root,
                       char ***environment, GError **error);
