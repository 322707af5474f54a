apiVersion: v2
name: tare
description: Computes and safely sets node reservations, and sizes node-filling workloads from what is left.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
dependencies:
  - {name: crds, version: 0.0.0, condition: crds.enabled}
