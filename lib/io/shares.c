#include <stdlib.h>
#include <string.h>

#include "io/encode.h"
#include "io/spellings.h"

static bool decode_devices(io_decoder *decoder, scaleplan_record *placement, const cJSON *list,
                           const io_path *path) {
    if (!txt_is_list(list))
        return io_refuse_form(decoder, list, path, "a list with a map of shares for each device");
    io_path step = {path, NULL, 0};
    for (const cJSON *shares = list->child; shares; shares = shares->next, step.index++) {
        if (txt_is_map(shares) && !shares->child)
            continue;
        scaleplan_record *device = scaleplan_record_add(placement, SCALEPLAN_FIELD_DEVICES);
        scaleplan_record_set_text(device, SCALEPLAN_FIELD_RESOURCE, list->string);
        scaleplan_record_set_number(device, SCALEPLAN_FIELD_INDEX, (double)step.index);
        if (!io_accepted(decoder, placement, shares) ||
            !io_decode_field(decoder, device, SCALEPLAN_FIELD_DEMANDS, shares, &step))
            return false;
    }
    return true;
}

bool io_decode_shares(io_decoder *decoder, scaleplan_record *placement, const cJSON *item,
                      const io_path *path) {
    if (!txt_is_map(item))
        return io_refuse_form(decoder, item, path, "a map such as {GPU: [{ID: COUNT}]}");
    TXT_EACH(list, item) {
        if (!decode_devices(decoder, placement, list, &(io_path){path, list->string, 0}))
            return false;
    }
    return true;
}

typedef struct device {
    const char *resource;
    size_t index, order;
} device;

static int compare_devices(const void *left, const void *right) {
    const device *a = left, *b = right;
    int by_resource = strcmp(a->resource, b->resource);
    if (by_resource)
        return by_resource;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static device *sorted_devices(const scaleplan_record *placement, size_t count) {
    device *devices = calloc(count + 1, sizeof *devices);
    if (!devices)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const scaleplan_record *record = scaleplan_record_at(placement, SCALEPLAN_FIELD_DEVICES, i);
        const char *resource = scaleplan_record_text(record, SCALEPLAN_FIELD_RESOURCE);
        double index = scaleplan_record_number(record, SCALEPLAN_FIELD_INDEX);
        devices[i] = (device){resource ? resource : "", index > 0 ? (size_t)index : 0, i};
    }
    qsort(devices, count, sizeof *devices, compare_devices);
    return devices;
}

void io_encode_shares(txt_buffer *json, const scaleplan_record *placement) {
    size_t count = scaleplan_record_count(placement, SCALEPLAN_FIELD_DEVICES);
    device *devices = sorted_devices(placement, count);
    json->failed |= !devices;
    txt_put(json, "{");
    for (size_t i = 0; devices && i < count;) {
        const char *resource = devices[i].resource;
        io_encode_key(json, resource);
        txt_put(json, "[{");
        for (size_t open = 0; i < count && strcmp(devices[i].resource, resource) == 0; i++) {
            for (; open < devices[i].index; open++)
                txt_put(json, "}, {");
            io_encode_entries(
                json, scaleplan_record_at(placement, SCALEPLAN_FIELD_DEVICES, devices[i].order),
                SCALEPLAN_FIELD_DEMANDS);
        }
        txt_put(json, "}]");
    }
    txt_put(json, "}");
    free(devices);
}
