#include "text/fault.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool txt_fail(txt_fault *fault, scaleplan_status status, int line, const char *format, ...) {
    fault->status = status;
    fault->line = line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    txt_drop_cut_characters(fault->message);
    return false;
}

bool txt_fail_memory(txt_fault *fault) {
    return txt_fail(fault, SCALEPLAN_ERROR_MEMORY, 0, "out of memory.");
}

scaleplan_status txt_fault_error(const txt_fault *fault, const char *name,
                                 scaleplan_error **error) {
    if (fault->line)
        return txt_error(error, fault->status, "%s:%d: %s", name, fault->line, fault->message);
    return txt_error(error, fault->status, "%s: %s", name, fault->message);
}

bool txt_fail_system(txt_fault *fault, const char *verb) {
    char cause[128] = "unknown error";
    if (errno == ENOMEM)
        return txt_fail_memory(fault);
    strerror_r(errno, cause, sizeof cause);
    return txt_fail(fault, SCALEPLAN_ERROR_IO, 0, "cannot be %s: %s.", verb, cause);
}
