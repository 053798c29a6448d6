# Apart from warpbook_kernels, which touches no file.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpbook_tuning ${sources})
target_link_libraries(warpbook_tuning PUBLIC warpbook_kernels
                      PRIVATE warpbook_io warpbook_trial fmt::fmt Threads::Threads)
add_library(warpbook::tuning ALIAS warpbook_tuning)
