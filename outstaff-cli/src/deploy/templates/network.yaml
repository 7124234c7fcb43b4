apiVersion: v1
kind: Service
metadata:
  name: office
spec:
  selector: { app.kubernetes.io/name: office }
  ports:
    - { name: http, port: 8080 }
{{webhook_port}}---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: office
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: office }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: agent }
      ports: [{ port: 8080 }]
{{webhook_rule}}---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: agents
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: agent }
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: office }
      ports: [{ port: 8080 }]
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    # The internet, but no private or link-local address.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock:
            cidr: 2000::/3
