# Published on each tick of a running command. The robot asks when score passes threshold.
builtin_interfaces/Time stamp
float64 score
float64 threshold
# What the score is made of, on the score's own scale
string[] part_names
float64[] parts
