# Ballast as a Deployment that acts on Autoscalers and Spreads. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- crds/autoscalers.yaml
- crds/nodeslos.yaml
- crds/spreads.yaml
- rbac/autoscaling.yaml
- rbac/flow-schemas.yaml
- rbac/lease.yaml
- rbac/placement.yaml
- rbac/users.yaml
- workload.yaml
images:
- {name: ballast, newName: ballast}  # No image is published: name your own here.
