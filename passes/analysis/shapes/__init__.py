"""Shape inference: what is known of every tensor in a module. It edits nothing; `transforms.refine` does.

Each op's definition has its shape rule, `flows` says where values go with no rule, and `solver` runs both
to a fixed point.
"""
