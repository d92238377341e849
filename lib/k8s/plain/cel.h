/* The part of the Common Expression Language that selects devices in practice: device.driver,
 * device.attributes and device.capacity; literals and quantity(); comparisons, `in`, &&, || and !;
 * the common methods of strings and quantities; and matches() with only ^, $, . and *. */
#ifndef SCALEPLAN_K8S_PLAIN_CEL_H
#define SCALEPLAN_K8S_PLAIN_CEL_H

#include "text/tree.h"

typedef enum plain_verdict {
    PLAIN_FAILS, /* also where it names an attribute that the device lacks */
    PLAIN_PASSES,
    PLAIN_UNDECIDED /* it uses more of the language */
} plain_verdict;

/* `device` is the map that holds `attributes` and `capacity`. */
plain_verdict plain_test_device(const char *expression, const char *driver, const cJSON *device);

#endif
