/* Shares of devices. */
#include "judge.h"

#define ON_NODE(gpus, node, demands)                                                               \
    "node_types: [{name: g, resources: {GPU: " gpus "}}], nodes: [{id: a, type: g, " node          \
    "}], demands: [" demands "]"
#define ASK(id, count, amount) "{id: " id ", count: " count ", resources: {GPU: " amount "}}, "
#define PLACE(load) "placements: [{node: a, demands: " load "}]"
#define SHARE(load, devices)                                                                       \
    "placements: [{node: a, demands: " load ", devices: {GPU: " devices "}}]"

Test(devices, a_share_fits_on_one_device) {
    ACCEPTS(ON_NODE("2", "idle_s: 0", ASK("d", "2", "0.6")), PLACE("{d: 2}"));
    FINDS("device-capacity", ON_NODE("2", "idle_s: 0", ASK("d", "3", "0.6")), PLACE("{d: 3}"));
    ACCEPTS("policy: {devices: [FPGA]}, " ON_NODE("2", "idle_s: 0", ASK("d", "3", "0.6")),
            PLACE("{d: 3}"));
}

Test(devices, the_last_device_may_be_a_part) {
    ACCEPTS(ON_NODE("2.4", "idle_s: 0", ASK("d", "1", "2") ASK("e", "1", "0.4")),
            SHARE("{d: 1, e: 1}", "[{}, {}, {e: 1}]"));
    FINDS("device-capacity", ON_NODE("2.4", "idle_s: 0", ASK("e", "1", "0.5")),
          SHARE("{e: 1}", "[{}, {}, {e: 1}]"));
}

Test(devices, whole_requests_need_untouched_devices) {
    ACCEPTS(ON_NODE("2", "used: {GPU: 0.8}", ASK("d", "1", "1")), PLACE("{d: 1}"));
    FINDS("whole-devices", ON_NODE("2", "used: {GPU: [0.4, 0.4]}", ASK("d", "1", "1")),
          PLACE("{d: 1}"));
    FINDS("whole-devices", ON_NODE("2", "idle_s: 0", ASK("d", "1", "1") ASK("e", "2", "0.5")),
          SHARE("{d: 1, e: 2}", "[{e: 1}, {e: 1}]"));
}

Test(devices, a_total_in_use_fills_devices_in_order) {
    ACCEPTS(ON_NODE("2", "used: {GPU: 1.2}", ASK("d", "1", "0.8")),
            SHARE("{d: 1}", "[{}, {d: 1}]"));
    FINDS("device-capacity", ON_NODE("2", "used: {GPU: 1.2}", ASK("d", "1", "0.8")),
          SHARE("{d: 1}", "[{d: 1}]"));
}

Test(devices, workloads_take_whole_devices_then_the_fullest) {
#define WORKLOADS                                                                                  \
    "workloads: [" ASK("x", "1", "0.3") ASK("y", "2", "0.6") ASK("z", "1", "1") "{id: plain}]"
    ACCEPTS(ON_NODE("3", WORKLOADS, ASK("d", "1", "0.4")), SHARE("{d: 1}", "[{}, {}, {d: 1}]"));
    FINDS("device-capacity", ON_NODE("3", WORKLOADS, ASK("d", "1", "0.4")),
          SHARE("{d: 1}", "[{}, {d: 1}]"));
#define SPILT "workloads: [" ASK("x", "3", "0.6") "]"
    ACCEPTS(ON_NODE("2", SPILT, ASK("d", "1", "0.2")), SHARE("{d: 1}", "[{}, {d: 1}]"));
    FINDS("device-capacity", ON_NODE("2", SPILT, ASK("d", "1", "0.2")),
          SHARE("{d: 1}", "[{d: 1}]"));
}

Test(devices, the_list_must_account_for_each_share) {
#define TWO_HALVES ON_NODE("2", "idle_s: 0", ASK("d", "2", "0.5") ASK("e", "0", "0.5"))
    ACCEPTS(TWO_HALVES, SHARE("{d: 2}", "[{d: 2}]"));
    FINDS("devices", TWO_HALVES, SHARE("{d: 2}", "[{d: 1}]"));
    FINDS("devices", TWO_HALVES, SHARE("{d: 2}", "[{d: 2}, {d: 1}]"));
    FINDS("devices", TWO_HALVES, SHARE("{d: 2}", "[{}, {}, {d: 2}]"));
    FINDS("devices", TWO_HALVES, SHARE("{d: 2}", "[{d: 2}, {e: 1, nobody: 1}]"));
    FINDS("devices", TWO_HALVES,
          "placements: [{node: a, demands: {d: 2}, devices: {TPU: [{d: 2}]}}]");
    FINDS("devices", ON_NODE("2", "idle_s: 0", ASK("d", "1", "1")), SHARE("{d: 1}", "[{d: 1}]"));
}

Test(devices, without_a_list_a_fit_is_searched_for) {
    /* Largest first would put the two of 0.4 together, and strand one of 0.3. */
    ACCEPTS(ON_NODE("2", "idle_s: 0", ASK("d", "2", "0.4") ASK("e", "4", "0.3")),
            PLACE("{d: 2, e: 4}"));
    FINDS("device-capacity", ON_NODE("2", "idle_s: 0", ASK("d", "2", "0.7") ASK("e", "1", "0.4")),
          PLACE("{d: 2, e: 1}"));
    FINDS("devices", ON_NODE("100", "idle_s: 0", ASK("d", "100", "0.4") ASK("e", "200", "0.3")),
          PLACE("{d: 100, e: 200}"));
}
