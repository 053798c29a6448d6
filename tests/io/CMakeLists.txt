warpbook_test(formats SOURCES csv_test.cpp formats_test.cpp idx_test.cpp safetensors_test.cpp
  LIBRARIES warpbook_io)
