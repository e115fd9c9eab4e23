# The pipeline on a cluster of its own, which gives its GPUs back afterwards. The code and the configs are the image's.
# It needs KubeRay 1.6 or later, shared.yaml and mlflow.yaml.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: raysum-pipeline
spec:
  entrypoint: >-
    bash /opt/raysum/jobs/pipeline.sh /data/papers /data/corpora/pubmed-long
    /opt/raysum/configs/extractor/pubmed-long.yaml /data/runs/extractor --recipe=pubmed-long wait_for_nodes=600
  runtimeEnvYAML: |
    env_vars: {RAY_JOB_STOP_SIGNAL: SIGINT, RAY_JOB_STOP_WAIT_TIME_S: "300"}
  # A retry gets a new cluster and resumes, which covers the loss of the head.
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    # The operator makes a token, keeps it in a Secret named after the cluster, and gives it to every pod.
    authOptions: {mode: token}
    headGroupSpec:
      serviceType: ClusterIP
      # It runs the jobs' drivers and no other work.
      rayStartParams: {num-cpus: "0"}
      template:
        metadata:
          labels: {app: raysum}
        spec:
          securityContext: {runAsNonRoot: true, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
          terminationGracePeriodSeconds: 330
          containers:
            - name: ray-head
              image: raysum:0.1.0
              # Kubernetes signals only Ray's node, which would take the jobs down unsaved.
              lifecycle:
                preStop:
                  exec: {command: [python, /opt/raysum/jobs/drain.py]}
              envFrom:
                - configMapRef: {name: raysum-environment}
                - secretRef: {name: raysum-credentials, optional: true}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {cpu: "4", memory: 16Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: raysum-data}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          metadata:
            labels: {app: raysum}
          spec:
            securityContext: {runAsNonRoot: true, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            terminationGracePeriodSeconds: 330
            containers:
              - name: ray-worker
                image: raysum:0.1.0
                # The workers write the checkpoint that the head asks for. A worker ends by itself once its head is gone.
                lifecycle:
                  preStop:
                    exec: {command: [sleep, "300"]}
                envFrom:
                  - configMapRef: {name: raysum-environment}
                  - secretRef: {name: raysum-credentials, optional: true}
                resources:
                  requests: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
                  limits: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
                volumeMounts:
                  - {name: data, mountPath: /data}
            volumes:
              - name: data
                persistentVolumeClaim: {claimName: raysum-data}
