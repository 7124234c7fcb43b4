apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: {{team}}
resources: [namespace.yaml, network.yaml, office.yaml, agents.yaml]
