#!/usr/bin/env bash
# Prepare, train and evaluate. The same command again skips what is finished and resumes what isn't.
set -euo pipefail

if (($# < 4)); then
    echo "usage: pipeline INPUT CORPUS CONFIG OUTPUT [KEY=VALUE]..." >&2
    exit 2
fi
input=$1 corpus=$2 config=$3 output=$4
shift 4

# A URI's options stay at its end.
folder=${output%%\?*}
options=${output#"$folder"}

python -m raysum prepare "$input" --out "$corpus"
python -m raysum train "$config" "$@" "corpus=$corpus" "output=$output"
python -m raysum evaluate "$corpus" --model lead --model "${folder%/}/model$options" \
    --predictions "${folder%/}/test-predictions.jsonl$options"
