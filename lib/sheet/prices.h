/* Node types from price lists: CSV files, and the JSON of the AWS CLI. */
#ifndef SCALEPLAN_SHEET_PRICES_H
#define SCALEPLAN_SHEET_PRICES_H

#include "io/reader.h"

/* Every listed type has the first, and the others where its list has such a column. */
#define SHEET_INSTANCE_TYPE "node.kubernetes.io/instance-type"
#define SHEET_ARCH "kubernetes.io/arch"
#define SHEET_REGION "topology.kubernetes.io/region"
#define SHEET_ZONE "topology.kubernetes.io/zone"
#define SHEET_CAPACITY_TYPE "karpenter.sh/capacity-type"

extern const io_reader sheet_price_reader;

/* Once this reader has built: a root with just the types that the lists gave, or NULL. */
const scaleplan_record *sheet_price_types(const scaleplan_loader *loader);
/* Whether a type has the name of one of those. */
bool sheet_is_listed(const scaleplan_loader *loader, const scaleplan_record *type);

#endif
