cmake_minimum_required(VERSION 3.20)
project(lcil_ros)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces)

# The generated messages already make a Python package of this name, with its own __init__.py.
file(GLOB modules CONFIGURE_DEPENDS lcil_ros/*)
list(FILTER modules EXCLUDE REGEX "/__(init|pycache)__[^/]*$")
foreach(module ${modules})
  if(IS_DIRECTORY "${module}")
    install(DIRECTORY "${module}" DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
      PATTERN "__pycache__" EXCLUDE)
  else()
    install(FILES "${module}" DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
  endif()
endforeach()

function(install_program name entry_module destination)
  configure_file(cmake/program.py.in "programs/${name}" @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
      GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/programs/${name}" DESTINATION "${destination}")
endfunction()

install_program(lcil lcil_ros.cli.main bin)
foreach(node console control courier learner recorder simulator speech)
  install_program(${node} lcil_ros.nodes.${node} lib/${PROJECT_NAME})
endforeach()

install(DIRECTORY config launch models DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE)
install(FILES requirements.txt DESTINATION share/${PROJECT_NAME})

ament_export_dependencies(rosidl_default_runtime)
ament_package()
