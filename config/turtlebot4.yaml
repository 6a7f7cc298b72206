# TurtleBot 4, Standard or Lite, on Jazzy. Undock it first: docked, its lidar and camera are off.
#
# Checked against turtlebot/turtlebot4_robot (jazzy): turtlebot4_bringup/launch/{robot,joy_teleop,
# rplidar}.launch.py, turtlebot4_bringup/config/ and turtlebot4_diagnostics' diagnostics_updater.py;
# and iRobotEducation/create3_docs: docs/api/{ros2,odometry,safety}.md and docs/releases/h_2_5.md.
# Not checked: a real robot, the lidar's rate, and the QoS of the base, whose firmware is closed.
#
# The base stops 0.5 s after its last command, and reverses only a short way.
#
# On Humble: write type: geometry_msgs/msg/Twist.
# On a weak network: use .../image_raw/compressed with sensor_msgs/msg/CompressedImage, or remove
# the camera.
# With a robot namespace: give --namespace.
version: 1
name: turtlebot4
rate_hz: 10
observations:
  camera:
    topic: oakd/rgb/preview/image_raw
    type: sensor_msgs/msg/Image
    size: [72, 72]  # from 250x250
    max_age_s: 0.4  # 30 Hz
  scan:
    topic: scan
    type: sensor_msgs/msg/LaserScan
    max_age_s: 0.5
  odometry:
    topic: odom
    type: nav_msgs/msg/Odometry
    max_age_s: 0.4  # 20 Hz
actions:
  base:
    # The robot's own gamepad publishes here, so there is no teleop_topic. It is recorded as it is,
    # and neither these limits nor lcil/stop hold it back. With L1 it gives 0.2 m/s and 0.5 rad/s.
    topic: cmd_vel
    type: geometry_msgs/msg/TwistStamped
    # The base allows 0.306 m/s, and the gamepad's turbo 1.9 rad/s.
    limits: {linear.x: [-0.2, 0.2], angular.z: [-1.0, 1.0]}
