# Lets the module live in any Python process, and need only the system's C and C++ libraries.

# PyTorch loads its own libcudart for all to see. Calls that stay inside the module cannot reach it.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(WARPBOOK_BACKEND STREQUAL "cuda")
  # A shared runtime would be PyTorch's or the toolkit's, whichever was imported first. A static one
  # is always the one that nvcc compiled for, and shares streams and memory through the driver.
  get_target_property(libraries warpbook_runtime INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM libraries REPLACE "^CUDA::cudart$" CUDA::cudart_static)
  set_target_properties(warpbook_runtime PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
  return()
endif()

# The simulator asks for initial-exec thread-locals. After dlopen those come out of a small reserve,
# which the libraries imported before may have used up.
target_compile_options(warpbook_sim_objects PRIVATE -ftls-model=global-dynamic)

# A distribution's libboost_context.a is not position-independent, so its shared library goes into
# the wheel. A downloaded Boost is static and position-independent, and is simply linked in.
get_target_property(boost_context Boost::context LOCATION)
if(boost_context MATCHES "\\.so")
  file(REAL_PATH ${boost_context} boost_context) # the name that the module asks for
  install(FILES ${boost_context} DESTINATION warpbook COMPONENT python)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
endif()
