add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>) # these compute float64 references

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "huge_test\\.cpp$")
add_library(warpbook_primitive_cases OBJECT ${sources})
target_link_libraries(warpbook_primitive_cases
  PUBLIC warpbook_primitives warpbook_trial warpbook_io warpbook_test_support)
warpbook_test(primitives LIBRARIES warpbook_primitive_cases)

if(WARPBOOK_BACKEND STREQUAL "cpu")
  # The same cases, with the kernels under the checker. A finding fails the program.
  warpbook_checked_program(test_primitives
    LIBRARIES warpbook_primitives warpbook_trial warpbook_primitive_cases)
  add_test(NAME primitives/checked COMMAND test_primitives_checked "[checked]")
  set_tests_properties(primitives/checked PROPERTIES FAIL_REGULAR_EXPRESSION "No tests ran")
endif()
