# What is tested stays optimised. Optimising the assertions would only slow the build.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
add_subdirectory(support)

# warpbook_test(NAME [SOURCES file...] [LIBRARIES target...]) builds bin/test_NAME from .cpp and .cu
# files. CTest runs its cases tagged [full] as NAME/full, with the label "full", and the rest as NAME.
function(warpbook_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(arg_UNPARSED_ARGUMENTS OR NOT (arg_SOURCES OR arg_LIBRARIES))
    message(FATAL_ERROR "usage: warpbook_test(NAME [SOURCES file...] [LIBRARIES target...])")
  endif()
  add_executable(test_${name})
  warpbook_sources(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE warpbook_test_support warpbook_common ${arg_LIBRARIES})

  # CTest reads this file when it starts, so the build never runs a test program.
  set(registration ${CMAKE_CURRENT_BINARY_DIR}/test_${name}.cmake)
  file(GENERATE OUTPUT ${registration} CONTENT "\
include([[${PROJECT_SOURCE_DIR}/cmake/RegisterCatchProgram.cmake]])
register_catch_program(${name} [[$<TARGET_FILE:test_${name}>]])
")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${registration})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM suites support/CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
