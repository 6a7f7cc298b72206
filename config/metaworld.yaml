# Meta-World's simulated arm: a hand that takes speeds, as under MoveIt Servo, and a gripper.
# One of its steps is a tick here, so it runs at an eighth of its own pace.
version: 1
name: metaworld
rate_hz: 10
paced_by: scene
procedure: {topic: expert/steps, type: lcil_ros/msg/Steps}
observations:
  joints:
    topic: joint_states
    type: sensor_msgs/msg/JointState
    joints: [gripper]
    max_age_s: 0.5
  scene:  # the hand, the poses of two things, and the goal
    topic: scene
    type: std_msgs/msg/Float32MultiArray
    fields: [data]
    max_age_s: 0.5
actions:
  hand:
    topic: hand/twist
    type: geometry_msgs/msg/TwistStamped
    teleop_topic: hand/twist_teleop
    limits: {linear.x: [-0.1, 0.1], linear.y: [-0.1, 0.1], linear.z: [-0.1, 0.1]}
    accelerations: {linear.x: 2.0, linear.y: 2.0, linear.z: 2.0}
  jaws:
    topic: gripper_controller/commands
    type: std_msgs/msg/Float64MultiArray
    command: position
    limits: {gripper: [-1.0, 1.0]}  # open to closed
    speeds: 20.0
