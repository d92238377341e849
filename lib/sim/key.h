#ifndef SCALEPLAN_SIM_KEY_H
#define SCALEPLAN_SIM_KEY_H

#include "text/buffer.h"

/* Text that is the same for two records only if a copy of each asks for the same. */
void sim_put_shape_key(txt_buffer *key, const scaleplan_record *record);

#endif
