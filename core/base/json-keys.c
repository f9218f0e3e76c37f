#include "core/base/json-keys.h"

void json_respell_keys(cJSON *object, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);

    for (char **name = list; cJSON_IsObject(object) && *name; name++) {
        cJSON *item = json_get(object, *name) ? NULL : cJSON_GetObjectItem(object, *name);

        if (item)
            memcpy(item->string, *name, strlen(*name));
    }
}
