# The CMake targets in the PyPI builds of ROS list include folders of the machine that built them,
# which CMake rejects. Pass this file as CMAKE_PROJECT_INCLUDE to drop those folders.
function(drop_missing_include_folders)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target ${targets})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(folders)
      set(present "")
      foreach(folder ${folders})
        if(EXISTS "${folder}" OR folder MATCHES "\\$<")
          list(APPEND present "${folder}")
        endif()
      endforeach()
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${present}")
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL drop_missing_include_folders)
