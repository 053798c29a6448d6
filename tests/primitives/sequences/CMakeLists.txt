add_library(warpbook_sequence_cases OBJECT attention_test.cpp recurrent_test.cpp references_test.cpp)
target_link_libraries(warpbook_sequence_cases
  PUBLIC warpbook_attention warpbook_recurrent warpbook_primitive_support)
warpbook_test(sequences LIBRARIES warpbook_sequence_cases)

if(WARPBOOK_BACKEND STREQUAL "cpu")
  # With less shared memory, and without clusters or tensor cores.
  foreach(architecture 75 86)
    add_test(NAME sequences/sm_${architecture} COMMAND test_sequences "[dispatch]")
    set_tests_properties(sequences/sm_${architecture} PROPERTIES
      ENVIRONMENT WARPBOOK_SIM_ARCH=${architecture} FAIL_REGULAR_EXPRESSION "No tests ran")
  endforeach()

  warpbook_checked_program(test_sequences
    LIBRARIES warpbook_attention warpbook_recurrent warpbook_trial warpbook_sequence_cases)
  add_test(NAME sequences/checked COMMAND test_sequences_checked "[racecheck]")
  set_tests_properties(sequences/checked PROPERTIES ENVIRONMENT WARPBOOK_COUNTERS=1
    PASS_REGULAR_EXPRESSION "All tests passed.*on_mma.*on_simt.*persistent.*checker: no findings")
endif()
