# The robot has stopped, and asks to be shown a command.
builtin_interfaces/Time stamp
string command
string reason
# Both are 0 when the command was never taught
float64 score
float64 threshold
