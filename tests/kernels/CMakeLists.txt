find_package(Threads REQUIRED)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>) # these compute float64 references

add_library(warpbook_kernel_harness STATIC harness.cpp)
target_link_libraries(warpbook_kernel_harness
  PUBLIC warpbook_kernels warpbook_trial warpbook_io warpbook_test_support)

add_library(warpbook_kernel_cases OBJECT conv_fusion_test.cpp conv_gradients_test.cpp
  conv_promises_test.cpp
  conv_shapes_test.cpp conv_specialists_test.cpp conv_transforms_test.cpp depthwise_test.cpp
  depthwise_gradients_test.cpp dgrad_test.cpp wgrad_test.cpp
  divisor_test.cpp gemm_test.cpp narrow_groups_test.cpp packing_test.cpp)
target_link_libraries(warpbook_kernel_cases PUBLIC warpbook_kernel_harness Threads::Threads)
warpbook_test(kernels LIBRARIES warpbook_kernel_cases)

warpbook_test(kernels_huge SOURCES huge_test.cpp LIBRARIES warpbook_kernel_harness)

if(WARPBOOK_BACKEND STREQUAL "cpu") # which can pretend to be an older GPU
  foreach(architecture 75 86)
    add_test(NAME kernels/sm_${architecture} COMMAND test_kernels "[dispatch]")
    set_tests_properties(kernels/sm_${architecture} PROPERTIES
      ENVIRONMENT WARPBOOK_SIM_ARCH=${architecture} FAIL_REGULAR_EXPRESSION "No tests ran")
  endforeach()

  # The same cases, with the kernels under the checker. A finding fails the program.
  warpbook_checked_program(test_kernels
    LIBRARIES warpbook_kernels warpbook_trial warpbook_kernel_cases)
  add_test(NAME kernels/checked COMMAND test_kernels_checked "[checked]")
  add_test(NAME kernels/checked/full COMMAND test_kernels_checked "~[full]~[checked]")
  set_tests_properties(kernels/checked PROPERTIES COST 60) # the longest test must start first
  set_tests_properties(kernels/checked/full PROPERTIES LABELS full)
  set_tests_properties(kernels/checked kernels/checked/full PROPERTIES
    FAIL_REGULAR_EXPRESSION "No tests ran")
  # Silence would prove nothing if the checker saw no kernel. Its counters name those that it saw.
  add_test(NAME kernels/checked/each_kernel COMMAND test_kernels_checked "[racecheck]")
  set_tests_properties(kernels/checked/each_kernel PROPERTIES ENVIRONMENT WARPBOOK_COUNTERS=1
    PASS_REGULAR_EXPRESSION
    "All tests passed.*direct.*fft.*few_channels.*halo.*packing.*winograd.*mma_warp_tile.*simt_loop.*wgmma.*checker: no findings")
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/ptx/CMakeLists.txt)
  add_subdirectory(ptx)
endif()
