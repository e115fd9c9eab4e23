# What `ray job submit` sends with every job. Ray shows it in the dashboard, so it must hold no credential.
# The code and the configs come from the upload; the libraries come from the nodes.
working_dir: .
# As well as everything that git ignores. Hidden files are caches, or may hold credentials.
# A plain ".*" would match the folder itself, and Ray would upload nothing.
excludes: [".[a-zA-Z]*", /tests, /docs, /benchmarks, /cluster]
env_vars:
  # `ray job stop` then acts as Ctrl-C does, and training has time to save a checkpoint. Ray's default is 3 seconds.
  RAY_JOB_STOP_SIGNAL: SIGINT
  RAY_JOB_STOP_WAIT_TIME_S: "300"
  # These turn off telemetry in every process of the job. They repeat PRIVATE in raysum/environment.py.
  RAY_USAGE_STATS_ENABLED: "0"
  RAY_USAGE_STATS_REPORT_URL: "disabled:"
  RAY_TRAIN_ENABLE_PREEMPTION_WATCHER: "0"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""
  HF_HUB_DISABLE_TELEMETRY: "1"
  DISABLE_SAFETENSORS_CONVERSION: "1"
