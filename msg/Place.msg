# As it was named, such as "the kitchen"
string name
# The command that goes there
string command
# A JPEG of what the first camera saw there; empty without a camera
uint8[] picture
