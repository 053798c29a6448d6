# Everything that a network needs besides products. It builds without the convolutions.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cu *.cpp)
add_library(warpbook_primitives)
warpbook_sources(warpbook_primitives ${sources})
target_link_libraries(warpbook_primitives PUBLIC warpbook_common warpbook_device)
if(WARPBOOK_BACKEND STREQUAL "cpu")
  warpbook_checked_library(warpbook_primitives)
endif()
