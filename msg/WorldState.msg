# The simulator's own view, which the policy never sees.
# The object that the robot stands still at; empty if none
string at
bool collided
# Whether the scripted teacher is driving
bool teaching
