# Chapter 13.

chapter_test(NAME figures PROGRAM data_gradient
  OUTPUT "2 1 down, and 2 1 across.*2\\.25 taps on average, of 9.*PASS.*PASS")
chapter_test(NAME figures PROGRAM filter_gradient
  OUTPUT "108 weights, each a sum of 3136 products in 100 shares.*in_order: 1 different in 5 runs.*\
backwards changes [1-9][0-9]+ weights")
# The error falls a hundredfold with the step, and then rises again.
chapter_test(NAME figures PROGRAM gradient_check
  OUTPUT "1e-01   3e-03 .*1e-02   .e-05 .*1e-06   .e-0[12] .*differences: PASS.*\
<y, dy> = -0\\.8086   <x, dx> = -0\\.8086   <w, dw> = -0\\.8086.*identity: PASS")

set(ragged --n 2 --c 3 --h 11 --w 14 --k 5 --r 2 --s 5)
foreach(program data_gradient filter_gradient)
  chapter_test(NAME stride_1 PROGRAM ${program} ARGS ${ragged} --stride 1 --pad 0 OUTPUT PASS)
  chapter_test(NAME ragged PROGRAM ${program} ARGS ${ragged} --stride 3,2 --pad 4,1 OUTPUT PASS)
  chapter_test(NAME absurd_input PROGRAM ${program} ARGS --h 1000000000 --w 1000000000
    STATUS 2 OUTPUT "the input would have more than")
endforeach()

# What the exercise count_the_phases predicts.
chapter_test(NAME stem PROGRAM data_gradient ARGS --r 7 --s 7 --pad 3 OUTPUT "4 3 down.*PASS")
chapter_test(NAME empty_phase PROGRAM data_gradient ARGS --r 2 --s 2 --pad 0 --stride 3
  OUTPUT "1 1 0 down.*PASS")
chapter_test(NAME stride_too_long PROGRAM data_gradient ARGS --stride 65
  STATUS 3 OUTPUT "strides up to 64")

chapter_test(NAME groups_and_dilation PROGRAM filter_gradient
  ARGS --n 1 --c 4 --k 6 --groups 2 --dilation 2,3 OUTPUT PASS)
chapter_test(NAME one_share PROGRAM filter_gradient ARGS --splits 1
  OUTPUT "atomically: 1 different.*backwards changes 0 weights")
chapter_test(NAME more_splits_than_terms PROGRAM filter_gradient ARGS --n 1 --h 2 --w 3
  OUTPUT "6 products in 6 shares.*PASS")
chapter_test(NAME sum_too_long PROGRAM filter_gradient ARGS --n 64 --splits 1
  STATUS 3 OUTPUT "would sum 50176 products")

chapter_test(NAME finds_the_bug PROGRAM gradient_check ARGS --bug flip
  STATUS 1 OUTPUT "differences: FAIL.*<x, dx> = -7\\.9048   <w, dw> = -0\\.8086.*identity: FAIL")
chapter_test(NAME one_tap_hides_the_bug PROGRAM gradient_check ARGS --bug flip --taps 1
  OUTPUT "differences: PASS.*identity: PASS")
chapter_test(NAME unread_inputs PROGRAM gradient_check ARGS --taps 2 --stride 7 OUTPUT PASS)
chapter_test(NAME unknown_bug PROGRAM gradient_check ARGS --bug other
  STATUS 2 OUTPUT "--bug takes 'flip'")
chapter_test(NAME filter_too_long PROGRAM gradient_check ARGS --taps 31
  STATUS 2 OUTPUT "the filter spans 31 pixels")
