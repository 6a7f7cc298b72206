# An SO-101 follower with its leader arm and two cameras, on ros2_control.
#
# The SO-101 has several community drivers. This is checked against
# legalaspro/so101-ros-physical-ai (main): so101_bringup/launch/{follower,leader,cameras}.launch.py,
# so101_bringup/config/{ros2_control,cameras,recording}/ and so101_description/urdf/.
# Not checked: a real arm, and the other drivers. For those, let lcil init draft the file.
#
# Start follower.launch.py, leader.launch.py and cameras.launch.py. Do not start teleop.launch.py:
# its relay would command the follower too. The controller holds its last position for ever.
#
# With fewer cameras: remove them here.
# With arm_controller:=trajectory_controller: write the topic
# follower/trajectory_controller/joint_trajectory and the type trajectory_msgs/msg/JointTrajectory.
# follower_split.launch.py gives the gripper an action server, which cannot be commanded.
version: 1
name: so101
rate_hz: 20
observations:
  joints:
    topic: follower/joint_states  # 100 Hz
    type: sensor_msgs/msg/JointState
    joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll, gripper]
  wrist:
    topic: follower/image_raw/compressed  # 640x480 at 30 Hz, reliable
    type: sensor_msgs/msg/CompressedImage
  overhead:
    topic: static_camera/image_raw/compressed
    type: sensor_msgs/msg/CompressedImage
actions:
  arm:
    topic: follower/forward_controller/commands
    type: std_msgs/msg/Float64MultiArray
    command: position
    # In the order of the controller's own 'joints' parameter.
    joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll, gripper]
    # The URDF's, in radians, rounded inwards.
    limits:
      shoulder_pan: [-1.91, 1.91]
      shoulder_lift: [-1.74, 1.74]
      elbow_flex: [-1.69, 1.69]
      wrist_flex: [-1.65, 1.65]
      wrist_roll: [-2.74, 2.84]
      gripper: [-0.17, 1.74]
    speeds: 1.0  # rad/s; the URDF allows 10
    teleop_topic: leader/joint_states
    teleop_type: sensor_msgs/msg/JointState
