# A search over a grid that spreads from the goal, an expert's or a policy's.
uint8 UNREACHED=0
uint8 BLOCKED=1
uint8 GOAL=2
# A reached cell holds its move towards the goal: to the next or the last column, or row.
uint8 PLUS_X=3
uint8 MINUS_X=4
uint8 PLUS_Y=5
uint8 MINUS_Y=6

uint32 columns
# Row after row, as in a nav_msgs/OccupancyGrid
uint8[] cells
# The round in which each cell was reached: 1 beside the goal. It is 0 for the others.
int32[] rounds
# The rest is only for drawing: metres a cell, x y and heading of the first cell's corner,
# and the columns and rows of the path that was found, in pairs
float64 resolution
float64[3] origin
float32[] path
