# Chapter 12.

chapter_test(NAME figures PROGRAM sliding_window
  OUTPUT "1\\.1 MAC/byte.*strip of 8: 4\\.9 loads for each output, where direct takes 18.*PASS")
chapter_test(NAME figures PROGRAM toeplitz
  OUTPUT "56 warps x 93 mma.sync: 65% .*961 outputs read it, and 1488 are spoilt.*PASS")

set(ragged --n 2 --c 3 --h 19 --w 11)
foreach(program sliding_window toeplitz)
  foreach(size 3 5 7)
    chapter_test(NAME size_${size} PROGRAM ${program} ARGS ${ragged} --size ${size} OUTPUT PASS)
  endforeach()
  chapter_test(NAME one_pixel PROGRAM ${program} ARGS --c 1 --h 1 --w 1 --size 7 OUTPUT PASS)
  chapter_test(NAME absurd_input PROGRAM ${program} ARGS --h 1000000000 --w 1000000000
    STATUS 2 OUTPUT "the input would have more than")
endforeach()

chapter_test(NAME no_reuse PROGRAM sliding_window ARGS ${ragged} --strip 1
  OUTPUT "18\\.0 loads for each output, where direct takes 18.*PASS")
chapter_test(NAME strip_past_image PROGRAM sliding_window ARGS ${ragged} --strip 2147483647
  OUTPUT "a strip of 19:.*PASS")
chapter_test(NAME size_not_compiled PROGRAM sliding_window ARGS --size 9
  STATUS 3 OUTPUT "compiled for sizes 3, 5 and 7")

chapter_test(NAME even_filter PROGRAM toeplitz ARGS ${ragged} --size 10 OUTPUT "20 mma.sync.*PASS")
# What the exercise empty_tiles predicts: 32 columns in each of 13 rows.
chapter_test(NAME inf_spreads PROGRAM toeplitz ARGS --c 1 --size 13
  OUTPUT "26 mma.sync: 41% .*169 outputs read it, and 416 are spoilt.*PASS")
chapter_test(NAME sum_too_long PROGRAM toeplitz ARGS --size 183
  STATUS 3 OUTPUT "would sum 33489 products")

if(WARPBOOK_BACKEND STREQUAL "cpu")
  refusal_test(needs_sm_80 toeplitz "" "sm_80 or later")
  set_tests_properties(chapter/toeplitz/needs_sm_80 PROPERTIES ENVIRONMENT WARPBOOK_SIM_ARCH=75)
endif()
