# A thing on a simulator's map, in metres and radians.
string name
# One of: ball, box
string kind
float64 x
float64 y
float64 heading
# Along the heading, and across it
float64 length
float64 width
# As #rrggbb
string colour
