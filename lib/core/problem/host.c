#include "problem/host.h"

#include <string.h>

const char *sp_accelerator_in(const char *resource) {
    size_t length = sizeof SP_ACCELERATOR_PREFIX - 1;
    return resource[0] == 'a' && strncmp(resource, SP_ACCELERATOR_PREFIX, length) == 0 &&
                   resource[length]
               ? resource + length
               : NULL;
}

static const char *own_label(const scaleplan_record *record, const char *key) {
    const sp_entry *label = sp_list_find(sp_record_list(record, SCALEPLAN_FIELD_LABELS), key);
    return label ? label->text : NULL;
}

/* Of several accelerator resources, the first by name gives the label. */
static const char *accelerator_of(const scaleplan_record *record) {
    const sp_value *field = sp_record_value(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    const char *accelerator = field ? field->text : own_label(record, SP_ACCELERATOR_LABEL);
    if (accelerator)
        return accelerator;
    sp_list resources = sp_record_list(record, SCALEPLAN_FIELD_RESOURCES);
    for (size_t i = 0; i < resources.count; i++) {
        const char *named = resources.at[i].amount ? sp_accelerator_in(resources.at[i].key) : NULL;
        if (named && (!accelerator || strcmp(named, accelerator) < 0))
            accelerator = named;
    }
    return accelerator;
}

sp_host sp_host_of(const scaleplan_record *type, const scaleplan_record *node, bool first_host) {
    bool own_resources = sp_record_value(node, SCALEPLAN_FIELD_RESOURCES) != NULL;
    bool own_taints = sp_record_value(node, SCALEPLAN_FIELD_TAINTS) != NULL;
    const char *accelerator = accelerator_of(node);
    return (sp_host){
        .type = type,
        .node = node,
        .accelerator = accelerator ? accelerator : accelerator_of(type),
        .resources = sp_record_list(own_resources ? node : type, SCALEPLAN_FIELD_RESOURCES),
        .replica_resources = sp_record_list(first_host && !own_resources ? type : NULL,
                                            SCALEPLAN_FIELD_REPLICA_RESOURCES),
        .taints = sp_record_list(own_taints ? node : type, SCALEPLAN_FIELD_TAINTS),
    };
}

static int64_t listed_amount(sp_list map, const char *resource) {
    const sp_entry *entry = map.count ? sp_list_find(map, resource) : NULL;
    return entry ? (int64_t)entry->amount : 0;
}

int64_t sp_host_amount(const sp_host *host, const char *resource) {
    int64_t amount =
        listed_amount(host->resources, resource) + listed_amount(host->replica_resources, resource);
    const char *accelerator = amount || !host->accelerator ? NULL : sp_accelerator_in(resource);
    return accelerator && strcmp(accelerator, host->accelerator) == 0 ? SP_UNIT : amount;
}

const char *sp_host_label(const sp_host *host, const char *key) {
    if (strcmp(key, SP_ACCELERATOR_LABEL) == 0)
        return host->accelerator;
    const char *value = own_label(host->node, key);
    return value ? value : own_label(host->type, key);
}

static bool is_among(const char *text, sp_list texts) {
    for (size_t i = 0; text && i < texts.count; i++)
        if (strcmp(text, texts.at[i].text) == 0)
            return true;
    return false;
}

bool sp_host_has_accelerator(const sp_host *host, const scaleplan_record *demand) {
    sp_list wanted = sp_record_list(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    if (!wanted.count || is_among(host->accelerator, wanted))
        return true;
    for (size_t i = 0; host->accelerator && i < host->resources.count; i++)
        if (host->resources.at[i].amount &&
            is_among(sp_accelerator_in(host->resources.at[i].key), wanted))
            return true;
    return false;
}

static bool read_whole_number(const char *text, double *number) {
    bool negative = *text == '-';
    text += negative || *text == '+';
    *number = 0;
    const char *start = text;
    for (; *text >= '0' && *text <= '9'; text++)
        *number = *number * 10 + (negative ? '0' - *text : *text - '0');
    return text > start && !*text;
}

bool sp_host_meets(const sp_host *host, const scaleplan_record *condition) {
    const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
    const char *value = key ? sp_host_label(host, key) : NULL;
    int64_t test = sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR);
    if (test == SCALEPLAN_OPERATOR_IN || test == SCALEPLAN_OPERATOR_NOT)
        return is_among(value, sp_record_list(condition, SCALEPLAN_FIELD_VALUES)) ==
               (test == SCALEPLAN_OPERATOR_IN);
    if (test == SCALEPLAN_OPERATOR_EXISTS || test == SCALEPLAN_OPERATOR_ABSENT)
        return (value != NULL) == (test == SCALEPLAN_OPERATOR_EXISTS);
    double number = 0;
    double limit = scaleplan_record_number(condition, SCALEPLAN_FIELD_NUMBER);
    return value && read_whole_number(value, &number) &&
           (test == SCALEPLAN_OPERATOR_GT ? number > limit : number < limit);
}

bool sp_host_is_selected(const sp_host *host, const scaleplan_record *demand) {
    sp_list terms = sp_record_list(demand, SCALEPLAN_FIELD_SELECTOR);
    for (size_t t = 0; t < terms.count; t++) {
        sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
        size_t met = 0;
        while (met < conditions.count && sp_host_meets(host, conditions.at[met].record))
            met++;
        if (met == conditions.count)
            return true;
    }
    return !terms.count;
}

static bool covers(const scaleplan_record *toleration, const scaleplan_record *taint,
                   scaleplan_field field) {
    const sp_value *accepted = sp_record_value(toleration, field);
    const sp_value *actual = sp_record_value(taint, field);
    return !accepted || strcmp(accepted->text, actual ? actual->text : "") == 0;
}

static bool tolerates(sp_list tolerations, const scaleplan_record *taint) {
    for (size_t i = 0; i < tolerations.count; i++) {
        const scaleplan_record *toleration = tolerations.at[i].record;
        if (!sp_record_value(toleration, SCALEPLAN_FIELD_KEY) ||
            (covers(toleration, taint, SCALEPLAN_FIELD_KEY) &&
             covers(toleration, taint, SCALEPLAN_FIELD_VALUE)))
            return true;
    }
    return false;
}

const scaleplan_record *sp_host_repels(const sp_host *host, const scaleplan_record *demand) {
    for (size_t i = 0; i < host->taints.count; i++)
        if (!tolerates(sp_record_list(demand, SCALEPLAN_FIELD_TOLERATIONS),
                       host->taints.at[i].record))
            return host->taints.at[i].record;
    return NULL;
}

bool sp_host_admits(const sp_host *host, const scaleplan_record *demand) {
    return sp_host_has_accelerator(host, demand) && sp_host_is_selected(host, demand) &&
           !sp_host_repels(host, demand);
}

scaleplan_fit scaleplan_demand_fit(const scaleplan_record *demand, const scaleplan_record *type,
                                   const scaleplan_record *node) {
    scaleplan_kind kind = scaleplan_record_kind(demand);
    if ((kind != SCALEPLAN_KIND_DEMAND && kind != SCALEPLAN_KIND_WORKLOAD) || (!type && !node) ||
        (type && type->kind != SCALEPLAN_KIND_NODE_TYPE) ||
        (node && node->kind != SCALEPLAN_KIND_NODE))
        return SCALEPLAN_FIT_NO_MATCH;
    sp_host host = sp_host_of(type, node, true);
    if (!sp_host_admits(&host, demand))
        return SCALEPLAN_FIT_NO_MATCH;
    scaleplan_fit fit = SCALEPLAN_FIT_YES;
    sp_list needs = sp_record_list(demand, SCALEPLAN_FIELD_RESOURCES);
    for (size_t i = 0; i < needs.count; i++) {
        int64_t offered = sp_host_amount(&host, needs.at[i].key);
        if (needs.at[i].amount && !offered)
            return SCALEPLAN_FIT_NO_MATCH;
        if (needs.at[i].amount > offered)
            fit = SCALEPLAN_FIT_TOO_LARGE;
    }
    return fit;
}
