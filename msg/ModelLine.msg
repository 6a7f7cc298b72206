# The trained model, and each that was learned from the one before. The last is to be in use.
# Published on each change, transient local.
ModelSummary[] models
