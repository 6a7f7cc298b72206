# The simulated world from above, which the policy never sees.
uint32 seed
Shape robot
Shape[] shapes
# The changes that sim/switch takes, and those of them that are on
string[] switches
string[] switched_on
