#!/usr/bin/env bash
# Prepare, train and evaluate. The same command again skips what is finished and resumes what isn't.
set -euo pipefail

if (($# < 4)); then
    echo "usage: pipeline INPUT CORPUS CONFIG OUTPUT [KEY=VALUE]..." >&2
    exit 2
fi
input=$1 corpus=$2 config=$3 output=$4
shift 4

# `train` would refuse these too, but only after the corpus is prepared.
if [[ $output != /* && $output != *://* ]]; then
    echo "pipeline: $output: in a Ray job, OUTPUT must be an absolute path or a storage URI" >&2
    exit 2
fi
if [[ -z ${MLFLOW_TRACKING_URI:-} ]]; then
    echo "pipeline: set MLFLOW_TRACKING_URI on the cluster's head, or MLflow's records would be lost" >&2
    exit 2
fi

# A URI's options stay at its end.
folder=${output%%\?*}
options=${output#"$folder"}

python -m raysum prepare "$input" --out "$corpus"
python -m raysum train "$config" "$@" "corpus=$corpus" "output=$output"
python -m raysum evaluate "$corpus" --model lead --model "${folder%/}/model$options" \
    --predictions "${folder%/}/test-predictions.jsonl$options"
