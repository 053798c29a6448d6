# Finds the libraries, and downloads a pinned release of any that the system lacks. The targets:
#
#   Threads::Threads  fmt::fmt  CLI11::CLI11  nlohmann_json::nlohmann_json  PNG::PNG  JPEG::JPEG
#   ZLIB::ZLIB  Boost::context (CPU back end only)  Catch2::Catch2 (tests only)

option(WARPBOOK_DOWNLOADS "Download the libraries that the system lacks" ON)
option(WARPBOOK_STATIC_DEPENDENCIES
       "Build in fmt and libjpeg, whose shared versions differ between distributions" OFF)

include(Downloads)

find_package(Threads REQUIRED)
if(WARPBOOK_BACKEND STREQUAL "cpu")
  warpbook_find_or_download(Boost 1.74 CONFIG COMPONENTS context)
endif()
if(WARPBOOK_KERNELS_ONLY)
  return()
endif()

if(WARPBOOK_STATIC_DEPENDENCIES)
  # A distribution's libjpeg.a is not position-independent: link it to STATIC libraries only.
  find_library(JPEG_STATIC_LIBRARY libjpeg.a)
  if(NOT JPEG_STATIC_LIBRARY)
    warpbook_download(JPEG)
    find_library(JPEG_STATIC_LIBRARY libjpeg.a REQUIRED)
  endif()
  set(JPEG_LIBRARY ${JPEG_STATIC_LIBRARY})

  find_path(FMT_INCLUDE_DIR fmt/format.h)
  if(NOT FMT_INCLUDE_DIR)
    warpbook_download(fmt)
    find_path(FMT_INCLUDE_DIR fmt/format.h REQUIRED)
  endif()
  add_library(fmt::fmt INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${FMT_INCLUDE_DIR})
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY=1)
else()
  warpbook_find_or_download(fmt 8 CONFIG)
endif()

warpbook_find_or_download(nlohmann_json 3.10 CONFIG)
warpbook_find_or_download(ZLIB)
warpbook_find_or_download(PNG)
warpbook_find_or_download(JPEG)
if(WARPBOOK_PROGRAMS)
  warpbook_find_or_download(CLI11 2 CONFIG)
endif()
if(WARPBOOK_TESTS)
  warpbook_find_or_download(Catch2 CONFIG) # no version: asking for 2.13 would turn 3 away
endif()
