<?xml version="1.0" encoding="UTF-8"?>
<!-- Shared memory with room for whole camera frames. Fast DDS's own segment has 512 KiB. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>roomy_memory</transport_id>
        <type>SHM</type>
        <segment_size>16777216</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="lcil" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>roomy_memory</transport_id>
        </userTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
