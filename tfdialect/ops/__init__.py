"""One module for each family of `tf` ops, with all that is known of each op in one `define`."""
