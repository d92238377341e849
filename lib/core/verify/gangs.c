/* Where the bundles of a gang may go. That all of them are placed is checked with the counts. */
#include "verify/check.h"

#include <string.h>

static bool within_replica(const check_gang *gang) {
    return gang->within && strcmp(gang->within, "replica") == 0;
}

static bool within_label(const check_gang *gang) {
    return gang->within && !within_replica(gang);
}

/* Whether a load may join the nodes in `placed`. Those without the label fix no domain. */
static bool joins_placed(const sp_check *check, const check_gang *gang, const void *domain) {
    sp_list placed = sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED);
    bool fixed = false;
    for (size_t i = 0; i < placed.count; i++) {
        size_t index = sp_names_find(&check->node_ids, placed.at[i].text);
        if (index == SP_NONE)
            continue;
        const check_node *node = &check->nodes[index];
        check_offer offer = sp_check_node_offer(node);
        const char *label = within_label(gang) ? sp_check_label(&offer, gang->within) : NULL;
        if (label ? strcmp(label, domain) == 0 : node->replica == domain)
            return true;
        fixed |= label || within_replica(gang);
    }
    return !fixed;
}

static void check_within(sp_check *check, const check_load *load, check_gang *gang) {
    bool by_label = within_label(gang);
    const void *domain = by_label ? sp_check_label(load->offer, gang->within) : load->replica;
    if (!domain && by_label)
        sp_check_load_fault(check, load, "gang-within",
                            "gang %s is within %s, and the node has no such label.", gang->id,
                            gang->within);
    else if (!domain || (gang->domain &&
                         (by_label ? strcmp(domain, gang->domain) != 0 : domain != gang->domain)))
        sp_check_load_fault(check, load, "gang-within", "gang %s is on more than one %s.", gang->id,
                            gang->within);
    else if (!gang->domain && !joins_placed(check, gang, domain))
        sp_check_load_fault(check, load, "gang-within",
                            "gang %s is not in the %s of the nodes that hold the rest of it.",
                            gang->id, gang->within);
    if (!gang->domain)
        gang->domain = domain;
}

/* `again` if another bundle of the gang was already met in this load. */
static void check_strategy(sp_check *check, const check_load *load, const check_item *item,
                           bool again) {
    const check_gang *gang = item->work->gang;
    bool on_placed = gang->anchored_load == check->load;
    if (gang->strategy == SCALEPLAN_STRATEGY_STRICT_SPREAD) {
        if (again || item->copies > 1 || on_placed)
            sp_check_load_fault(check, load, "gang-spread",
                                "the node would hold more than one bundle of gang %s, which is "
                                "STRICT_SPREAD.",
                                gang->id);
    } else if (gang->strategy == SCALEPLAN_STRATEGY_STRICT_PACK && !again) {
        if (gang->load || load->count > 1 || (gang->anchored && !on_placed))
            sp_check_load_fault(check, load, "gang-pack",
                                "gang %s is STRICT_PACK, and would be on more than one node.",
                                gang->id);
    }
}

void sp_check_gangs(sp_check *check, const check_load *load) {
    for (const check_anchor *anchor = load->node ? load->node->anchors : NULL; anchor;
         anchor = anchor->next)
        anchor->gang->anchored_load = check->load;
    for (size_t i = 0; i < load->item_count; i++) {
        check_gang *gang = load->items[i].work->gang;
        if (!gang)
            continue;
        bool again = gang->load == check->load;
        check_strategy(check, load, &load->items[i], again);
        if (gang->within && !again)
            check_within(check, load, gang);
        gang->load = check->load;
    }
}
