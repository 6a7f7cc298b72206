# What the control node is doing. Published on each change, transient local.
builtin_interfaces/Time stamp
# One of: idle, running, asking, teleop, stopped
string mode
# The command that is running, or that the robot asks to be shown
string command
# The command as the policy's decoder rebuilds it; empty for a policy without one
string read_back
# Why the mode last changed
string detail
# The folder of the model in use; empty without one
string model
# One sentence for each task that the model knows
string[] taught
