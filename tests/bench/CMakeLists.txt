warpbook_test(bench SOURCES contest_test.cpp cufft_test.cpp tables_test.cpp LIBRARIES warpbook_bench)
warpbook_test(bench_gemm SOURCES gemm_test.cpp LIBRARIES warpbook_bench_gemm fmt::fmt)

warpbook_test(bench_primitives SOURCES primitives_test.cpp
              LIBRARIES warpbook_bench_primitives fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(test_bench_primitives warpbook)
find_package(Python3 3.11 QUIET COMPONENTS Interpreter) # warpbook itself needs none
if(Python3_FOUND)
  target_compile_definitions(test_bench_primitives PRIVATE WARPBOOK_PYTHON="${Python3_EXECUTABLE}"
                             WARPBOOK_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/pytorch_primitives.py")
endif()

warpbook_test(bench_inference SOURCES inference_test.cpp
              LIBRARIES warpbook_bench_inference nlohmann_json::nlohmann_json)
add_dependencies(test_bench_inference warpbook)

warpbook_test(bench_sequences SOURCES sequences_test.cpp
              LIBRARIES warpbook_bench_sequences nlohmann_json::nlohmann_json)
add_dependencies(test_bench_sequences warpbook)
if(Python3_FOUND)
  target_compile_definitions(test_bench_sequences PRIVATE WARPBOOK_PYTHON="${Python3_EXECUTABLE}"
                             WARPBOOK_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/pytorch_sequences.py")
endif()
