#ifndef SCALEPLAN_TEXT_FAULT_H
#define SCALEPLAN_TEXT_FAULT_H

#include "text/buffer.h"

/* Why some text could not be read. The caller knows its name, and makes the error. */
typedef struct txt_fault {
    scaleplan_status status;
    int line; /* 0 if there is none */
    char message[320];
} txt_fault;

/* These return false. */
bool txt_fail(txt_fault *fault, scaleplan_status status, int line, const char *format, ...)
    TXT_PRINTF(4, 5);
bool txt_fail_memory(txt_fault *fault);
/* "cannot be VERB", with errno's cause. */
bool txt_fail_system(txt_fault *fault, const char *verb);
/* Makes the error "NAME:LINE: message". */
scaleplan_status txt_fault_error(const txt_fault *fault, const char *name, scaleplan_error **error);

#endif
