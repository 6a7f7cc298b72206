# One tick of the control node. With the raw messages, it lets a recording be replayed exactly.
builtin_interfaces/Time stamp
string mode
# The command in force when the tick came, and who gave it: nobody, human or policy
float64[] held
string held_by
# The observations used, each with the CRC-32 of its serialised message; empty after a fault
string[] sources
uint32[] checksums
# Why the observations could not be used, if so
string fault
# The latest lesson: a stretch in which a human's driving shows a command that was broken off.
# While it lasts it has sentences, and the ticks and summed commands of the run before it.
# Afterwards it has an ending: finished, partial or interrupted.
uint32 lesson
string[] lesson_sentences
float64[] lesson_progress
string lesson_ending
