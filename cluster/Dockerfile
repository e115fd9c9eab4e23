# From the repository's root: docker build -f cluster/Dockerfile -t raysum .
# The "devel" image, since DeepSpeed looks for nvcc on a GPU node. Its CUDA must be the one that PyTorch was built for.
FROM nvidia/cuda:13.0.2-devel-ubuntu24.04

# KubeRay's probes use wget, and Ray's VM launcher uses rsync and ssh. Ubuntu drops old versions, so pins would break.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openssh-client python3-dev python3-venv rsync wget \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH

WORKDIR /opt/raysum
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY raysum raysum
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --constraint constraints.txt .
COPY configs configs
COPY jobs jobs

# Nothing phones home. These are PRIVATE in raysum/environment.py, which Ray's and MLflow's servers never import.
ENV RAY_USAGE_STATS_ENABLED="0" \
    RAY_USAGE_STATS_REPORT_URL="disabled:" \
    RAY_TRAIN_ENABLE_PREEMPTION_WATCHER="0" \
    MLFLOW_DISABLE_TELEMETRY="true" \
    MLFLOW_MODEL_CATALOG_URI="" \
    HF_HUB_DISABLE_TELEMETRY="1" \
    DISABLE_SAFETENSORS_CONVERSION="1"
ENV RAY_AUTH_MODE="token" \
    HOME="/home/ubuntu"

USER 1000:1000
WORKDIR /home/ubuntu
# With this file in its home, Ray's head asks no cloud's metadata address where it is running.
RUN echo '{}' > ray_bootstrap_config.yaml
CMD ["raysum", "--help"]
