# The places that the model in use knows. Published on each change, transient local.
Place[] places
