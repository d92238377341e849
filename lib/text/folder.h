/* The manifests and problem files under a folder. */
#ifndef SCALEPLAN_TEXT_FOLDER_H
#define SCALEPLAN_TEXT_FOLDER_H

#include "text/fault.h"
#include "text/names.h"

bool txt_is_folder(const char *path);
/* Adds the paths of its .yaml, .yml and .json files at any depth, by name. It passes over names
 * that begin with a dot, and takes a file once however many links lead to it. */
bool txt_list_folder(const char *path, txt_names *paths, txt_fault *fault);

#endif
