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
