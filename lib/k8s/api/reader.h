/* Manifests, the cluster launcher's config and `ray status`, for the loader. */
#ifndef SCALEPLAN_K8S_API_READER_H
#define SCALEPLAN_K8S_API_READER_H

#include "io/reader.h"

extern const io_reader k8s_reader;

#endif
