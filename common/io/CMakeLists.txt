# The file formats. Nothing here touches the device.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpbook_io STATIC ${sources})
target_link_libraries(warpbook_io PUBLIC warpbook_common
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json PNG::PNG JPEG::JPEG ZLIB::ZLIB)
add_library(warpbook::io ALIAS warpbook_io)
