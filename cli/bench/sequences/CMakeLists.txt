add_library(warpbook_bench_sequences STATIC
            attention.cpp contest.cpp recurrent.cpp report.cpp verdicts.cpp)
target_link_libraries(warpbook_bench_sequences PUBLIC warpbook_bench_primitives
                      PRIVATE warpbook_attention warpbook_recurrent fmt::fmt
                              nlohmann_json::nlohmann_json Threads::Threads)

if(CUDNN_FOUND)
  target_sources(warpbook_bench_sequences PRIVATE cudnn_rnn.cpp)
  target_include_directories(warpbook_bench_sequences SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
else()
  target_sources(warpbook_bench_sequences PRIVATE cudnn_rnn_absent.cpp)
endif()
