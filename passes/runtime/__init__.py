"""From clusters to the ops that TensorFlow's runtime compiles and executes."""

PASSES: dict[str, str] = {
    "tf-annotate-parameter-replication": "parameter_replication",
    "tf-tpu-device-propagation": "device_propagation",
    "tf-tpu-rewrite": "tpu_rewrite",
    "tf-tpu-sharding-identification": "sharding_identification",
    "tf-xla-cluster-formation": "xla_clusters",
    "tf-xla-inline-device-ops": "xla_clusters",
    "tf-xla-rewrite": "xla_rewrite",
    "tf-xla-validate-inputs": "xla_clusters",
}
