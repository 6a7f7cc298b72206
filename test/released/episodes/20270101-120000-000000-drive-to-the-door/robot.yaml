version: 1
name: rover
rate_hz: 10.0
observations:
  camera:
    topic: camera/image_raw
    type: sensor_msgs/msg/Image
    size:
    - 16
    - 16
  odometry:
    topic: odom
    type: nav_msgs/msg/Odometry
    fields:
    - pose.pose.position.x
    - pose.pose.orientation.z
    - pose.pose.orientation.w
  mast:
    topic: joint_states
    type: sensor_msgs/msg/JointState
    joints:
    - pan
    - tilt
  scan:
    topic: scan
    type: sensor_msgs/msg/LaserScan
    bins: 2
actions:
  base:
    topic: cmd_vel
    type: geometry_msgs/msg/Twist
    limits:
      linear.x:
      - -0.5
      - 0.5
      angular.z:
      - -2.0
      - 2.0
    teleop_topic: cmd_vel_teleop
