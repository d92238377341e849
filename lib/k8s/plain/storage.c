#include "k8s/plain/storage.h"

#include <math.h>
#include <string.h>

#include "k8s/edit.h"

/* Of a Pod's selector, once its volumes' terms are multiplied in. */
enum {
    MAX_TERMS = 256,
    MAX_TESTS = 500
};

static const char *annotation(const cJSON *object, const char *key) {
    return txt_text(txt_get(txt_at(object, "metadata.annotations"), key));
}

bool plain_read_storage(plain_cluster *cluster, plain_storage *storage) {
    *storage = (plain_storage){.cluster = cluster, .has_claims = cluster->lists_claims};
    for (size_t i = 0; i < plain_count(&cluster->kept); i++) {
        const plain_object *object = plain_at(&cluster->kept, i);
        const cJSON *phase = txt_get(object->status, "phase");
        storage->has_claims |= strcmp(object->kind, "PersistentVolumeClaim") == 0;
        if (strcmp(object->kind, "StorageClass") == 0 &&
            plain_is_annotated(object->metadata, "storageclass.kubernetes.io/is-default-class",
                               true))
            storage->default_class = object;
        if (strcmp(object->kind, "PersistentVolume") == 0 &&
            (!phase || txt_equals(phase, "Available")) &&
            !plain_list_add(&storage->free_volumes, i))
            return false;
    }
    return plain_read_attach_limits(storage);
}

/* Kubernetes hands the older kinds of cloud disk to these drivers. */
static const char *driver_of(const cJSON *volume, const char *provisioner) {
    static const struct {
        const char *source, *provisioner, *driver;
    } migrated[] = {{"awsElasticBlockStore", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
                    {"gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
                    {"azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
                    {"cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"}};
    for (size_t i = 0; i < K8S_COUNT(migrated); i++)
        if (txt_get(volume, migrated[i].source) ||
            (provisioner && strcmp(provisioner, migrated[i].provisioner) == 0))
            return migrated[i].driver;
    return provisioner ? provisioner : plain_filled(txt_at(volume, "csi.driver"));
}

static plain_mount mount_volume(const plain_object *volume) {
    return (plain_mount){.driver = driver_of(volume->spec, NULL),
                         .terms = txt_at(volume->spec, "nodeAffinity.required.nodeSelectorTerms"),
                         .labels = txt_get(volume->metadata, "labels")};
}

static double size_of(const cJSON *amounts) {
    double bytes = 0;
    txt_fault fault;
    if (txt_get(amounts, "storage"))
        plain_read_quantity(txt_get(amounts, "storage"), &bytes, &fault);
    return bytes;
}

static bool has_mode(const cJSON *spec, const char *mode) {
    TXT_EACH(entry, txt_get(spec, "accessModes")) {
        if (mode && txt_equals(entry, mode))
            return true;
    }
    return false;
}

static bool suits(const plain_object *volume, const cJSON *claim, const char *space,
                  const char *class) {
    const cJSON *spec = txt_get(claim, "spec"), *reserved = txt_get(volume->spec, "claimRef");
    const char *name = txt_text(txt_at(claim, "metadata.name")),
               *own = txt_text(txt_get(volume->spec, "storageClassName"));
    TXT_EACH(mode, txt_get(spec, "accessModes")) {
        if (!has_mode(volume->spec, txt_text(mode)))
            return false;
    }
    return strcmp(own ? own : "", class) == 0 &&
           size_of(txt_get(volume->spec, "capacity")) >=
               size_of(txt_at(spec, "resources.requests")) &&
           (!reserved || (name && txt_equals(txt_get(reserved, "name"), name) &&
                          txt_equals(txt_get(reserved, "namespace"), space)));
}

/* The scheduler would weigh each free volume's Node. Here the smallest is taken, unless one is
 * reserved for the claim. */
static plain_mount take_free_volume(plain_storage *storage, const cJSON *claim, const char *space,
                                    const char *class) {
    size_t *best = NULL, choices = 0;
    double least = INFINITY;
    for (size_t i = 0; i < storage->free_volumes.count; i++) {
        size_t *number = &storage->free_volumes.at[i];
        const plain_object *volume =
            *number == TXT_NONE ? NULL : plain_at(&storage->cluster->kept, *number);
        if (!volume || !suits(volume, claim, space, class))
            continue;
        if (txt_get(volume->spec, "claimRef")) {
            best = number;
            choices = 1;
            break;
        }
        choices++;
        if (size_of(txt_get(volume->spec, "capacity")) < least) {
            least = size_of(txt_get(volume->spec, "capacity"));
            best = number;
        }
    }
    if (!best)
        return (plain_mount){
            .obstacle = "matches no free PersistentVolume, and nothing would provision one"};
    plain_mount mount = mount_volume(plain_at(&storage->cluster->kept, *best));
    mount.gaps = choices > 1 || txt_at(claim, "spec.selector") ? 1U << PLAIN_GAP_VOLUMES : 0;
    mount.is_static = true;
    *best = TXT_NONE;
    return mount;
}

static plain_mount judge_unbound(plain_storage *storage, const cJSON *claim, const char *space,
                                 bool exists) {
    const char *name = txt_text(txt_at(claim, "spec.storageClassName"));
    if (!name)
        name = annotation(claim, "volume.beta.kubernetes.io/storage-class");
    const plain_object *class =
        name ? plain_find_object(storage->cluster, "StorageClass", NULL, name)
             : storage->default_class;
    const char *node = annotation(claim, "volume.kubernetes.io/selected-node");
    bool has_none = name && !*name,
         waits =
             class && txt_equals(txt_get(class->root, "volumeBindingMode"), "WaitForFirstConsumer");
    if (!class && !has_none)
        return (plain_mount){.node = node, .gaps = 1U << PLAIN_GAP_NO_CLASS};
    if (!waits && exists)
        return (plain_mount){.obstacle = "is not bound, though its class binds at once"};
    const char *provisioner = class ? plain_filled(txt_get(class->root, "provisioner")) : NULL;
    if (!provisioner || strcmp(provisioner, "kubernetes.io/no-provisioner") == 0)
        return take_free_volume(storage, claim, space, class ? class->name : "");
    return (plain_mount){.driver = driver_of(NULL, provisioner),
                         .node = node,
                         .terms = txt_get(class->root, "allowedTopologies"),
                         .gaps = waits ? 0 : 1U << PLAIN_GAP_IMMEDIATE,
                         .is_unplaced =
                             !node && !has_mode(txt_get(claim, "spec"), "ReadWriteMany")};
}

plain_mount plain_judge_claim(plain_storage *storage, const cJSON *claim, const char *space,
                              bool exists) {
    const char *bound_to = plain_filled(txt_at(claim, "spec.volumeName"));
    const plain_object *volume =
        plain_find_object(storage->cluster, "PersistentVolume", NULL, bound_to);
    plain_mount mount = volume     ? mount_volume(volume)
                        : bound_to ? (plain_mount){.gaps = 1U << PLAIN_GAP_NO_VOLUME}
                                   : judge_unbound(storage, claim, space, exists);
    if (txt_at(claim, "metadata.deletionTimestamp"))
        mount.obstacle = "is being deleted";
    if (txt_equals(txt_at(claim, "status.phase"), "Lost"))
        mount.obstacle = "has lost its volume";
    mount.is_for_one_pod = has_mode(txt_get(claim, "spec"), "ReadWriteOncePod");
    mount.is_for_one_node = has_mode(txt_get(claim, "spec"), "ReadWriteOnce");
    return mount;
}

/* A driver's own label of zones is absent from types with no Nodes, so the usual one stands in,
 * unless a Node shows that they differ. */
static const char *usual_key(const plain_cluster *cluster, const char *key, const cJSON *values) {
    if (strcmp(key, PLAIN_ZONE_LABEL) == 0 || plain_dimension_of(key) != PLAIN_ZONE ||
        strstr(key, "zone-id") || !plain_filled(txt_first(values)))
        return key;
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        const scaleplan_record *node = ((plain_node *)plain_at(&cluster->nodes, i))->record;
        const char *own = plain_label(node, key), *usual = plain_label(node, PLAIN_ZONE_LABEL);
        if (own)
            return usual && strcmp(own, usual) == 0 ? PLAIN_ZONE_LABEL : key;
    }
    return PLAIN_ZONE_LABEL;
}

/* A class's terms have matchLabelExpressions, with no operator. */
static bool add_tests(const plain_cluster *cluster, const cJSON *from, cJSON *term) {
    static const char *const lists[] = {"matchExpressions", "matchLabelExpressions", "matchFields"};
    for (size_t i = 0; i < K8S_COUNT(lists); i++) {
        TXT_EACH(test, txt_get(from, lists[i])) {
            const char *key = plain_filled(txt_get(test, "key"));
            if (!key)
                continue;
            cJSON *copy = k8s_put_copy(k8s_open_list(term, lists[i == 2 ? 2 : 0]), NULL, test);
            if (!k8s_put_text(copy, "key", usual_key(cluster, key, txt_get(test, "values"))) ||
                (i == 1 && !k8s_put_text(copy, "operator", "In")))
                return false;
        }
    }
    return true;
}

static bool is_empty(const cJSON *term) {
    return !txt_first(txt_get(term, "matchExpressions")) &&
           !txt_first(txt_get(term, "matchFields"));
}

/* Both lists must hold, and each holds if one of its terms does. */
static bool multiply(const plain_cluster *cluster, const cJSON *more, cJSON **terms,
                     unsigned *gaps) {
    if (!txt_first(more))
        return true;
    cJSON *product = cJSON_CreateArray(), any = {.type = cJSON_Object};
    bool ok = product, fits = true;
    for (const cJSON *term = *terms ? txt_first(*terms) : &any; term; term = term->next) {
        TXT_EACH(other, term == &any || !is_empty(term) ? more : NULL) {
            fits = fits && cJSON_GetArraySize(product) < MAX_TERMS;
            ok = ok && (!fits || add_tests(cluster, other, k8s_put_copy(product, NULL, term)));
        }
    }
    cJSON *required = cJSON_CreateObject();
    txt_fault fault;
    ok = ok && k8s_put_copy(required, "nodeSelectorTerms", product);
    /* A term that is malformed, or that would take the selector past its limits, is left out. */
    fits = ok && fits &&
           plain_write_selector(&(plain_placement){.node_affinity = required}, NULL, &fault) &&
           cJSON_GetArraySize(txt_get(txt_first(product), "matchExpressions")) < MAX_TESTS;
    cJSON_Delete(required);
    cJSON_Delete(fits ? *terms : product);
    *terms = fits ? product : *terms;
    *gaps |= fits ? 0 : 1U << PLAIN_GAP_VOLUMES;
    return ok;
}

/* A list of one term, for the choices that `separator`, if any, divides `value` into. NULL without
 * memory. */
static cJSON *terms_of_value(const char *list, const char *key, const char *value,
                             const char *separator) {
    cJSON *terms = cJSON_CreateArray(),
          *test = k8s_open_map(k8s_open_list(k8s_open_map(terms, NULL), list), NULL);
    bool ok = k8s_put_text(test, "key", key) && k8s_put_text(test, "operator", "In");
    txt_buffer choice = {0};
    for (const char *end; ok && value; value = end ? end + strlen(separator) : NULL) {
        end = separator ? strstr(value, separator) : NULL;
        txt_truncate(&choice, 0);
        txt_append(&choice, value, end ? (size_t)(end - value) : strlen(value));
        ok = !choice.failed &&
             k8s_put_text(k8s_open_list(test, "values"), NULL, txt_string(&choice));
    }
    txt_buffer_free(&choice);
    if (!ok)
        cJSON_Delete(terms);
    return ok ? terms : NULL;
}

static bool multiply_by_value(const plain_cluster *cluster, cJSON *more, cJSON **terms,
                              unsigned *gaps) {
    bool ok = more && multiply(cluster, more, terms, gaps);
    cJSON_Delete(more);
    return ok;
}

bool plain_narrow_terms(const plain_cluster *cluster, const plain_mount *mount, cJSON **terms,
                        unsigned *gaps) {
    static const char *const keys[] = {PLAIN_ZONE_LABEL, "failure-domain.beta.kubernetes.io/zone",
                                       "topology.kubernetes.io/region"};
    for (size_t i = 0; !mount->terms && i < K8S_COUNT(keys); i++) {
        const char *value = plain_filled(txt_get(mount->labels, keys[i]));
        if (value &&
            !multiply_by_value(cluster, terms_of_value("matchExpressions", keys[i], value, "__"),
                               terms, gaps))
            return false;
    }
    if (mount->node)
        return multiply_by_value(cluster,
                                 terms_of_value("matchFields", PLAIN_NAME_LABEL, mount->node, NULL),
                                 terms, gaps);
    return multiply(cluster, mount->terms, terms, gaps);
}
