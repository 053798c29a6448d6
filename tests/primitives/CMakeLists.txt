add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>) # these compute float64 references

add_library(warpbook_primitive_support STATIC support.cpp)
target_link_libraries(warpbook_primitive_support
  PUBLIC warpbook_trial warpbook_io warpbook_test_support)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "huge_test\\.cpp$")
add_library(warpbook_primitive_cases OBJECT ${sources})
target_link_libraries(warpbook_primitive_cases PUBLIC warpbook_primitives warpbook_primitive_support)
warpbook_test(primitives LIBRARIES warpbook_primitive_cases)

# A program of its own, so that it can be skipped.
file(GLOB huge_sources CONFIGURE_DEPENDS *huge_test.cpp sequences/huge_test.cpp)
warpbook_test(primitives_huge SOURCES ${huge_sources}
  LIBRARIES warpbook_attention warpbook_primitive_support)

if(WARPBOOK_BACKEND STREQUAL "cpu")
  # Without asynchronous copies or clusters, and with less shared memory.
  add_test(NAME primitives/sm_75 COMMAND test_primitives "[checked]")
  set_tests_properties(primitives/sm_75 PROPERTIES
    ENVIRONMENT WARPBOOK_SIM_ARCH=75 FAIL_REGULAR_EXPRESSION "No tests ran")

  # The same cases, with the kernels under the checker. A finding fails the program.
  warpbook_checked_program(test_primitives
    LIBRARIES warpbook_primitives warpbook_trial warpbook_primitive_cases)
  add_test(NAME primitives/checked COMMAND test_primitives_checked "[checked]")
  set_tests_properties(primitives/checked PROPERTIES FAIL_REGULAR_EXPRESSION "No tests ran")
endif()

add_subdirectory(sequences)
