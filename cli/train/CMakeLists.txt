file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
add_library(warpbook_train STATIC)
warpbook_sources(warpbook_train ${sources})
target_link_libraries(warpbook_train PUBLIC warpbook_nn warpbook_io nlohmann_json::nlohmann_json
                      PRIVATE fmt::fmt)
target_link_libraries(warpbook PRIVATE warpbook_train)
