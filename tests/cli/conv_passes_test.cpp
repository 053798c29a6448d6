// conv's gradients and its transposed convolution, through the built program.
#include <cmath>
#include <filesystem>
#include <string>

#include "tests/cli/conv_desk.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

/// Each digit of a gradient tells which element of dy it came from.
struct GradientDesk : Desk {
  GradientDesk() { save("dy.npy", {{2, 2}, {1, 10, 100, 1000}}); }

  static Words pass(const std::string& name, Words flags = {}) {
    flags.insert(flags.end(), {"--pass", name, "--grad-output", "dy.npy"});
    return flags;
  }
};

TEST_CASE_METHOD(GradientDesk, "conv --pass gives the gradient of the input or of the weights") {
  const Array dx = result(pass("dgrad"));
  CHECK(dx.shape == Extents{1, 1, 3, 3});
  CHECK(dx.values == Values{1, 12, 20, 103, 1234, 2040, 300, 3400, 4000});
  const Array dw = result(pass("WGRAD"));
  CHECK(dw.shape == Extents{1, 1, 2, 2});
  CHECK(dw.values == Values{5421, 6532, 8754, 9865});
  CHECK_THAT(conv(pass("wgrad")).out,
             ContainsSubstring("wgrad of 1x1x3x3 * 1x1x2x2") && ContainsSubstring("PASS"));

  save("dy.npy", {{1, 1}, {2}});  // only x can say that there is a third row and column
  CHECK(result(pass("dgrad", {"--stride", "2"})).values == Values{2, 4, 0, 6, 8, 0, 0, 0, 0});
}

TEST_CASE_METHOD(GradientDesk, "gradients keep PyTorch's order in every type and layout") {
  save("x.npy", {{1, 2, 1, 3}, {1, 2, 3, 4, 5, 6}});
  save("w.npy", {{2, 2, 1, 2}, {1, 2, 3, 4, 0, 1, 0, -1}});
  save("dy.npy", {{1, 2, 1, 2}, {1, 2, 10, 20}});
  const Words form{"--layout", GENERATE("nchw", "nhwc"), "--dtype", GENERATE("fp32", "bf16")};
  CAPTURE(form);
  CHECK(result(pass("dgrad", form)).values == Values{1, 14, 24, 3, 0, -12});

  Words with_bias = pass("wgrad", form);
  with_bias.insert(with_bias.end(), {"--grad-bias", "db.npy"});
  CHECK(result(with_bias).values == Values{5, 8, 14, 17, 50, 80, 140, 170});
  const Array db = read_array({folder / "db.npy"});
  CHECK(db.shape == Extents{2});
  CHECK(db.values == Values{3, 30});
}

TEST_CASE_METHOD(GradientDesk, "the gradients of an empty batch are empty, or zeros") {
  save("x.npy", filled({0, 1, 3, 3}, 0));
  save("dy.npy", filled({0, 1, 2, 2}, 0));
  CHECK(result(pass("dgrad")).shape == Extents{0, 1, 3, 3});
  CHECK(result(pass("wgrad", {"--grad-bias", "db.npy"})).values == Values{0, 0, 0, 0});
  CHECK(read_array({folder / "db.npy"}).values == Values{0});
}

TEST_CASE_METHOD(GradientDesk, "a gradient reads only the shape of the tensor that it is of") {
  save("x.npy", filled({3, 3}, NAN));
  CHECK(result(pass("dgrad")).values.front() == 1);
  CHECK_THAT(conv(pass("wgrad")).out, ContainsSubstring("NaN in the input"));
}

TEST_CASE_METHOD(GradientDesk, "conv says when dy caused a failure") {
  save("dy.npy", {{2, 2}, {1, INFINITY, 1, 1}});
  const Outcome infinite = conv(pass("dgrad"));
  CHECK(infinite.status == 1);
  CHECK_THAT(infinite.out, ContainsSubstring("Inf in the gradient of the output at [0, 0, 0, 1]"));

  save("x.npy", filled({3, 3}, 0.25));
  save("dy.npy", filled({2, 2}, 20'000));
  const Outcome large = conv(pass("wgrad", {"--dtype", "fp16", "--grad-bias", "db.npy"}));
  CHECK(large.status == 1);
  CHECK_THAT(large.out, ContainsSubstring("result     PASS") &&
                            ContainsSubstring("grad bias  FAIL") &&
                            ContainsSubstring("fp16 overflow: some results"));
  CHECK_THAT(conv(pass("dgrad", {"--dtype", "fp16"})).out, ContainsSubstring("fp16 overflow"));
}

TEST_CASE_METHOD(GradientDesk, "conv refuses flags that do not go together, and writes nothing") {
  CHECK_THAT(refusal({"--pass", "sideways"}), ContainsSubstring("wgrad"));
  CHECK_THAT(refusal({"--pass", "dgrad"}), ContainsSubstring("needs --grad-output"));
  CHECK_THAT(refusal(pass("dgrad", {"--pad", "1"})),
             ContainsSubstring("is 2x2; it must be 1x1x4x4"));
  CHECK_THAT(refusal(pass("wgrad", {"--bias", "w.npy"})), ContainsSubstring("--grad-bias FILE"));
  CHECK_THAT(refusal(pass("dgrad", {"--activation", "relu"})), ContainsSubstring("--activation"));
  CHECK_THAT(refusal(pass("dgrad", {"--residual", "x.npy"})), ContainsSubstring("--residual"));
  CHECK_THAT(refusal(pass("dgrad", {"--transposed"})), ContainsSubstring("--transposed"));
  CHECK_THAT(refusal(pass("dgrad", {"--grad-bias", "db.npy"})), ContainsSubstring("--pass wgrad"));
  CHECK_THAT(refusal(pass("wgrad", {"--algo", "fft"}), 3), ContainsSubstring("fft cannot do"));
  CHECK_THAT(refusal({"--output-padding", "1"}), ContainsSubstring("goes with --transposed"));

  const auto grad_bias = [&](const char* name) {
    return refusal(pass("wgrad", {"--grad-bias", name}));
  };
  CHECK_THAT(grad_bias("./y.npy"), ContainsSubstring("one file"));
  CHECK_THAT(grad_bias("dy.npy"), ContainsSubstring("--grad-bias would overwrite"));
  CHECK_THAT(grad_bias("db.png"), ContainsSubstring("must end in .npy"));
  CHECK_THAT(grad_bias("no/db.npy"), ContainsSubstring("folder"));
  CHECK(!fs::exists(folder / output));
  output = "dy.npy";
  CHECK_THAT(refusal(pass("dgrad")), ContainsSubstring("--output would overwrite"));
}

TEST_CASE_METHOD(Desk, "conv --transposed is PyTorch's conv_transpose2d") {
  save("x.npy", {{1, 2}, {1, 10}});
  CHECK(result({"--transposed"}).values == Values{1, 12, 20, 3, 34, 40});
  CHECK(result({"--transposed", "--stride", "2"}).values == Values{1, 2, 10, 20, 3, 4, 30, 40});
  CHECK(result({"--transposed", "--dilation", "1,2"}).values == Values{1, 10, 2, 20, 3, 30, 4, 40});
  const Array cut =
      result({"--transposed", "--stride", "2", "--pad", "1", "--output-padding", "1"});
  CHECK(cut.shape == Extents{1, 1, 1, 3});
  CHECK(cut.values == Values{4, 30, 40});

  save("x.npy", {{1, 2, 1, 1}, {1, 10}});
  save("w.npy", {{2, 3, 1, 1}, {1, 2, 3, 4, 5, 6}});
  save("b.npy", {{3}, {100, 0, -100}});
  CHECK(result({"--transposed", "--layout", "nhwc"}).values == Values{41, 52, 63});
  CHECK(result({"--transposed", "--groups", "2"}).values == Values{1, 2, 3, 40, 50, 60});
  CHECK(result({"--transposed", "--bias", "b.npy", "--activation", "relu"}).values ==
        Values{141, 52, 0});
}

TEST_CASE_METHOD(Desk, "conv --transposed names what does not fit") {
  CHECK_THAT(refusal({"--transposed", "--output-padding", "1"}), ContainsSubstring("less than"));
  CHECK_THAT(refusal({"--transposed", "--output-padding", "a"}), ContainsSubstring("N or H,W"));
  CHECK_THAT(refusal({"--transposed", "--pad", "2"}), ContainsSubstring("the output's height"));
  save("w.npy", filled({2, 1, 2, 2}, 1));
  CHECK_THAT(refusal({"--transposed"}), ContainsSubstring("first axis is the input's channels"));
  save("w.npy", filled({1, 2, 2}, 1));
  CHECK_THAT(refusal({"--transposed"}), ContainsSubstring("RxS or CxKxRxS"));
  save("w.npy", filled({1, 2, 2, 2}, 1));
  save("b.npy", filled({1}, 1));
  CHECK_THAT(refusal({"--transposed", "--bias", "b.npy"}), ContainsSubstring("2 numbers"));
}

}  // namespace
}  // namespace warpbook::test
