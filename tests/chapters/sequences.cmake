# Chapter 16.

chapter_test(NAME launches PROGRAM lstm_launches ARGS --steps 3 --n 1 --hidden 1
  OUTPUT "stepwise +6 launched, +6 run.*graph +1 launched, +6 run.*persistent +1 launched, +1 run")
chapter_test(NAME widest PROGRAM lstm_launches ARGS --steps 2 --n 2 --hidden 256
  OUTPUT "persistent: PASS")
chapter_test(NAME too_wide PROGRAM lstm_launches ARGS --hidden 257
  STATUS 2 OUTPUT "--hidden can be at most 256")

chapter_test(NAME figures PROGRAM fused_attention
  OUTPUT "plain moves 851968 bytes, holds 262144.*fused moves 196608 bytes, holds 131072.*\
removes 655360 bytes of traffic, and 131072 of memory")
chapter_test(NAME one_token PROGRAM fused_attention ARGS --tokens 1 OUTPUT "fused: PASS")
chapter_test(NAME sampled PROGRAM fused_attention ARGS --heads 33 --tokens 37 OUTPUT "fused: PASS")
chapter_test(NAME absurd_size PROGRAM fused_attention ARGS --tokens 1000000
  STATUS 2 OUTPUT "the scores would have more than")

chapter_test(NAME fails_unless_it_learns PROGRAM recall ARGS --steps 1
  STATUS 1 OUTPUT "lstm learns: FAIL.*host: PASS.*attention learns: FAIL.*host: PASS")
chapter_test(NAME delay_too_long PROGRAM recall ARGS --delay 5
  STATUS 2 OUTPUT "--delay must be less than --length")
