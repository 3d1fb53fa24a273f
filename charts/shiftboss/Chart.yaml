apiVersion: v2
name: shiftboss
description: A Kubernetes controller that rolls out Temporal workers with Worker Versioning
type: application
version: 0.1.0
appVersion: 0.1.0
# The suffix admits versions such as v1.30.4-eks-a737599.
kubeVersion: ">=1.30.0-0"
