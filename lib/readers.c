/* The one place that knows every kind of input. */
#include "io/reader.h"
#include "k8s/api/reader.h"
#include "k8s/ray/prices.h"
#include "sheet/prices.h"

/* In the order that they are asked, and that they build. */
static const io_reader *const readers[] = {
    &sheet_price_reader,
    &ray_price_reader,
    &k8s_reader,
    NULL,
};

scaleplan_loader *scaleplan_loader_new(void) {
    return io_loader_new(readers);
}
