rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 900000000
  files:
  - duration:
      nanoseconds: 900000000
    message_count: 66
    path: 20270101-120000-000000-drive-to-the-door.mcap
    starting_time:
      nanoseconds_since_epoch: 1798804800000000000
  message_count: 66
  relative_file_paths:
  - 20270101-120000-000000-drive-to-the-door.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1798804800000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 10
    topic_metadata:
      name: /camera/image_raw
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Image
      type_description_hash: 
        RIHS01_d31d41a9a4c4bc8eae9be757b0beed306564f7526c88ea6a4588fb9582527d47
  - message_count: 10
    topic_metadata:
      name: /odom
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 10
    topic_metadata:
      name: /joint_states
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 10
    topic_metadata:
      name: /scan
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/LaserScan
      type_description_hash: 
        RIHS01_64c191398013af96509d518dac71d5164f9382553fce5c1f8cca5be7924bd828
  - message_count: 8
    topic_metadata:
      name: /cmd_vel
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/Twist
      type_description_hash: 
        RIHS01_9c45bf16fe0983d80e3cfe750d6835843d265a9a6c46bd2e609fcddde6fb8d2a
  - message_count: 8
    topic_metadata:
      name: /cmd_vel_teleop
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/Twist
      type_description_hash: 
        RIHS01_9c45bf16fe0983d80e3cfe750d6835843d265a9a6c46bd2e609fcddde6fb8d2a
  - message_count: 10
    topic_metadata:
      name: /lcil/tick
      offered_qos_profiles: ''
      serialization_format: cdr
      type: lcil_ros/msg/Tick
      type_description_hash: 
        RIHS01_a25d7b788c1169f7a9a41e35afdf52b4da0bcd92b43e0284842713ae31485d2c
  version: 8
