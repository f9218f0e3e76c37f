/* Where a session's commands run: on this machine, in an image, or on another machine. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"

typedef enum {
    PLACE_HERE,
    PLACE_IMAGE,
    PLACE_REMOTE,
} PlaceKind;

typedef struct {
    PlaceKind kind;
    char *name;         /* "debian:12", "dir:/srv/root", "ssh://host/x"; NULL for PLACE_HERE. */
    gboolean by_option; /* The user typed it for this session, which is their consent to it. */
} Place;

/* The place that [sandbox] image or remote asks for. An option outranks a setting, and a project's
 * setting the user's; both from one source is BELAY_ERROR_USAGE. A path is made absolute. */
Place *place_from_settings(const Project *project, const Settings *settings, GError **error);
void place_free(Place *place);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Place, place_free)

gboolean place_equal(const Place *place, const Place *other);
/* To follow "runs its commands": "on this machine", "in the image debian:12", "on ssh://host". */
char *place_in_words(const Place *place);

/* As the journal has it. NULL stands for PLACE_HERE both ways. */
cJSON *place_to_json(const Place *place);
Place *place_from_json(const cJSON *json);
