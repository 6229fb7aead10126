"""Shape inference: what is known of every tensor in a module. It edits nothing; `rewrite.refine` does.

`rules/` has the table of shape rules, `flows` says where values go with no rule, and `solver` runs both
to a fixed point.
"""
