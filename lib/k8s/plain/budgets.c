/* PodDisruptionBudgets: a Pod that cannot be evicted now is not movable. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/cluster.h"
#include "text/number.h"

bool plain_read_budget(plain_cluster *cluster, const plain_object *object, txt_fault *fault) {
    size_t number = plain_table_add(&cluster->budgets,
                                    plain_key(cluster, object->kind, object->space, object->name));
    if (number == TXT_NONE || !plain_expect_map(object->spec, "selector", fault))
        return false;
    plain_budget *budget = plain_at(&cluster->budgets, number);
    budget->space = object->space;
    budget->allowed = NAN;
    txt_number(txt_get(object->status, "disruptionsAllowed"), &budget->allowed);
    return plain_keep_tree(&budget->spec, object->spec);
}

/* A number of Pods or a percentage, which is rounded up. NaN if it is neither. */
static double pods_in(const cJSON *value, double expected) {
    double number = NAN;
    const char *text = txt_text(value);
    size_t size = text ? strlen(text) : 0;
    if (txt_number(value, &number) || size == 0 || size > 16 || text[size - 1] != '%')
        return number;
    char digits[16];
    snprintf(digits, sizeof digits, "%.*s", (int)size - 1, text);
    txt_parse_number(digits, &number);
    return ceil(number * expected / 100);
}

/* For a manifest, which has no status. */
static double count_allowed(const plain_cluster *cluster, const cJSON *spec,
                            const plain_list *chosen) {
    double expected = 0, healthy = 0;
    for (size_t i = 0; i < chosen->count; i++) {
        const plain_pod *pod = plain_at(&cluster->pods, chosen->at[i]);
        expected += pod->leaving || pod->role == PLAIN_DAEMON_SET ? 0 : pod->count;
        healthy += pod->ready;
    }
    const cJSON *most = txt_get(spec, "maxUnavailable");
    return healthy - (most ? expected - pods_in(most, expected)
                           : pods_in(txt_get(spec, "minAvailable"), expected));
}

void plain_apply_budgets(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->budgets); i++) {
        plain_budget *budget = plain_at(&cluster->budgets, i);
        const plain_list *chosen =
            plain_labels_select(&cluster->labels, budget->space, txt_get(budget->spec, "selector"));
        if (isnan(budget->allowed))
            budget->allowed = count_allowed(cluster, budget->spec, chosen);
        for (size_t j = 0; j < chosen->count; j++) {
            plain_pod *pod = plain_at(&cluster->pods, chosen->at[j]);
            /* The API server refuses to evict a Pod that has two budgets. */
            if (!(budget->allowed >= 1) || pod->budgeted) {
                pod->movable = false;
                pod->budget = i;
            }
            pod->budgeted = true;
            pod->paced_by = i;
        }
    }
}

static void count_moved(const plain_cluster *cluster, const scaleplan_record *plan, size_t *moved) {
    const plain_pod *pods = cluster->pods.entries;
    K8S_EACH(drain, plan, SCALEPLAN_FIELD_DRAIN) {
        const plain_node *node =
            plain_table_find(&cluster->nodes, scaleplan_record_text(drain, SCALEPLAN_FIELD_NODE));
        for (size_t i = node ? node->first_pod : TXT_NONE; i != TXT_NONE; i = pods[i].next_on_node)
            if (pods[i].role == PLAIN_BOUND && pods[i].budgeted && !pods[i].leaving)
                moved[pods[i].paced_by]++;
    }
}

bool plain_check_budgets(const plain_cluster *cluster, scaleplan_record *plan) {
    size_t count = plain_count(&cluster->budgets), *moved = calloc(count + 1, sizeof *moved);
    if (!moved)
        return false;
    count_moved(cluster, plan, moved);
    k8s_findings findings = {0};
    k8s_finding *finding = NULL;
    for (size_t i = 0; i < count; i++) {
        const plain_budget *budget = plain_at(&cluster->budgets, i);
        if (!moved[i] || !((double)moved[i] > budget->allowed))
            continue;
        if (!finding) {
            finding = k8s_note(&findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN, 0, NULL);
            txt_put(&finding->message, "The Eviction API is taken to pace these drains.");
            txt_put(&finding->hint, "Drain with `kubectl drain`, which waits for each budget, and "
                                    "delete a Node only once it is empty.");
        }
        txt_printf(&finding->message,
                   " They move %zu Pods of the PodDisruptionBudget %s, which allows %s at a time.",
                   moved[i], plain_id(&cluster->budgets, i),
                   txt_format_number(budget->allowed).text);
    }
    bool ok = k8s_findings_write(&findings, cluster->loader, NULL, plan);
    k8s_findings_free(&findings);
    free(moved);
    return ok;
}
