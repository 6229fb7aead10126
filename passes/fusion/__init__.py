"""Fusing layers."""

PASSES: dict[str, str] = {
    "tf-fold-batch-norms": "batch_norms",
    "tf-fused-kernel-matcher": "kernels",
    "tf-optimize": "optimize",
}
