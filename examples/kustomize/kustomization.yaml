# Copy this directory beside your manifests, and list it under `components` in your base. See docs/reference/kustomize.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - references.yaml
