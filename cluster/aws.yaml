# For Ray's VM launcher: ray up cluster/aws.yaml
# Set the image, the region and the workers' instance profile. Keep corpora and runs on S3, since nodes share no disk.
cluster_name: raysum
# `ray up` copies your ~/.ray/auth_token to the nodes, and makes one first if there is none.
auth_mode: token
max_workers: 4
idle_timeout_minutes: 10

provider:
  # The launcher's own security group lets in only SSH from outside.
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

docker:
  # Built from cluster/Dockerfile, in a registry that the nodes can pull from.
  image: registry.example.com/raysum:0.1.0
  container_name: raysum
  run_options:
    - --ulimit=nofile=65536:65536
    # S3 credentials come from each node's instance role.
    - --env=AWS_EC2_METADATA_DISABLED=false
    # Only drivers write to MLflow, and they run on the head. `ray down` deletes this file with the head's disk.
    - --env=MLFLOW_TRACKING_URI=sqlite:////home/ubuntu/mlflow/mlflow.db

head_node_type: head
available_node_types:
  head:
    # It runs the jobs' drivers and no other work.
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  gpu:
    # With no GPU node up, device=auto would choose the CPU, and prepare would have nowhere to run.
    min_workers: 1
    max_workers: 4
    resources: {}
    node_config:
      # Add an ImageId whose NVIDIA driver supports the image's CUDA, if the launcher's default is too old.
      InstanceType: g5.2xlarge
      # The launcher gives only the head a role. This one needs to read and write your bucket.
      IamInstanceProfile: {Name: raysum-worker}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}

# The image has everything; the launcher's defaults would install another Ray.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

# `ray stop` acts inside the node's container only, and lets `ray up` restart a running cluster.
head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
