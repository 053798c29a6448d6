# Chapter 14.

chapter_test(NAME figures PROGRAM normalisation
  OUTPUT "8 groups of 3136 values, around 10000.*Welford's merge: from 0\\.938 to 1\\.034.*PASS")
chapter_test(NAME figures PROGRAM softmax
  OUTPUT "naive  12 bytes an element, 40000 NaN.*safe   16 bytes an element,     0 NaN.*\
online 12 bytes an element,     0 NaN.*safe: PASS.*online: PASS")
chapter_test(NAME figures PROGRAM pooling
  OUTPUT "1x4x28x28.*moves 65856 bytes, of which 3136 are the winners.*PASS.*PASS")

set(ragged --n 2 --c 3 --h 19 --w 11)
foreach(kind batch instance layer)
  chapter_test(NAME ${kind} PROGRAM normalisation ARGS ${ragged} --kind ${kind} --mean 0 OUTPUT PASS)
endforeach()
# However the device rounds, some of so many variances come out below zero.
chapter_test(NAME cancellation PROGRAM normalisation ARGS --c 64 --h 9 --w 7
  OUTPUT "\\^2: from -[0-9]+\\.[0-9]+ to [0-9.]+\n.*Welford's merge: from 0\\..*PASS")
chapter_test(NAME one_value PROGRAM normalisation ARGS --n 1 --c 1 --h 1 --w 1 OUTPUT PASS)
chapter_test(NAME unknown_kind PROGRAM normalisation ARGS --kind group
  STATUS 2 OUTPUT "one of batch, instance, layer")

chapter_test(NAME small_values PROGRAM softmax ARGS --cols 7 --mean 0
  OUTPUT "naive  12 bytes an element,     0 NaN")
chapter_test(NAME masked PROGRAM softmax ARGS --cols 700 --masked 600 OUTPUT "online: PASS")
chapter_test(NAME all_masked PROGRAM softmax ARGS --cols 7 --masked 7
  STATUS 2 OUTPUT "at least one column")

foreach(kind max average)
  chapter_test(NAME ${kind}_overlapping PROGRAM pooling
    ARGS ${ragged} --kind ${kind} --size 5 --stride 1 --pad 2 OUTPUT PASS)
  chapter_test(NAME ${kind}_with_gaps PROGRAM pooling
    ARGS ${ragged} --kind ${kind} --size 2 --stride 3 --pad 0 OUTPUT PASS)
endforeach()
chapter_test(NAME window_too_large PROGRAM pooling ARGS --size 17 STATUS 3 OUTPUT "16 x 16 at most")

foreach(program normalisation pooling)
  chapter_test(NAME absurd_input PROGRAM ${program} ARGS --h 1000000000 --w 1000000000
    STATUS 2 OUTPUT "more than 2\\^40 elements")
endforeach()
