#ifndef SCALEPLAN_IO_VIEW_UNKNOWN_H
#define SCALEPLAN_IO_VIEW_UNKNOWN_H

/* A node's label that lists, with spaces between, the resources whose `used` is only an upper
 * bound. Text for people gives their use as unknown. */
#define VIEW_UNKNOWN_LABEL "scaleplan/usage-unknown"

#endif
