# What the learner is doing. Published on each change, transient local.
builtin_interfaces/Time stamp
# One of: preparing, idle, learning, failed
string state
# From 0 to 1, while learning
float64 progress
string detail
# The folder of the model that it has just made, if so
string model
