file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpbook_bench_primitives STATIC ${sources})
target_link_libraries(warpbook_bench_primitives PUBLIC warpbook_bench warpbook_primitives
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
