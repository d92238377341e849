/* What a node offers, and which work it admits. */
#include "verify/check.h"

#include <string.h>

static const char accelerator_label[] = "ray.io/accelerator-type";
static const char accelerator_prefix[] = "accelerator_type:";

static const char *accelerator_in(const char *resource) {
    size_t length = sizeof accelerator_prefix - 1;
    if (resource[0] != 'a' || strncmp(resource, accelerator_prefix, length) != 0)
        return NULL;
    return resource[length] ? resource + length : NULL;
}

static const char *own_label(record_ref record, const char *key) {
    sp_list labels = sp_record_list(record, SCALEPLAN_FIELD_LABELS);
    const sp_entry *entry = labels.count ? sp_list_find(labels, key) : NULL;
    return entry ? entry->text : NULL;
}

static const char *own_accelerator(record_ref record) {
    const char *name = check_text(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    if (!name)
        name = own_label(record, accelerator_label);
    sp_list resources = sp_record_list(name ? NULL : record, SCALEPLAN_FIELD_RESOURCES);
    /* Of several resources that name one, the first by name gives the label. */
    for (size_t i = 0; i < resources.count; i++) {
        const char *named = accelerator_in(resources.at[i].key);
        if (named && resources.at[i].amount > 0 && (!name || strcmp(named, name) < 0))
            name = named;
    }
    return name;
}

static sp_list overridden(record_ref type, record_ref node, scaleplan_field field) {
    return sp_record_list(sp_record_value(node, field) ? node : type, field);
}

check_offer sp_check_offer(record_ref type, record_ref node) {
    const char *accelerator = node ? own_accelerator(node) : NULL;
    return (check_offer){
        .type = type,
        .node = node,
        .accelerator = accelerator ? accelerator : own_accelerator(type),
        .resources = overridden(type, node, SCALEPLAN_FIELD_RESOURCES),
        .replica_resources = sp_record_list(type, SCALEPLAN_FIELD_REPLICA_RESOURCES),
        .taints = overridden(type, node, SCALEPLAN_FIELD_TAINTS),
    };
}

check_offer sp_check_node_offer(const check_node *node) {
    const check_type *type = node->replica->type;
    return sp_check_offer(type ? type->record : NULL, node->record);
}

sp_wide sp_check_offered(const check_offer *offer, const char *resource, bool first_host) {
    const sp_entry *entry = sp_list_find(offer->resources, resource);
    sp_wide amount = entry ? entry->amount : 0;
    if (first_host && (entry = sp_list_find(offer->replica_resources, resource)))
        amount += entry->amount;
    const char *implied = amount == 0 && offer->accelerator ? accelerator_in(resource) : NULL;
    return implied && strcmp(implied, offer->accelerator) == 0 ? SP_UNIT : amount;
}

const char *sp_check_label(const check_offer *offer, const char *key) {
    if (strcmp(key, accelerator_label) == 0)
        return offer->accelerator;
    const char *value = own_label(offer->node, key);
    return value ? value : own_label(offer->type, key);
}

static bool is_among(const char *text, sp_list texts) {
    for (size_t i = 0; text && i < texts.count; i++)
        if (strcmp(text, texts.at[i].text) == 0)
            return true;
    return false;
}

static bool has_accelerator(const check_offer *offer, sp_list accelerators) {
    if (is_among(offer->accelerator, accelerators))
        return true;
    for (size_t i = 0; i < offer->resources.count; i++)
        if (offer->resources.at[i].amount > 0 &&
            is_among(accelerator_in(offer->resources.at[i].key), accelerators))
            return true;
    return false;
}

static bool read_whole_number(const char *text, double *number) {
    if (!text)
        return false;
    const char *digits = text + (*text == '-' || *text == '+');
    size_t length = strspn(digits, "0123456789");
    if (length == 0 || digits[length] != '\0')
        return false;
    sp_wide value = 0;
    for (size_t i = 0; i < length; i++)
        value = check_sum(check_product(value, 10), digits[i] - '0');
    *number = *text == '-' ? -(double)value : (double)value;
    return true;
}

static bool meets(const check_offer *offer, record_ref condition) {
    const char *label = sp_check_label(offer, check_text(condition, SCALEPLAN_FIELD_KEY));
    sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
    double number;
    switch ((scaleplan_operator)check_integer(condition, SCALEPLAN_FIELD_OPERATOR, 0)) {
    case SCALEPLAN_OPERATOR_IN:
        return is_among(label, values);
    case SCALEPLAN_OPERATOR_NOT:
        return !is_among(label, values);
    case SCALEPLAN_OPERATOR_EXISTS:
        return label != NULL;
    case SCALEPLAN_OPERATOR_ABSENT:
        return label == NULL;
    case SCALEPLAN_OPERATOR_GT:
        return read_whole_number(label, &number) &&
               number > scaleplan_record_number(condition, SCALEPLAN_FIELD_NUMBER);
    default:
        return read_whole_number(label, &number) &&
               number < scaleplan_record_number(condition, SCALEPLAN_FIELD_NUMBER);
    }
}

bool sp_check_selected(const check_offer *offer, sp_list terms) {
    for (size_t i = 0; i < terms.count; i++) {
        sp_list conditions = sp_record_list(terms.at[i].record, SCALEPLAN_FIELD_CONDITIONS);
        size_t met = 0;
        while (met < conditions.count && meets(offer, conditions.at[met].record))
            met++;
        if (met == conditions.count)
            return true;
    }
    return terms.count == 0;
}

bool sp_check_work_selected(record_ref work, sp_list terms) {
    check_offer labelled = {.node = work, .accelerator = own_label(work, accelerator_label)};
    return sp_check_selected(&labelled, terms);
}

static bool covers(record_ref toleration, record_ref taint, scaleplan_field field) {
    const char *accepted = check_text(toleration, field), *actual = check_text(taint, field);
    return !accepted || strcmp(accepted, actual ? actual : "") == 0;
}

static bool is_tolerated(record_ref taint, sp_list tolerations) {
    for (size_t i = 0; i < tolerations.count; i++) {
        record_ref toleration = tolerations.at[i].record;
        if (!check_text(toleration, SCALEPLAN_FIELD_KEY) ||
            (covers(toleration, taint, SCALEPLAN_FIELD_KEY) &&
             covers(toleration, taint, SCALEPLAN_FIELD_VALUE)))
            return true;
    }
    return false;
}

bool sp_check_tolerates(const check_offer *offer, record_ref work) {
    sp_list tolerations = sp_record_list(work, SCALEPLAN_FIELD_TOLERATIONS);
    for (size_t i = 0; i < offer->taints.count; i++)
        if (!is_tolerated(offer->taints.at[i].record, tolerations))
            return false;
    return true;
}

void sp_check_match(sp_check *check, const check_load *load, const check_work *work) {
    const check_offer *offer = load->offer;
    sp_list accelerators = sp_record_list(work->record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    if (accelerators.count && !has_accelerator(offer, accelerators))
        sp_check_load_fault(check, load, "accelerator",
                            "%s asks for the accelerator %s%s, and the node has %s.", work->id,
                            accelerators.at[0].text,
                            accelerators.count > 1 ? " or another in its list" : "",
                            offer->accelerator ? offer->accelerator : "none");
    if (!sp_check_selected(offer, sp_record_list(work->record, SCALEPLAN_FIELD_SELECTOR)))
        sp_check_load_fault(check, load, "selector",
                            "the node's labels do not match the selector of %s.", work->id);
    sp_list tolerations = sp_record_list(work->record, SCALEPLAN_FIELD_TOLERATIONS);
    for (size_t i = 0; i < offer->taints.count; i++)
        if (!is_tolerated(offer->taints.at[i].record, tolerations))
            sp_check_load_fault(check, load, "taint", "%s does not tolerate the taint %s.",
                                work->id,
                                check_text(offer->taints.at[i].record, SCALEPLAN_FIELD_KEY));
}
