"""`--check-semantics`: runs a module on invented inputs before and after a pass, and compares."""
