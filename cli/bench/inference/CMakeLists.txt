file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpbook_bench_inference STATIC ${sources})
target_link_libraries(warpbook_bench_inference PUBLIC warpbook_bench
                      PRIVATE warpbook_nn fmt::fmt nlohmann_json::nlohmann_json)
