# tfwhod on Kubernetes. Set the image, and make the Secret tfwhod-tls first:
# docs/guides/installing.md has the steps.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tfwhod
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tfwhod
data:
  tfwho.yaml: |
    # Every key is described in docs/reference/configuration.md.
    # sources:
    #   - url: s3://acme-state
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tfwhod
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: tfwhod
spec:
  selector: {app.kubernetes.io/name: tfwhod}
  ports:
    - {name: tfwho, port: 7420, targetPort: tfwho}
  # A daemon with a full disk is not ready, but must still hear heartbeats.
  publishNotReadyAddresses: true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tfwhod
spec:
  # Only one process can open the store, so the old pod must go first.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: tfwhod}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tfwhod}
    spec:
      serviceAccountName: tfwhod
      enableServiceLinks: false
      # It finishes a release that has begun before it stops.
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tfwhod
          image: registry.example.com/tfwho:VERSION
          args:
            - --data=/var/lib/tfwho
            - --config=/etc/tfwho/tfwho.yaml
            - --listen=0.0.0.0:7420
            - --tls-cert=/etc/tfwho-tls/tls.crt
            - --tls-key=/etc/tfwho-tls/tls.key
            - --log-format=json
          envFrom:
            - secretRef: {name: tfwhod-env, optional: true}
          ports:
            - {name: tfwho, containerPort: 7420}
          # It reads the whole store before it answers.
          startupProbe:
            httpGet: {path: /healthz, port: tfwho, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: tfwho, scheme: HTTPS}
            timeoutSeconds: 5
          # Not /readyz: on a full disk that fails, but this one replica still has verdicts to give.
          readinessProbe:
            httpGet: {path: /healthz, port: tfwho, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/tfwho}
            - {name: config, mountPath: /etc/tfwho, readOnly: true}
            - {name: tls, mountPath: /etc/tfwho-tls, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: tfwhod}
        - name: config
          configMap: {name: tfwhod}
        - name: tls
          secret: {secretName: tfwhod-tls, defaultMode: 0440}
