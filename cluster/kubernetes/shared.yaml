# What the Ray cluster and the Ray job both need: a volume that every node mounts, and their environment.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: raysum-data
spec:
  # Add the storageClassName of a shared file system with working locks, such as NFS 4, EFS or Filestore.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 500Gi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: raysum-environment
# Credentials go in a Secret named raysum-credentials, which every Ray pod loads if it exists.
data:
  MLFLOW_TRACKING_URI: http://raysum-mlflow:5000
  HF_HOME: /data/huggingface
