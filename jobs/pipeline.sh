#!/usr/bin/env bash
# Prepare, train and evaluate. The same command again skips what is finished and resumes what isn't.
set -euo pipefail

if (($# < 4)); then
    echo "usage: pipeline INPUT CORPUS CONFIG OUTPUT [--recipe=NAME] [KEY=VALUE]..." >&2
    exit 2
fi
input=$1 corpus=$2 config=$3 output=$4
shift 4
for_prepare=() for_train=()
for argument in "$@"; do
    case $argument in
        --recipe=*) for_prepare+=("$argument") ;;
        --recipe) echo "pipeline: write --recipe=NAME" >&2 && exit 2 ;;
        *) for_train+=("$argument") ;;
    esac
done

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

# Bash runs a trap only between commands, so each step runs in the background while the script waits for it.
step() {
    local status=0
    [[ -z $stopped ]] || exit "$stopped"
    # A background command would otherwise ignore SIGINT.
    (trap - INT && exec python -m raysum "$@") &
    running=$!
    wait "$running" || status=$?
    if [[ -n $stopped ]]; then
        # A signal ends `wait` at once, while the step is still saving its checkpoint.
        until wait; do :; done
        exit "$stopped"
    fi
    return "$status"
}
running="" stopped=""
trap 'stopped=143; kill -TERM "$running" 2>/dev/null || exit 143' TERM
# Ctrl-C and `ray job stop` send SIGINT to the step too, and a second one would stop it without a checkpoint.
trap 'stopped=130' INT

step prepare "$input" --out "$corpus" "${for_prepare[@]}"
step train "$config" "${for_train[@]}" "corpus=$corpus" "output=$output"
step evaluate "$corpus" --model lead --model "${folder%/}/model$options" \
    --predictions "${folder%/}/test-predictions.jsonl$options"
