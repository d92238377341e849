/* Any text as a quantity: its exact spelling reads as itself, and as the same number. */
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[256] = {0}, first[SCALEPLAN_QUANTITY_SIZE], second[SCALEPLAN_QUANTITY_SIZE];
    memcpy(text, data, size < sizeof text ? size : sizeof text - 1);
    double amount = -1;
    bool parses = scaleplan_quantity_parse(text, &amount, NULL) == SCALEPLAN_OK;
    REQUIRE(!parses || amount >= 0);

    const scaleplan_field field = SCALEPLAN_FIELD_RESOURCES;
    scaleplan_problem *problem = scaleplan_problem_new(NULL);
    scaleplan_record *demand =
        scaleplan_record_add(scaleplan_problem_root(problem), SCALEPLAN_FIELD_DEMANDS);
    if (scaleplan_record_set_quantity(demand, field, "a", text) == SCALEPLAN_OK) {
        REQUIRE(parses && scaleplan_record_amount_at(demand, field, 0) == amount);
        scaleplan_record_quantity_at(demand, field, 0, first);
        REQUIRE(scaleplan_record_set_quantity(demand, field, "b", first) == SCALEPLAN_OK);
        REQUIRE(strcmp(first, scaleplan_record_quantity_at(demand, field, 1, second)) == 0);
    }
    scaleplan_problem_free(problem);
    return 0;
}
