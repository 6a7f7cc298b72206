# An expert's working at one moment, or a policy's: the steps that it sees ahead, the present one first.
# What each step is, such as "above the puck". None at all says that the task is done.
string[] names
# The same count of numbers for each step, one step after another, such as x y z of a waypoint
float32[] numbers
# Where the robot is now, in those numbers; may be empty
float32[] start
