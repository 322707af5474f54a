# tare.yaml is the Helm chart with its default values; `make generate` writes it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - tare.yaml
