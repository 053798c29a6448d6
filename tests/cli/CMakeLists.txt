warpbook_test(cli SOURCES commands_test.cpp own_programs_test.cpp)
add_dependencies(test_cli warpbook saxpy grid_stride)
if(WARPBOOK_BACKEND STREQUAL "cpu")
  target_sources(test_cli PRIVATE unsimulated_test.cpp)
  add_dependencies(test_cli warpbook_checked)
endif()

warpbook_test(conv_and_tour SOURCES conv_test.cpp conv_passes_test.cpp tour_test.cpp
  LIBRARIES warpbook_kernels warpbook_io)
add_dependencies(test_conv_and_tour warpbook)

warpbook_test(bench_command SOURCES bench_test.cpp LIBRARIES warpbook_tuning nlohmann_json::nlohmann_json)
add_dependencies(test_bench_command warpbook)

warpbook_test(compute_sanitizer SOURCES compute_sanitizer_test.cpp LIBRARIES warpbook_sanitize)

warpbook_test(sanitize_command SOURCES sanitize_test.cpp)
add_dependencies(test_sanitize_command warpbook saxpy)
if(WARPBOOK_BACKEND STREQUAL "cpu")
  add_dependencies(test_sanitize_command saxpy_checked)
endif()

# Any other NAME_test.cpp here is a program of its own, test_NAME_command.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER sources EXCLUDE REGEX
     "^(commands|own_programs|unsimulated|conv|conv_passes|tour|bench|compute_sanitizer|sanitize)_test")
foreach(source IN LISTS sources)
  string(REPLACE "_test.cpp" "_command" name ${source})
  warpbook_test(${name} SOURCES ${source} LIBRARIES nlohmann_json::nlohmann_json)
  add_dependencies(test_${name} warpbook)
endforeach()
target_link_libraries(test_classify_command PRIVATE warpbook_classify Threads::Threads)
