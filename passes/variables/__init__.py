"""Freezing, refs, and the values that calls and loops pass along."""

PASSES: dict[str, str] = {
    "tf-freeze-variables": "freeze",
    "tf-refs-to-resources": "references",
    "tf-readonly-references-to-resources": "references",
    "tf-remove-unused-arguments": "unused_arguments",
    "tf-remove-unused-while-results": "while_results",
    "tf-hoist-loop-invariant": "loop_invariants",
    "loop-invariant-code-motion": "loop_invariants",
}
