file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpbook_classify STATIC ${sources})
target_link_libraries(warpbook_classify PUBLIC warpbook_nn warpbook_io
                      PRIVATE warpbook_sanitize fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(warpbook PRIVATE warpbook_classify)
