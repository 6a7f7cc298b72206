# The simulated car of the L-CIL paper's experiments. It knows its place and its heading.
version: 1
name: town
rate_hz: 10
paced_by: pose
observations:
  pose:
    topic: odom
    type: nav_msgs/msg/Odometry
    fields:
      - pose.pose.position.x
      - pose.pose.position.y
      - pose.pose.orientation.z
      - pose.pose.orientation.w
    max_age_s: 0.5
actions:
  base:
    topic: cmd_vel
    type: geometry_msgs/msg/Twist
    teleop_topic: cmd_vel_teleop
    limits: {linear.x: [0.0, 6.0], angular.z: [-3.0, 3.0]}
    accelerations: {linear.x: 20.0, angular.z: 30.0}
