/* The planner speaks of demands, bundles and selectors. These say the same of Pods. */
#include <ctype.h>
#include <string.h>

#include "k8s/plain/cluster.h"

/* The first that matches at the start of a word is taken. */
static const char *const phrases[][2] = {
    {"split the work into a gang of smaller bundles", "lower the Pod's requests"},
    {"use more and smaller bundles", "lower the Pods' requests"},
    {"use a count of smaller amounts", "lower the Pod's requests"},
    {"use PACK, which may take several nodes", "let its Pods run on several Nodes"},
    {"use PACK", "let its Pods run on several Nodes"},
    {"drop within", "drop its required topology"},
    {"Start the whole gang again without placed", "Restart all of its Pods"},
    {"start the whole gang again without placed", "restart all of its Pods"},
    {"a gang is placed whole or not at all", "its Pods start together or not at all"},
    {"Loosen the selector", "Loosen its nodeSelector or node affinity"},
    {"loosen the selector", "loosen its nodeSelector or node affinity"},
    {"ask for it with a selector", "ask for it with a nodeSelector"},
    {"ask for it with accelerator_type", "ask for it with a nodeSelector"},
    {"stop asking for it", "take it out of the Pod's resources"},
    {"bundles", "Pods"},
    {"bundle", "Pod"},
    {"Bundle", "Pod"},
};

/* Names hold hyphens, slashes and dots, and must be left as they are. */
static bool ends_word(const char *text) {
    return !*text || strchr(" ,;:", *text) || (*text == '.' && !isalnum((unsigned char)text[1]));
}

static size_t find_phrase(const char *text) {
    size_t i = 0;
    while (i < K8S_COUNT(phrases) &&
           !(txt_starts_with(text, phrases[i][0]) && ends_word(text + strlen(phrases[i][0]))))
        i++;
    return i;
}

static void translate(txt_buffer *out, scaleplan_record *unmet, scaleplan_field field) {
    const char *text = scaleplan_record_text(unmet, field);
    if (!text)
        return;
    txt_truncate(out, 0);
    while (*text) {
        size_t found = find_phrase(text), size = strcspn(text, " ");
        if (found < K8S_COUNT(phrases)) {
            txt_put(out, phrases[found][1]);
            text += strlen(phrases[found][0]);
        } else {
            size += text[size] == ' ';
            txt_append(out, text, size);
            text += size;
        }
    }
    scaleplan_record_set_text(unmet, field, txt_string(out));
}

bool plain_reword(const plain_cluster *cluster, scaleplan_record *plan) {
    txt_names ours = {0};
    txt_buffer text = {0};
    bool ok = true;
    /* An id begins with a namespace and a slash. Those of problem files keep the planner's words.
     */
    for (size_t i = 0; ok && scaleplan_record_count(plan, SCALEPLAN_FIELD_UNMET) &&
                       i < plain_count(&cluster->shapes);
         i++)
        ok = k8s_remember(&ours, ((plain_shape *)plain_at(&cluster->shapes, i))->space);
    K8S_EACH(unmet, plan, SCALEPLAN_FIELD_UNMET) {
        const char *id = scaleplan_record_text(unmet, SCALEPLAN_FIELD_ID);
        txt_truncate(&text, 0);
        txt_append(&text, id, strcspn(id, "/"));
        if (!strchr(id, '/') || !k8s_among(&ours, txt_string(&text)))
            continue;
        translate(&text, unmet, SCALEPLAN_FIELD_MESSAGE);
        translate(&text, unmet, SCALEPLAN_FIELD_HINT);
    }
    ok = ok && !text.failed && !scaleplan_record_status(plan, NULL);
    txt_names_free(&ours);
    txt_buffer_free(&text);
    return ok;
}
