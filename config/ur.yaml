# A Universal Robots arm, without a gripper or a camera, on Humble, Jazzy or Kilted.
#
# Checked against UniversalRobots/Universal_Robots_ROS2_Driver (humble, jazzy, kilted and main):
# ur_robot_driver/launch/ur_control.launch.py, and on jazzy ur_robot_driver/config/; and
# UniversalRobots/Universal_Robots_ROS2_Description: config/ur5e/joint_limits.yaml.
# Not checked: a real arm or URSim, and the limits of models other than the UR5e.
#
# THESE LIMITS ARE THE JOINTS' WHOLE RANGES, and know nothing of your table or of people. Narrow
# them to your task, and keep the robot's own safety limits and its emergency stop.
# The External Control program must be running on the pendant.
#
# On the driver's main branch: the controller is joint_trajectory_controller.
# With a tf_prefix: put it before each joint's name.
# Drive with the keys of lcil record, or add a leader arm or a gamepad: see docs/actions.md.
version: 1
name: ur
rate_hz: 20
observations:
  joints:
    topic: joint_states  # 500 Hz, or 125 Hz from a CB3
    type: sensor_msgs/msg/JointState
    joints:
      - shoulder_pan_joint
      - shoulder_lift_joint
      - elbow_joint
      - wrist_1_joint
      - wrist_2_joint
      - wrist_3_joint
actions:
  arm:
    topic: scaled_joint_trajectory_controller/joint_trajectory
    type: trajectory_msgs/msg/JointTrajectory
    joints:
      - shoulder_pan_joint
      - shoulder_lift_joint
      - elbow_joint
      - wrist_1_joint
      - wrist_2_joint
      - wrist_3_joint
    limits:
      shoulder_pan_joint: [-6.28, 6.28]
      shoulder_lift_joint: [-6.28, 6.28]
      elbow_joint: [-3.14, 3.14]
      wrist_1_joint: [-6.28, 6.28]
      wrist_2_joint: [-6.28, 6.28]
      wrist_3_joint: [-6.28, 6.28]
    speeds: 0.25  # rad/s; a UR5e can do 3.14
