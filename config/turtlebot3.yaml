# TurtleBot3 Burger, Waffle or Waffle Pi, on Jazzy or later.
#
# Checked against ROBOTIS-GIT/turtlebot3 (jazzy and humble): turtlebot3_bringup/param/,
# turtlebot3_node/src/{turtlebot3,odometry}.cpp and turtlebot3_teleop's teleop_keyboard.py;
# ROBOTIS-GIT/ld08_driver: src/main.cpp; ROBOTIS-GIT/OpenCR: turtlebot3_ros2's turtlebot3.cpp; and
# ROBOTIS-GIT/turtlebot3_simulations: turtlebot3_burger/model.sdf.
# Not checked: a real robot, and the scan rates of real lidars.
#
# THE DRIVER HAS NO COMMAND TIMEOUT. If the control node is killed or the network fails, the robot
# drives on at its last speed. Stay where you can pick it up.
#
# On Humble: write type: geometry_msgs/msg/Twist.
# In Gazebo: give --use-sim-time.
# With a camera (camera.launch.py): add it under observations, or let lcil init draft the file.
version: 1
name: turtlebot3
rate_hz: 10
observations:
  scan:
    topic: scan
    type: sensor_msgs/msg/LaserScan
    max_age_s: 0.6  # 5 Hz in the simulator; best effort from the LDS-02
  odometry:
    topic: odom
    type: nav_msgs/msg/Odometry
    max_age_s: 0.4  # 20 Hz, reliable
actions:
  base:
    topic: cmd_vel
    type: geometry_msgs/msg/TwistStamped
    # ros2 run turtlebot3_teleop teleop_keyboard --ros-args -r cmd_vel:=cmd_vel_teleop
    teleop_topic: cmd_vel_teleop
    # A Burger can do 0.22 m/s and 2.84 rad/s, and a Waffle 0.26 and 1.82.
    limits: {linear.x: [-0.15, 0.15], angular.z: [-1.2, 1.2]}
