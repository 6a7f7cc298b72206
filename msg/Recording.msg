# What the recorder is doing. Published on each change, transient local.
# Of the take that is being recorded; empty if there is none
string[] sentences
# Whether that take began by itself, when a human answered a request or took over
bool is_lesson
# What is wrong with the take's streams, if anything
string warning
# How the latest take ended
string ending
