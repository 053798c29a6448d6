// conv, through the built program, on sums small enough to check by eye.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "common/backend.hpp"
#include "kernels/conv/algorithms.hpp"
#include "tests/cli/conv_desk.hpp"

namespace warpbook::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

std::string fixture(const std::string& name) {
  return checkout_root() / "tests/io/fixtures" / name;
}

TEST_CASE_METHOD(Desk, "conv says what it did") {
  const Outcome outcome = conv({"--algo", "direct"});
  CHECK(outcome.status == 0);
  for (const char* text :
       {backend_name, "1x1x3x3 * 1x1x2x2 -> 1x1x2x2, fp32, nchw", "direct (", "PASS", "y.npy"}) {
    CHECK_THAT(outcome.out, ContainsSubstring(text));
  }
  CHECK((outcome.out.find("not GPU speed") == std::string::npos) == on_gpu);
}

TEST_CASE_METHOD(Desk, "conv's flags mean what PyTorch's do") {
  CHECK(result().shape == Extents{1, 1, 2, 2});
  CHECK(result().values == Values{37, 47, 67, 77});
  CHECK(result({"--stride", "2,1"}).values == Values{37, 47});
  CHECK(result({"--dilation", "2"}).values == Values{64});
  CHECK(result({"--pad", "0,1", "--stride", "2"}).values == Values{18, 47});
  save("b.npy", {{1}, {100}});
  CHECK(result({"--bias", "b.npy"}).values == Values{137, 147, 167, 177});

  save("x.npy", {{1, 4, 1, 1}, {1, 2, 3, 4}});
  save("w.npy", {{2, 2, 1, 1}, {1, 10, 100, 1000}});
  CHECK(result({"--groups", "2"}).values == Values{21, 4300});
  CHECK_THAT(refusal(), ContainsSubstring("would fit with --groups 2"));
}

TEST_CASE_METHOD(Desk, "files keep PyTorch's order in every algorithm, type and layout") {
  save("x.npy", {{1, 2, 1, 3}, {1, 2, 3, 4, 5, 6}});
  save("w.npy", {{2, 2, 1, 2}, {1, 2, 3, 4, 0, 1, 0, -1}});
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const ConvShape shape{.channels = 2, .width = 3, .filters = 2, .filter_width = 2};
  for (const ConvAlgorithm& algorithm : conv_algorithms()) {
    for (const DataType type : all_data_types) {
      if (!algorithm.is_exact || !algorithm.why_unsupported({shape, type, layout}).empty())
        continue;
      const Words flags{"--algo",   std::string(algorithm.name),
                        "--dtype",  std::string(name_of(type)),
                        "--layout", std::string(name_of(layout))};
      CAPTURE(flags);
      CHECK(result(flags).values == Values{37, 47, -3, -3});
    }
  }
}

TEST_CASE_METHOD(Desk, "a lone filter is applied to each colour, and a PNG comes out") {
  input = fixture("rgba.png");
  output = "y.PNG";
  save("w.npy", {{3, 3}, {0, 0, 0, 0, 1, 0, 0, 0, 0}});
  CHECK(result({"--pad", "1"}).values == read_array({input}).values);
  CHECK_THAT(conv().out, ContainsSubstring("each of the 3 channels") &&
                             ContainsSubstring("alpha") && !ContainsSubstring("clipped"));
  save("w.npy", filled({3, 3}, 1));
  CHECK_THAT(conv().out, ContainsSubstring("clipped"));
  save("w.npy", filled({2, 3, 1, 1}, 1));
  CHECK_THAT(refusal(), ContainsSubstring("1 or 3 channels"));
}

TEST_CASE_METHOD(Desk, "a uint8 HxWxC array is an image") {
  input = fixture("u8_hwc.npy");  // 0 to 59, counted in CxHxW order
  save("w.npy", filled({1, 1}, 255));
  const Array image = result();
  REQUIRE(image.shape == Extents{1, 3, 4, 5});
  for (int i = 0; i < 60; ++i) CHECK(image.values[i] == Catch::Approx(i));
}

TEST_CASE_METHOD(Desk, "three axes are read in the one way that fits, or refused") {
  save("w.npy", {{1, 3, 1, 1}, {100, 10, 1}});
  save("x.npy", {{3, 1, 2}, {1, 2, 3, 4, 5, 6}});
  CHECK(result().values == Values{135, 246});
  save("x.npy", {{1, 2, 3}, {1, 2, 3, 4, 5, 6}});
  CHECK(result().values == Values{123, 456});
  save("x.npy", filled({3, 5, 3}, 1));
  CHECK_THAT(refusal(),
             ContainsSubstring("ambiguous") && ContainsSubstring("x.transpose(2, 0, 1)"));
  save("x.npy", filled({7, 5, 5}, 1));
  CHECK_THAT(refusal(), ContainsSubstring("3 channels") && ContainsSubstring("x[:, None]"));

  save("w.npy", filled({2, 2}, 1));
  save("x.npy", filled({6, 8, 3}, 1));
  CHECK(result().shape == Extents{1, 3, 5, 7});

  save("x.npy", {{1, 3, 1, 1}, {1, 2, 3}});
  save("w.npy", {{3, 1, 1}, {100, 10, 1}});
  CHECK_THAT(refusal(), ContainsSubstring("ambiguous") && ContainsSubstring("--groups 3"));
  CHECK(result({"--groups", "1"}).values == Values{123});
  CHECK(result({"--groups", "3"}).values == Values{100, 20, 3});
}

TEST_CASE_METHOD(Desk, "weights come from safetensors, and a batch may be empty") {
  weights = fixture("mixed.safetensors:b");
  save("x.npy", filled({1, 3, 4, 5}, 1));
  CHECK(result().values == Values{1770, 5370});  // 0 + ... + 59, and 60 + ... + 119
  input = fixture("empty.npy");
  CHECK(result().shape == Extents{0, 2, 1, 1});
  weights = fixture("mixed.safetensors:nope");
  CHECK_THAT(refusal(), ContainsSubstring("conv.weight"));
}

TEST_CASE_METHOD(Desk, "depthwise needs a group for each channel") {
  save("x.npy", {{1, 2, 1, 3}, {1, 2, 3, 4, 5, 6}});
  save("w.npy", {{1, 2, 1, 2}, {1, 2, 3, 4}});
  CHECK_THAT(refusal({"--algo", "depthwise"}, 3), ContainsSubstring("as many groups as channels"));
  save("w.npy", {{2, 1, 1, 2}, {1, 2, 3, 4}});
  CHECK(result({"--algo", "depthwise", "--groups", "2"}).values == Values{5, 8, 32, 39});
}

TEST_CASE_METHOD(Desk, "conv names what is wrong with its flags, and writes nothing") {
  CHECK_THAT(refusal({"--stride", "1x2"}), ContainsSubstring("N or H,W"));
  CHECK_THAT(refusal({"--pad", "1,2,3"}), ContainsSubstring("N or H,W"));
  CHECK_THAT(refusal({"--stride", "0"}), ContainsSubstring("stride"));
  CHECK_THAT(refusal({"--groups", "0"}), ContainsSubstring("groups"));
  CHECK_THAT(refusal({"--dilation", "3"}), ContainsSubstring("spans 4 pixels"));
  CHECK_THAT(refusal({"--pad", "100000"}), ContainsSubstring("output is too large"));
  CHECK_THAT(refusal({"--dtype", "fp8"}), ContainsSubstring("bf16"));
  CHECK_THAT(refusal({"--algo", "magic"}), ContainsSubstring("implicit_gemm"));
  CHECK_THAT(refusal({"--activation", "tanh"}), ContainsSubstring("relu6"));
  CHECK_THAT(refusal({"--residual", "x.npy"}), ContainsSubstring("is 3x3; it must be 1x1x2x2"));
  CHECK_THAT(refusal({"--bias", "w.npy"}), ContainsSubstring("the bias is 2x2"));
  CHECK_THAT(refusal({"--grad-output", "x.npy"}), ContainsSubstring("--pass"));
  CHECK(!fs::exists(folder / output));
  output = "y.jpg";
  CHECK_THAT(refusal(), ContainsSubstring(".npy or .png"));
}

TEST_CASE_METHOD(Desk, "conv takes upper case and leading zeros") {
  save("x.npy", filled({1, 10, 2, 2}, 1));
  CHECK_THAT(conv({"--dtype", "FP16", "--layout", "NHWC", "--groups", "010"}).out,
             ContainsSubstring("groups 10") && ContainsSubstring("fp16, nhwc"));
}

TEST_CASE_METHOD(Desk, "conv --find measures once, and says where its winner came from") {
  CHECK_THAT(conv().out, !ContainsSubstring("fastest"));
  CHECK(!fs::exists(folder / cache));
  CHECK_THAT(conv({"--find"}).out, ContainsSubstring("the fastest measured") &&
                                       ContainsSubstring("PASS") &&
                                       !ContainsSubstring("not saved"));
  CHECK_THAT(conv({"--find"}).out, ContainsSubstring("remembered") && ContainsSubstring("PASS"));
  CHECK_THAT(conv({"--retune"}).out, ContainsSubstring("the fastest measured"));

  cache = "x.npy/cache";
  const Outcome unsaved = conv({"--find"});
  CHECK(unsaved.status == 0);
  CHECK_THAT(unsaved.out, ContainsSubstring("not saved: cannot write x.npy/cache"));
}

TEST_CASE_METHOD(Desk, "conv adds a residual and then applies the activation") {
  save("r.npy", {{2, 2}, {-40, -45, -60, 0}});
  CHECK(result({"--residual", "r.npy"}).values == Values{-3, 2, 7, 77});
  CHECK(result({"--residual", "r.npy", "--activation", "ReLU6"}).values == Values{0, 2, 6, 6});
  output = "r.npy";
  CHECK_THAT(refusal({"--residual", "r.npy"}), ContainsSubstring("overwrite"));
}

TEST_CASE_METHOD(Desk, "conv says when a transform spread an Inf, and can rule that out") {
  Array image = filled({6, 6}, 1);
  image.values[7] = INFINITY;
  save("x.npy", image);
  save("w.npy", filled({3, 3}, 1));
  for (const std::string algorithm : {"winograd4", "fft"}) {
    const Outcome outcome = conv({"--algo", algorithm, "--activation", "relu6"});
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.out, ContainsSubstring("Inf in the input at [0, 0, 1, 1], and " + algorithm +
                                              " spread it"));
    CHECK_THAT(refusal({"--algo", algorithm, "--contain-non-finite"}, 3), ContainsSubstring("Inf"));
  }
  CHECK_THAT(conv({"--contain-non-finite"}).out, !ContainsSubstring("spread"));
  const Values contained = read_array({folder / output}).values;
  CHECK(std::count(contained.begin(), contained.end(), 9) == 12);
}

TEST_CASE_METHOD(Desk, "conv reads a workspace limit in any unit") {
  const auto limit_in_cache = [&](const std::string& size) {
    cache = size;
    result({"--algo", "direct", "--find", "--workspace-limit", size});
    return read_file(folder / cache / "tuning-v1.txt");
  };
  CHECK_THAT(limit_in_cache("512MiB"), ContainsSubstring("workspace_limit=536870912 "));
  CHECK_THAT(limit_in_cache("1.5 gb"), ContainsSubstring("workspace_limit=1500000000 "));
  CHECK_THAT(limit_in_cache("0"), ContainsSubstring("workspace_limit=0 "));
  CHECK_THAT(refusal({"--algo", "fft", "--workspace-limit", "0"}, 3),
             ContainsSubstring("workspace"));
  for (const char* size : {"lots", "-1", "1.5", "1,5GB", "nan", "MiB"}) {
    CHECK_THAT(refusal({"--workspace-limit", size}), ContainsSubstring("such as 512MiB"));
  }
}

TEST_CASE_METHOD(Desk, "conv explains a batch that is channels last, or of bytes") {
  save("w.npy", filled({4, 3, 3, 3}, 1));
  save("x.npy", filled({1, 12, 13, 3}, 1));
  CHECK_THAT(refusal(),
             ContainsSubstring("x.transpose(0, 3, 1, 2)") && !ContainsSubstring("--groups 4"));
  save("x.npy", filled({1, 1, 5, 5}, 1));
  CHECK_THAT(refusal(), ContainsSubstring("has 1 channel,"));

  std::string bytes = encode_npy(filled({1, 3, 3, 3}, 0));
  bytes.replace(bytes.find("<f4"), 3, "|u1");
  bytes.resize(bytes.size() - 27 * (sizeof(float) - 1));
  write_file(folder / "x.npy", bytes);
  CHECK_THAT(conv().out, ContainsSubstring("not divided by 255"));
}

TEST_CASE_METHOD(Desk, "conv never overwrites an input") {
  const std::string before = read_file(folder / "w.npy");
  fs::create_symlink("w.npy", folder / "link.npy");
  output = GENERATE("x.npy", "./w.npy", "link.npy");
  CHECK_THAT(refusal(), ContainsSubstring("overwrite"));
  CHECK(read_file(folder / "w.npy") == before);
}

TEST_CASE_METHOD(Desk, "conv says when the data caused a failure") {
  const auto failure = [&](const Array& x, const std::string& type) {
    save("x.npy", x);
    const Outcome outcome = conv({"--dtype", type});
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.out, ContainsSubstring("FAIL"));
    return outcome.out;
  };
  CHECK_THAT(failure({{2, 2}, {1, 1, NAN, 1}}, "fp32"),
             ContainsSubstring("NaN in the input at [0, 0, 1, 0]"));
  CHECK_THAT(failure({{2, 3}, {INFINITY, 1, 1, 1, 1, 1}}, "fp32"),
             ContainsSubstring("not verified: Inf or NaN in 1 of 2 values") &&
                 ContainsSubstring("Inf in the input") && !ContainsSubstring("should be"));
  CHECK_THAT(failure(filled({2, 2}, 1e5), "fp16"), ContainsSubstring("fp16 overflow: 100000 in"));
  CHECK_THAT(failure(filled({2, 2}, 1e4), "fp16"),
             ContainsSubstring("fp16 overflow: some results"));
  save("w.npy", filled({2, 2}, 1e-4));
  CHECK_THAT(failure(filled({2, 2}, 1e-3), "fp16"), ContainsSubstring("fp16 underflow"));
}

}  // namespace
}  // namespace warpbook::test
