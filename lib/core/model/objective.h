/* The instance under other costs, for the goals that come after the price of the launches. Each is
 * a copy that shares the model's items and bins. */
#ifndef SCALEPLAN_MODEL_OBJECTIVE_H
#define SCALEPLAN_MODEL_OBJECTIVE_H

#include "model/model.h"

/* `charged` is a packing's, by row. */

/* Only launches of that tier cost anything, and none of a later tier is added. */
sp_instance *sp_objective_of_tier(const sp_model *model, const sp_wide *charged, int tier);
/* No launch is added, and idle nodes cost: most of all, those that could go now. */
sp_instance *sp_objective_of_idle_nodes(const sp_model *model, const sp_wide *charged);
/* The usual costs, with only what the packing leaves of each row. */
sp_instance *sp_objective_of_rest(const sp_model *model, const sp_wide *charged);
/* The usual costs, with no end to any limit that allows some launch. */
sp_instance *sp_objective_without_limits(const sp_model *model);
/* Allows the model itself no further launch. */
void sp_model_end_launches(sp_model *model, const sp_wide *charged);

#endif
