apiVersion: v2
name: scaleplan
description: Advises on a cluster's Nodes and, step by step, scales them
version: 0.1.0
