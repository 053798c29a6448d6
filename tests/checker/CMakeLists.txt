add_executable(access_patterns)
warpbook_sources(access_patterns access_patterns.cu)
target_link_libraries(access_patterns PRIVATE warpbook_common)
warpbook_test(counters SOURCES counters_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
add_dependencies(test_counters access_patterns coalescing transpose)
if(WARPBOOK_BACKEND STREQUAL "cuda") # the profiler needs the GPU to itself
  file(CONFIGURE OUTPUT alone.cmake CONTENT "set_tests_properties(counters PROPERTIES RUN_SERIAL ON)")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/alone.cmake)
endif()

if(WARPBOOK_BACKEND STREQUAL "cpu")
  warpbook_checked_program(access_patterns
    SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/access_patterns.cu LIBRARIES warpbook_common)
  add_dependencies(test_counters access_patterns_checked coalescing_checked transpose_checked)

  file(GLOB cases CONFIGURE_DEPENDS cases/*.cu)
  add_library(checker_cases_main OBJECT cases/main.cpp) # which is not itself checked
  target_link_libraries(checker_cases_main PRIVATE warpbook_common)
  warpbook_checked_program(checker_cases SOURCES ${cases} LIBRARIES warpbook_common checker_cases_main)
  warpbook_test(checker SOURCES findings_test.cpp)
  add_dependencies(test_checker checker_cases_checked)

  # Never built: it tells the linter how to read the cases.
  add_library(checker_cases_for_lint OBJECT EXCLUDE_FROM_ALL)
  warpbook_sources(checker_cases_for_lint ${cases})
  target_link_libraries(checker_cases_for_lint PRIVATE warpbook_common)
endif()
