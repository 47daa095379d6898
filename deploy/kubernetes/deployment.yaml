apiVersion: apps/v1
kind: Deployment
metadata:
  name: dialvouch
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: dialvouch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dialvouch}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: dialvouch}
      containers:
        - name: dialvouch
          image: dialvouch
          env:
            - {name: GOMEMLIMIT, value: 350MiB} # collects garbage before the limit below is reached
          ports:
            - {name: api, containerPort: 8080}
            - {name: admin, containerPort: 8081}
          startupProbe: # leaves time for migrations
            httpGet: {path: /healthz, port: api}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe: # not /readyz: a restart does not bring the store back
            httpGet: {path: /healthz, port: api}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /readyz, port: api}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop: # keeps answering until the Service has stopped sending here
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/dialvouch, readOnly: true}
      volumes:
        - name: settings
          projected:
            defaultMode: 288 # 0440
            sources:
              - configMap: {name: dialvouch}
              - secret: {name: dialvouch}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dialvouch
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: dialvouch}
