/* Work and supply compiled to the packer's terms, with the way back. */
#ifndef SCALEPLAN_MODEL_MODEL_H
#define SCALEPLAN_MODEL_MODEL_H

#include "rules/rules.h"

/* What a replica, or a type, is to the plan; in the order in which they are filled. */
typedef enum sp_role {
    SP_STAYING,
    SP_COMING,     /* ordered or bought already; such replicas are alike, and only counted */
    SP_IDLE,       /* it stays for now, but is better left empty */
    SP_RELEASABLE, /* it goes unless it is given work, and so frees its charges */
    SP_LAUNCHABLE,
    SP_ABSENT
} sp_role;

typedef struct sp_supply {
    const sp_rules *rules;
    const size_t *replica_order; /* in which to fill them */
    sp_role *roles;              /* by replica; those that are SP_COMING are counted */
    int64_t *coming, *available; /* by type */
    sp_wide *charged;            /* by limit, for all but the releasable */
    bool *launched;              /* by limit: the plan has added to it */
    bool more_could_go;          /* max_terminate keeps some from being releasable */
} sp_supply;

/* Where an offer comes from. */
typedef struct sp_origin {
    sp_role role;
    size_t type;      /* for SP_COMING and SP_LAUNCHABLE */
    sp_indices nodes; /* for the others: purchase after purchase, each in the order of its bins */
    sp_wide price;
    bool cloneable; /* each purchase is a multi-host replica, with no domain of its own yet */
} sp_origin;

typedef struct sp_model {
    sp_arena *arena, *scratch;
    const sp_rules *rules;
    const sp_supply *supply;
    const sp_work *work;
    sp_instance instance;
    size_t *item_of;       /* by shape; SP_NONE if it is left out */
    size_t *shape_of;      /* by item */
    sp_eligible *eligible; /* by item, before its gang has a domain */
    sp_origin *origins;
    size_t *offer_numbers; /* 0, 1, 2... */
    size_t first_clone;    /* among the offers */
    size_t *offer_of;      /* by replica, for those that gangs may be within; else SP_NONE */
    const char **device_set_names;
    SP_VECTOR(const char *) labels; /* that gangs are within; a domain key is the index plus 1 */
    struct sp_vocabulary *vocabulary;
} sp_model;

/* `included` is by shape. Nothing about the others bears on the model. */
sp_model *sp_model_build(sp_arena *arena, sp_arena *scratch, const sp_supply *supply,
                         const sp_work *work, const bool *included);
/* Splits one purchase off a cloneable offer, as a closed offer with a domain of its own. */
size_t sp_model_clone_offer(sp_model *model, size_t parent);
void sp_model_drop_clones(sp_model *model);

static inline sp_eligible sp_model_offers(const sp_model *model, size_t first, size_t count) {
    return (sp_eligible){model->offer_numbers + first, count};
}

static inline uint64_t sp_offer_domain(size_t offer) {
    return SP_ANY_DOMAIN + 1 + offer;
}

/* The work must have a topology. */
size_t sp_model_site(const sp_model *model, size_t bin);
/* 0 if the host lacks the label. */
uint64_t sp_label_domain(const sp_host *host, const char *label);

#endif
