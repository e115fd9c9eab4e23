# An MLflow server that only Ray's pods can reach. To review runs: kubectl port-forward service/raysum-mlflow 5000
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: raysum-mlflow
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: raysum-mlflow
spec:
  # SQLite takes one server at a time.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: raysum-mlflow}
  template:
    metadata:
      labels: {app: raysum-mlflow}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      automountServiceAccountToken: false
      containers:
        - name: mlflow
          image: raysum:0.1.0
          command: [mlflow, server]
          args:
            - --host=0.0.0.0
            - --port=5000
            - --workers=1
            - --backend-store-uri=sqlite:////mlflow/mlflow.db
            - --artifacts-destination=/mlflow/artifacts
            # Any other name gets 403. The last two are for port-forward.
            - --allowed-hosts=raysum-mlflow:5000,localhost:5000,127.0.0.1:5000
          env:
            - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
          ports:
            - {name: http, containerPort: 5000}
          readinessProbe:
            httpGet: {path: /health, port: http}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: mlflow, mountPath: /mlflow}
      volumes:
        - name: mlflow
          persistentVolumeClaim: {claimName: raysum-mlflow}
---
apiVersion: v1
kind: Service
metadata:
  name: raysum-mlflow
spec:
  type: ClusterIP
  selector: {app: raysum-mlflow}
  ports:
    - {name: http, port: 5000, targetPort: http}
---
# MLflow has no login of its own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: raysum-mlflow
spec:
  podSelector:
    matchLabels: {app: raysum-mlflow}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: raysum}
      ports:
        - port: 5000
