/* The JSON of `aws ec2 describe-instance-types` and `describe-spot-price-history`. Each is written
 * as a table, so that the options and rules of price lists hold for it too. */
#include <stdlib.h>

#include "sheet/lists.h"
#include "text/date.h"
#include "text/number.h"

bool sheet_is_aws(const cJSON *document) {
    return txt_is_list(txt_get(document, "InstanceTypes")) ||
           txt_is_list(txt_get(document, "SpotPriceHistory"));
}

static void put_cell(txt_buffer *csv, const char *text, const char *after) {
    txt_put(csv, "\"");
    for (; text && *text; text++)
        txt_append(csv, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    txt_printf(csv, "\"%s", after);
}

static double number_at(const cJSON *map, const char *path) {
    double number = 0;
    txt_number(txt_at(map, path), &number);
    return number;
}

static void put_size(txt_buffer *csv, const cJSON *type) {
    const cJSON *gpus = txt_at(type, "GpuInfo.Gpus"),
                *neurons = txt_at(type, "NeuronInfo.NeuronDevices");
    const char *arch = NULL;
    double devices = 0, cores = 0;
    TXT_EACH(one, txt_at(type, "ProcessorInfo.SupportedArchitectures"))
    arch = arch && txt_equals(one, "i386") ? arch : txt_text(one);
    /* A slice of a GPU has a Count of 0, and its size beside it. */
    TXT_EACH(gpu, gpus)
    devices +=
        number_at(gpu, "Count") > 0 ? number_at(gpu, "Count") : number_at(gpu, "GpuPartitionSize");
    TXT_EACH(neuron, neurons) {
        devices += number_at(neuron, "Count");
        cores += number_at(neuron, "Count") * number_at(neuron, "CoreInfo.Count");
    }
    put_cell(csv, txt_text(txt_get(type, "InstanceType")), ",");
    put_cell(csv, arch, ",");
    put_cell(csv, txt_text(txt_at(type, "VCpuInfo.DefaultVCpus")), ",");
    put_cell(csv, txt_text(txt_at(type, "MemoryInfo.SizeInMiB")), ",");
    put_cell(csv, txt_text(txt_get(txt_first(gpus ? gpus : neurons), "Name")), ",");
    txt_printf(csv, "%s,%s,\n", txt_format_number(devices).text, txt_format_number(cores).text);
}

static const char *product_of(const cJSON *entry) {
    const char *product = txt_text(txt_get(entry, "ProductDescription"));
    /* "Linux/UNIX (Amazon VPC)" is the same. */
    return !product || txt_starts_with(product, "Linux/UNIX") ? "Linux/UNIX" : product;
}

static double time_of(const cJSON *entry) {
    double time_s = number_at(entry, "Timestamp");
    txt_parse_date(txt_text(txt_get(entry, "Timestamp")), &time_s);
    return time_s;
}

/* The latest price of each type in each zone: for Linux, unless the history has none of those. */
static bool put_spot_prices(txt_buffer *csv, const cJSON *history) {
    const char *product = product_of(txt_first(history));
    TXT_EACH(entry, history)
    product = strcmp(product_of(entry), "Linux/UNIX") == 0 ? "Linux/UNIX" : product;
    txt_names places = {0};
    txt_buffer place = {0};
    const cJSON **latest = calloc((size_t)cJSON_GetArraySize(history) + 1, sizeof(const cJSON *));
    bool ok = latest != NULL;
    for (const cJSON *entry = txt_first(history); ok && entry; entry = entry->next) {
        if (strcmp(product_of(entry), product) != 0)
            continue;
        txt_truncate(&place, 0);
        put_cell(&place, txt_text(txt_get(entry, "InstanceType")), ",");
        put_cell(&place, txt_text(txt_get(entry, "AvailabilityZone")), ",");
        size_t index = place.failed ? TXT_NONE : txt_names_add(&places, place.data);
        ok = index != TXT_NONE;
        if (ok && (!latest[index] || time_of(entry) > time_of(latest[index])))
            latest[index] = entry;
    }
    for (size_t i = 0; ok && i < places.count; i++) {
        txt_put(csv, places.at[i]);
        put_cell(csv, txt_text(txt_get(latest[i], "SpotPrice")), "\n");
    }
    free((void *)latest);
    txt_buffer_free(&place);
    txt_names_free(&places);
    return ok;
}

bool sheet_convert_aws(const cJSON *document, txt_buffer *csv) {
    const cJSON *history = txt_get(document, "SpotPriceHistory");
    txt_put(csv, history ? "name,zone,spot_price\n"
                         : "name,arch,vcpu,memory_mib,accelerator_name,gpus,neuron_cores,price\n");
    TXT_EACH(type, history ? NULL : txt_get(document, "InstanceTypes"))
    put_size(csv, type);
    return put_spot_prices(csv, history) && !csv->failed;
}
