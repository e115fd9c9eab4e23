# For Ray's VM launcher: ray up cluster/aws.yaml
# Set the region, ImageId, the image and its registry, and make the two instance profiles: see docs/cluster.md.
# Keep corpora and runs on S3, since nodes share no disk.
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
  image: ACCOUNT.dkr.ecr.us-west-2.amazonaws.com/raysum:0.1.0
  container_name: raysum
  run_options:
    - --ulimit=nofile=65536:65536
    # S3 credentials come from each node's instance role.
    - --env=AWS_EC2_METADATA_DISABLED=false
    # Only drivers write to MLflow, and they run on the head. `ray down` deletes this file with the head's disk.
    - --env=MLFLOW_TRACKING_URI=sqlite:////home/ubuntu/mlflow/mlflow.db

# This runs on each host before the image is pulled, with the host's instance profile.
initialization_commands:
  - >-
    aws ecr get-login-password --region us-west-2
    | docker login --username AWS --password-stdin ACCOUNT.dkr.ecr.us-west-2.amazonaws.com

head_node_type: head
available_node_types:
  head:
    # It runs the jobs' drivers and no other work.
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      # It needs Docker, the AWS CLI, and NVIDIA's driver 580 or later. The launcher's default is too old for CUDA 13.
      ImageId: &machine_image ami-SET-THIS
      # The head launches the workers. The launcher's own role lacks iam:PassRole, so it couldn't give them theirs.
      IamInstanceProfile: {Name: raysum-head}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  gpu:
    # With no GPU node up, device=auto would choose the CPU, and prepare would have nowhere to run.
    min_workers: 1
    max_workers: 4
    resources: {}
    node_config:
      InstanceType: g5.2xlarge
      ImageId: *machine_image
      # It needs to pull the image, and to read and write your bucket.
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
