/* The latest status within whatever was pasted or logged, line by line and as Ray printed it. */
#ifndef SCALEPLAN_K8S_RAY_PASTE_H
#define SCALEPLAN_K8S_RAY_PASTE_H

#include "io/reader.h"

#define RAY_STATUS_TITLE "Autoscaler status:"

typedef enum ray_section {
    RAY_NO_HEADING,
    RAY_NODE_STATUS,
    RAY_ACTIVE,   /* " 2 small-group" */
    RAY_IDLE,     /* the same */
    RAY_STARTING, /* " small-group, 2 launching" */
    RAY_FAILURES,
    RAY_USAGE, /* of the cluster, or of one node */
    RAY_REQUESTED,
    RAY_DEMANDS,
    RAY_UNREAD
} ray_section;

typedef struct ray_paste {
    txt_buffer line;
    int number;        /* of that line, in the input */
    bool unterminated; /* the input ends within it */
    bool superseded;   /* a later status follows, which is cut short before its demands */

    /* The rest is its own. */
    const char *at, *end, *input_end;
    txt_buffer margin;
} ray_paste;

/* Close it after a failure too. */
void ray_paste_open(ray_paste *paste, const io_input *input);
/* The next line that is not empty, which the caller may cut up. NULL at the end. */
char *ray_paste_next(ray_paste *paste);
/* False if memory ran out at any time. */
bool ray_paste_close(ray_paste *paste);

/* The section that a line is the heading of. */
ray_section ray_heading_of(const char *line);

#endif
