# A simulated base in a maze. It has a map, and its odometry is in the map's frame.
version: 1
name: maze
rate_hz: 10
paced_by: odometry
pose: odometry
map: {topic: map, radius_m: 0.15, speed: 0.5}
procedure: {topic: expert/search, type: lcil_ros/msg/Search}
observations:
  odometry:
    topic: odom
    type: nav_msgs/msg/Odometry
    max_age_s: 0.5
actions:
  base:
    topic: cmd_vel
    type: geometry_msgs/msg/Twist
    teleop_topic: cmd_vel_teleop
    limits: {linear.x: [-0.3, 0.6], angular.z: [-2.0, 2.0]}
    accelerations: {linear.x: 1.5, angular.z: 6.0}
