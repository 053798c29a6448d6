# The framework is host code alone: every kernel that it launches is in kernels/.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpbook_nn)
warpbook_sources(warpbook_nn ${sources})
target_link_libraries(warpbook_nn PUBLIC warpbook_kernels warpbook_attention warpbook_recurrent
                      PRIVATE warpbook_io)
add_library(warpbook::nn ALIAS warpbook_nn)
