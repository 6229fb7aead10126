"""Decomposition, and lowering to StableHLO."""

PASSES: dict[str, str] = {
    "tf-decompose-ops": "decompose",
    "test-tf-lower-tf": "decompose",
    "tf-lower-quantized": "decompose",
    "tf-einsum": "products",
    "tf-batch-matmul-to-tf-einsum": "products",
    "tf-unroll-batch-matmul": "products",
    "tf-broadcast-fold": "broadcasts",
    "tf-to-stablehlo": "to_stablehlo",
}
