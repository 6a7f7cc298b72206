# The yard's robot, in the house. Places are learned from its camera alone; its pose serves the plan.
version: 1
name: house
rate_hz: 10
paced_by: camera
pose: odometry
observations:
  camera:
    topic: camera/image_raw
    type: sensor_msgs/msg/Image
    max_age_s: 0.5
  odometry:
    topic: odom
    type: nav_msgs/msg/Odometry
    fields: [twist.twist.linear.x, twist.twist.angular.z]
    max_age_s: 0.5
actions:
  base:
    topic: cmd_vel
    type: geometry_msgs/msg/Twist
    teleop_topic: cmd_vel_teleop
    limits: {linear.x: [-0.3, 0.6], angular.z: [-1.5, 1.5]}
    accelerations: {linear.x: 2.0, angular.z: 8.0}
