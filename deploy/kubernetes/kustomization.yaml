# See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: turnout

resources:
  - namespace.yaml
  - redis.yaml
  - gateway.yaml
  - executor.yaml
  - gpu-node.yaml

# With KEDA and the Prometheus Operator:
# components: [autoscaling]

images:
  - name: turnout
    newName: registry.example.com/turnout
    newTag: 0.1.0
