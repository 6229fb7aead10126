"""Meta graphs and SavedModels: all that a model holds around its graph."""
