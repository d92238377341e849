#include "k8s/ray/prices.h"

#include "io/decode.h"
#include "k8s/findings.h"
#include "k8s/records.h"

typedef struct price_state {
    scaleplan_problem *prices; /* a type for each entry */
    k8s_findings findings;
} price_state;

static void release(void *opaque) {
    price_state *state = opaque;
    scaleplan_problem_free(state->prices);
    k8s_findings_free(&state->findings);
}

/* One price is enough, so that a slip in another is told as such. */
static bool claims(const cJSON *document) {
    bool priced = false;
    TXT_EACH(entry, txt_is_map(document) ? document : NULL) {
        if (txt_is_map(entry) || txt_is_list(entry) ||
            io_field_named(SCALEPLAN_KIND_PROBLEM, entry->string) ||
            txt_get(document, "kind") == entry || txt_get(document, "apiVersion") == entry)
            return false;
        priced = priced || txt_number(entry, &(double){0});
    }
    return priced;
}

static bool read_prices(void *opaque, scaleplan_loader *loader, const io_input *input,
                        const cJSON *document) {
    price_state *state = opaque;
    state->prices = state->prices ? state->prices : scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(state->prices);
    TXT_EACH(entry, root ? document : NULL) {
        uint64_t tag = io_tag(input, txt_line(entry));
        double price = -1;
        if (!txt_number(entry, &price) || price < 0)
            return io_fail(loader, tag, "the price of %.80s must be a number, such as 1.006.",
                           entry->string);
        scaleplan_record *type = k8s_add(root, SCALEPLAN_FIELD_NODE_TYPES, tag);
        scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, entry->string);
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_PRICE, price);
    }
    scaleplan_error *error = NULL;
    return root && (!scaleplan_record_status(root, &error) ||
                    io_fail_error(loader, io_tag(input, 0), error));
}

/* One file may serve several clusters, so a name that is not used is only warned of. */
static bool adjust(void *opaque, scaleplan_loader *loader, scaleplan_problem *problem) {
    price_state *state = opaque;
    scaleplan_record *root = scaleplan_problem_root(problem);
    const scaleplan_record *prices = scaleplan_problem_root(state->prices);
    txt_names types = {0};
    bool ok = k8s_index(&types, root, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME);
    bool used = false;
    K8S_EACH(entry, ok ? prices : NULL, SCALEPLAN_FIELD_NODE_TYPES) {
        const char *name = scaleplan_record_text(entry, SCALEPLAN_FIELD_NAME);
        scaleplan_record *type =
            scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, txt_names_find(&types, name));
        used = used || type;
        if (type) {
            scaleplan_record_set_number(type, SCALEPLAN_FIELD_PRICE,
                                        scaleplan_record_number(entry, SCALEPLAN_FIELD_PRICE));
            continue;
        }
        k8s_finding *finding = k8s_note(&state->findings, K8S_FIELD_MISSPELT, K8S_ON_EVERY_PLAN,
                                        scaleplan_record_tag(entry), NULL);
        txt_printf(&finding->message, "No type is called %s, so its price is not used.", name);
        txt_put(&finding->hint, "`scaleplan convert` lists the types.");
    }
    txt_names_free(&types);
    const scaleplan_record *first = scaleplan_record_at(prices, SCALEPLAN_FIELD_NODE_TYPES, 0);
    return ok && !state->findings.failed &&
           (used ||
            io_fail(loader, scaleplan_record_tag(first),
                    "this reads as a map of types to prices, but no input has a type "
                    "called %.80s. Add the cluster; a problem is a map with node_types in it.",
                    scaleplan_record_text(first, SCALEPLAN_FIELD_NAME)));
}

static bool annotate(void *opaque, scaleplan_loader *loader, const scaleplan_problem *problem,
                     scaleplan_plan *plan) {
    price_state *state = opaque;
    return k8s_findings_write(&state->findings, loader, problem, scaleplan_plan_root(plan));
}

const io_reader ray_price_reader = {
    .state_size = sizeof(price_state),
    .release = release,
    .claims_document = claims,
    .read_document = read_prices,
    .adjust = adjust,
    .annotate = annotate,
};
