warpbook_test(formats SOURCES formats_test.cpp idx_test.cpp safetensors_test.cpp
  LIBRARIES warpbook_io)
