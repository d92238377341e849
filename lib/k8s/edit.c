#include "k8s/edit.h"

#include "text/number.h"

static cJSON *put(cJSON *parent, const char *key, cJSON *item) {
    if (key)
        cJSON_DeleteItemFromObjectCaseSensitive(parent, key);
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    return NULL;
}

cJSON *k8s_open_map(cJSON *parent, const char *key) {
    cJSON *found = cJSON_GetObjectItemCaseSensitive(parent, key);
    return cJSON_IsObject(found) ? found : put(parent, key, cJSON_CreateObject());
}

cJSON *k8s_open_list(cJSON *parent, const char *key) {
    cJSON *found = cJSON_GetObjectItemCaseSensitive(parent, key);
    return cJSON_IsArray(found) ? found : put(parent, key, cJSON_CreateArray());
}

cJSON *k8s_put_text(cJSON *parent, const char *key, const char *text) {
    return put(parent, key, cJSON_CreateString(text));
}

cJSON *k8s_put_number(cJSON *parent, const char *key, double number) {
    return k8s_put_text(parent, key, txt_format_number(number).text);
}

cJSON *k8s_put_copy(cJSON *parent, const char *key, const cJSON *tree) {
    return put(parent, key, cJSON_Duplicate(tree, true));
}
