---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{name}}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{name}}
spec:
  replicas: 1
  # The old pod lets go of its volume, and of its place, before the new one starts.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: {{name}} }
  template:
    metadata:
      labels: { app.kubernetes.io/name: {{name}}, app.kubernetes.io/component: {{half}} }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: state, persistentVolumeClaim: { claimName: {{name}} } }
        - { name: secrets, secret: { secretName: {{name}} } }
        - { name: tmp, emptyDir: {} }
      containers:
        - name: {{half}}
          image: {{team}}-{{half}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/outstaff }
            - { name: secrets, mountPath: /run/secrets/outstaff, readOnly: true }
            - { name: tmp, mountPath: /tmp }
