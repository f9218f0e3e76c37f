#include "tui/screen/parts/dialog.h"

void dialog_clear(Dialog *dialog)
{
    cJSON_Delete(dialog->choices);
    cJSON_Delete(dialog->chosen);
    cJSON_Delete(dialog->export);
    cJSON_Delete(dialog->installs);
    cJSON_Delete(dialog->commit_accept);
    g_free(dialog->plan_draft);
    g_free(dialog->commit_message);
    g_free(dialog->commit_failure);
}

void dialog_offer_take(Dialog *dialog, cJSON *choices)
{
    cJSON_Delete(dialog->choices);
    dialog->choices = choices;
}

const cJSON *dialog_choose(Dialog *dialog, guint index)
{
    cJSON_Delete(dialog->chosen);
    dialog->chosen = cJSON_Duplicate(cJSON_GetArrayItem(dialog->choices, (int)index), TRUE);
    return dialog->chosen;
}
