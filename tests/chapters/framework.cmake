# Chapter 15.

# Training magnifies differences in rounding, so only the first loss is pinned.
chapter_test(NAME figures PROGRAM small_resnet
  OUTPUT "before training: loss 1\\.[34].*after training: loss 0\\.[0-6]., and (2[6-9]|3.) of 32 .*\
replay: PASS  0 of 12 .*10 layers as trained.*4 layers once fused: conv block.conv pool fc\n\
fusion: PASS")
# Not picture_test, which would train to the end once more.
expect_test(chapter/small_resnet/picture_is_current sh
  "-c;\"$0\" --steps 1 --tested 1 --svg small_resnet.svg && cmp small_resnet.svg \"$1\";\
$<TARGET_FILE:small_resnet>;${PROJECT_SOURCE_DIR}/chapters/15_framework/small_resnet.svg" 0 "")
chapter_test(NAME ragged PROGRAM small_resnet ARGS --n 5 --side 3 --c 3 --steps 2 --tested 7
  OUTPUT "of 7 unseen.*replay: PASS.*fusion: PASS")
chapter_test(NAME absurd_size PROGRAM small_resnet ARGS --side 100000
  STATUS 2 OUTPUT "a layer would have more than")
chapter_test(NAME not_a_picture PROGRAM small_resnet ARGS --svg notes.txt
  STATUS 2 OUTPUT "must end in \\.svg")

chapter_test(NAME figures PROGRAM subclasses
  OUTPUT "loss: PASS.*36 weights in 6 tensors\ngradients: PASS.*\
step 0: rate 0\\.100, loss 0\\.6.*step 3: rate 0\\.050, loss 0\\.3.*optimizer: PASS")
chapter_test(NAME several_blocks PROGRAM subclasses ARGS --n 70 --width 9 FULL
  OUTPUT "loss: PASS.*270 weights.*gradients: PASS.*optimizer: PASS")
chapter_test(NAME too_wide PROGRAM subclasses ARGS --width 13
  STATUS 3 OUTPUT "too little for floats to show its slope")
