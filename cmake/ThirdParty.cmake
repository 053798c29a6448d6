# How an installation links other people's libraries. None of our headers includes theirs, so whoever
# uses it needs no development package, and nothing that the build folder holds.

set(WARPBOOK_FORMAT_LIBRARIES fmt::fmt PNG::PNG JPEG::JPEG ZLIB::ZLIB) # in the linker's order

# The file of an imported target; empty if it is only headers.
function(warpbook_library_file target result)
  get_target_property(type ${target} TYPE)
  set(file)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    get_target_property(file ${target} LOCATION)
  endif()
  set(${result} "${file}" PARENT_SCOPE)
endfunction()

# Sets `result` to a word for the linker for each imported target:
#
#   lib/warpbook/libfmt.a     a static library, of which the installation has a copy
#   -l:libfmt.so.9            a shared one of the system, by the name that it has at run time
#   /opt/fmt/lib/libfmt.so    any other
function(warpbook_third_party result)
  set(words)
  foreach(target IN LISTS ARGN)
    warpbook_library_file(${target} file)
    if(NOT file)
      continue()
    endif()
    cmake_path(GET file FILENAME name)
    cmake_path(GET file PARENT_PATH folder)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers ERROR_QUIET)
    if(name MATCHES "\\.a$")
      list(APPEND words lib/warpbook/${name})
    elseif(folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES AND headers MATCHES "SONAME +([^\n]+)")
      list(APPEND words -l:${CMAKE_MATCH_1})
    else()
      list(APPEND words ${file})
    endif()
  endforeach()
  set(${result} ${words} PARENT_SCOPE)
endfunction()

# The same for a build folder, which has no copies.
function(warpbook_third_party_in_place result)
  set(words)
  foreach(target IN LISTS ARGN)
    warpbook_third_party(word ${target})
    if(word MATCHES "^lib/")
      warpbook_library_file(${target} word)
    endif()
    list(APPEND words ${word})
  endforeach()
  set(${result} ${words} PARENT_SCOPE)
endfunction()

# Makes the installed `library` link the imported targets that way, and installs the copies.
function(warpbook_install_third_party library)
  get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
  foreach(target IN LISTS ARGN)
    warpbook_third_party(word ${target})
    if(word MATCHES "^lib/")
      warpbook_library_file(${target} file)
      cmake_path(GET file FILENAME name)
      file(REAL_PATH ${file} file)
      install(FILES ${file} DESTINATION lib/warpbook RENAME ${name})
      set(word $<INSTALL_PREFIX>/${word})
    endif()
    set(private "$<LINK_ONLY:${target}>")
    if(private IN_LIST links) # a shared library has no need to pass it on
      list(REMOVE_ITEM links ${private})
      list(APPEND links $<BUILD_INTERFACE:${private}> $<INSTALL_INTERFACE:${word}>)
    endif()
  endforeach()
  set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
endfunction()
