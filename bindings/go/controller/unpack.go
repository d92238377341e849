package main

/*
#cgo pkg-config: scaleplan-adapters
#include <scaleplan/io.h>
#include <scaleplan/sim.h>

static scaleplan_status unpack_json(const char *text, size_t size, char **out, scaleplan_error **error) {
    scaleplan_problem *problem = scaleplan_problem_new(NULL), *unpacked = NULL;
    scaleplan_status status = scaleplan_json_read(scaleplan_problem_root(problem), "problem", text, size, error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_problem_unpack(problem, &unpacked, NULL, error);
    if (status == SCALEPLAN_OK)
        status = scaleplan_json_write(scaleplan_problem_root(unpacked), out, error);
    scaleplan_problem_free(unpacked);
    scaleplan_problem_free(problem);
    return status;
}
*/
import "C"

import (
	"encoding/json"
	"errors"
	"unsafe"

	"scaleplan"
)

// unpack makes the problem of holding all the work on new nodes.
func unpack(problem *scaleplan.Problem) (*scaleplan.Problem, error) {
	text := encode(problem)
	var out *C.char
	var failure *C.scaleplan_error
	if C.unpack_json((*C.char)(unsafe.Pointer(&text[0])), C.size_t(len(text)), &out, &failure) != C.SCALEPLAN_OK {
		defer C.scaleplan_error_free(failure)
		return nil, errors.New(C.GoString(C.scaleplan_error_message(failure)))
	}
	defer C.scaleplan_text_free(out)
	unpacked := &scaleplan.Problem{}
	return unpacked, json.Unmarshal([]byte(C.GoString(out)), unpacked)
}
