#!/usr/bin/env bash
#SBATCH --job-name=raysum
#SBATCH --nodes=2
#SBATCH --gpus-per-node=4
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=24:00:00
#SBATCH --signal=B:TERM@300
#
# --mem=0 asks for all of each node's memory, which --exclusive doesn't. --signal warns this script alone, five minutes
# before the time limit.
#
# Starts Ray on the allocation and runs one job on it. The arguments are those of jobs/submit.sh.
# From the repository's root, on a shared file system, with raysum's environment active:
#   sbatch cluster/slurm.sh train CONFIG corpus=/scratch/corpus output=/scratch/run workers=8
set -euo pipefail

if (($# == 0)) || [[ ! -f cluster/node.py ]]; then
    echo "usage, from the repository's root: sbatch cluster/slurm.sh COMMAND ARGUMENT..." >&2
    exit 2
fi

# Only the driver writes to MLflow, so a file will do. `raysum ui` in this folder shows it.
export MLFLOW_TRACKING_URI=${MLFLOW_TRACKING_URI:-sqlite:///$PWD/mlflow.db}
# For this allocation alone, and only ever in the environment.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_API_SERVER_ADDRESS=http://127.0.0.1:8265
unset RAY_ADDRESS

head_ip=${HEAD_IP:-$(python -c 'import socket; print(socket.gethostbyname(socket.gethostname()))')}
mkdir -p runs
ready=$(mktemp -d "$PWD/runs/slurm-$SLURM_JOB_ID-XXXX")
node=(python cluster/node.py "--address=$head_ip:6379")
temp=/tmp/raysum-$SLURM_JOB_ID
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; wait; rm -r "$ready"' EXIT

# Takes the node's name and the id of the process that starts it.
wait_for() {
    until [[ -e $ready/$1 ]]; do
        if ! kill -0 "$2" 2>/dev/null; then
            echo "Ray didn't start on $1" >&2
            exit 1
        fi
        sleep 1
    done
}

# The head runs beside this script and takes no work. Every host, this one too, gets a worker node.
"${node[@]}" head --cpus=0 --gpus=0 "--temp-dir=$temp-head" "--ready-file=$ready/head" &
started+=($!)
wait_for head $!

mapfile -t hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
for host in "${hosts[@]}"; do
    srun --nodes=1 --ntasks=1 --nodelist="$host" --overlap --whole --export=ALL \
        "${node[@]}" worker "--temp-dir=$temp" "--ready-file=$ready/$host" &
    started+=($!)
done
for index in "${!hosts[@]}"; do
    wait_for "${hosts[index]}" "${started[index + 1]}"
done

# Bash runs a trap only between commands, so the job's log is followed in the background.
bash jobs/submit.sh "$@" &
following=$!
started+=("$following")

# Ray's nodes are stopped on exit, which is after the driver has saved its checkpoint.
save_and_exit() {
    trap '' TERM
    python jobs/drain.py || true
    # The log's last lines say where training stopped. A job that was still being uploaded isn't waited for.
    for _ in {1..10}; do
        kill -0 "$following" 2>/dev/null && sleep 1
    done
    exit 143
}
trap save_and_exit TERM
wait "$following"
