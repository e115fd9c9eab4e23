#!/usr/bin/env bash
# Runs a raysum command, or the pipeline, as a Ray job on this checkout's code.
set -euo pipefail

usage() {
    cat <<'TEXT'
usage: jobs/submit.sh [--no-wait] [--submission-id=ID] COMMAND ARGUMENT...

COMMAND is prepare, train, tune, evaluate or summarize, with the arguments that raysum takes,
or: pipeline INPUT CORPUS CONFIG OUTPUT [--recipe=NAME] [KEY=VALUE]...
Options before COMMAND go to `ray job submit`, and take the form --name or --name=value.
The cluster is the one at RAY_API_SERVER_ADDRESS, such as http://127.0.0.1:8265.
TEXT
}

refuse() {
    echo "submit.sh: $1" >&2
    exit 2
}

for argument in "$@"; do
    if [[ $argument =~ ://[^/@]*:[^@?]*@ || $argument =~ ://.*[?\&]sig= ]]; then
        refuse "a URI holds a credential, and Ray logs a job's arguments. Put it in the nodes' environment"
    fi
done

options=(--runtime-env=jobs/runtime-env.yaml)
while [[ ${1:-} == -* && $1 != -h && $1 != --help ]]; do
    options+=("$1")
    shift
done

case ${1:-} in
    prepare | train | tune | evaluate | summarize) entrypoint=(python -m raysum "$@") ;;
    pipeline) entrypoint=(bash jobs/pipeline.sh "${@:2}") ;;
    -h | --help) usage && exit 0 ;;
    *) usage >&2 && exit 2 ;;
esac

# Ray would otherwise pick any Ray that it finds running on this machine.
if [[ -z ${RAY_API_SERVER_ADDRESS:-}${RAY_ADDRESS:-} && " ${options[*]}" != *" --address="* ]]; then
    refuse "set RAY_API_SERVER_ADDRESS to the cluster's dashboard, such as http://127.0.0.1:8265"
fi

cd "$(dirname "${BASH_SOURCE[0]}")/.."
exec ray job submit "${options[@]}" -- "${entrypoint[@]}"
