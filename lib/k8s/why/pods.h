/* What Pods, their controllers and their budgets add to `scaleplan why`. */
#ifndef SCALEPLAN_K8S_WHY_PODS_H
#define SCALEPLAN_K8S_WHY_PODS_H

#include "io/why/question.h"
#include "k8s/plain/plain.h"

why_source k8s_why_source(const plain_cluster *cluster);

#endif
