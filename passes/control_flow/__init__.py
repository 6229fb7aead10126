"""Control flow."""

PASSES: dict[str, str] = {
    "tf-functionalize-control-flow": "functionalize",
    "run-tf-graph-optimization": "functionalize",
    "tf-lower-functional-control-flow": "to_dataflow",
    "tf-functional-control-flow-to-regions": "to_regions",
    "tf-region-control-flow-to-functional": "to_functional",
    "convert-tf-control-flow-to-scf": "to_scf",
}
