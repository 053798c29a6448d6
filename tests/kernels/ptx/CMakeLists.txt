warpbook_test(ptx_ampere SOURCES ampere_test.cu LIBRARIES warpbook_kernels)
warpbook_test(ptx_hopper SOURCES hopper_test.cu wgmma_test.cu LIBRARIES warpbook_kernels)
warpbook_test(ptx_cluster SOURCES cluster_test.cu LIBRARIES warpbook_kernels)

if(WARPBOOK_BACKEND STREQUAL "cpu")
  warpbook_test(ptx_cluster_faults SOURCES cluster_faults_test.cu LIBRARIES warpbook_kernels)
  add_test(NAME ptx_cluster_faults/sm_86 COMMAND test_ptx_cluster_faults "[before_sm_90]")
  set_tests_properties(ptx_cluster_faults/sm_86 PROPERTIES
    ENVIRONMENT WARPBOOK_SIM_ARCH=86 FAIL_REGULAR_EXPRESSION "No tests ran")
endif()
