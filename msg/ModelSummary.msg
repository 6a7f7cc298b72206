string folder
# Seconds since 1970
float64 made
# One sentence for each task that it knows
string[] taught
uint32 episodes
