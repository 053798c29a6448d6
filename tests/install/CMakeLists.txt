if(WARPBOOK_INSTALL)
  warpbook_test(install SOURCES command_test.cpp installation.cpp package_test.cpp)
  add_dependencies(test_install installable)
  target_compile_definitions(test_install PRIVATE
    CMAKE_PROGRAM="${CMAKE_COMMAND}" CMAKE_GENERATOR="${CMAKE_GENERATOR}"
    CXX_COMPILER="${CMAKE_CXX_COMPILER}" TOOLKIT_PROGRAMS="${CUDAToolkit_BIN_DIR}")
endif()
