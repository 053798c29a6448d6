// The two kinds of file that the benchmark reads: layer tables and a peer's times.
#include <algorithm>
#include <string>
#include <vector>

#include "cli/bench/peer_times.hpp"
#include "cli/bench/selection.hpp"
#include "common/io/layer_table.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace warpbook::test {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::string header = "name,n,c,h,w,k,r,s,stride_h,stride_w,pad_h,pad_w,dil_h,dil_w,groups";
const std::string sizes = "2,1024,19,31,72,3,5,2,1,4,6,7,1,8";
const ConvShape shape{2, 1024, 19, 31, 72, 3, 5, {2, 1}, {4, 6}, {7, 1}, 8};

std::vector<Layer> read(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder / "net.csv", text);
  return read_layer_table(folder / "net.csv");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string as_utf16(const std::string& latin1, bool little_endian) {
  std::string bytes = little_endian ? "\xFF\xFE" : "\xFE\xFF";
  for (const char letter : latin1) {
    bytes += little_endian ? std::string{letter, '\0'} : std::string{'\0', letter};
  }
  return bytes;
}

TEST_CASE("a table reads the same however a spreadsheet saved it") {
  const std::string plain = header + ",count\nété," + sizes + ",3\n";
  const std::string latin1 = replaced(plain, "é", "\xE9");
  const std::vector<std::string> saved{
      plain,
      latin1,
      "\xEF\xBB\xBF" + plain,
      as_utf16(latin1, true),
      as_utf16(latin1, false),
      replaced(plain, "\n", "\r\n"),
      replaced(plain, "\n", "\r"),
      replaced(plain, ",", ";"),
      replaced(plain, ",", "\t"),
      replaced(plain, ",", " , "),
      replaced(plain, "\n", ",,\n\n,,,\n"),
      "My network, \"final\"\n\n" + plain,
      plain + "# a remark\nTotal," + sizes + ",3\n",
      replaced(plain, "stride_h", "Stride H"),
      replaced(plain, "été", "\"été\""),
      replaced(plain, "1024", "\"1,024\""),
      replaced(plain, "1024", "1024.0"),
      "COUNT,note," + header + "\n3,\"two\nlines, \"\"quoted\"\"\",été," + sizes};
  for (const std::string& text : saved) {
    INFO(text);
    const std::vector<Layer> layers = read(text);
    REQUIRE(layers.size() == 1);
    CHECK(layers[0].name == "été");
    CHECK(layers[0].shape == shape);
    CHECK(layers[0].count == 3);
  }
  CHECK(read(header + "\nstem," + sizes).at(0).count == 1);
  CHECK(read(header + "\n#old," + sizes + "\n# older," + sizes + "\nnew," + sizes).size() == 1);
}

TEST_CASE("a table may be short, but nothing is guessed") {
  const auto shape_with = [](const std::string& columns, const std::string& cells) {
    return read("name,n,c,h,w,k,r,s" + columns + "\na,1,2,9,8,4,3,3" + cells).at(0).shape;
  };
  CHECK(shape_with(",note", ",first") == ConvShape{1, 2, 9, 8, 4, 3, 3});
  CHECK(shape_with(",Stride,pad,dilation,groups,flops", ",4,5,3,2,99") ==
        ConvShape{1, 2, 9, 8, 4, 3, 3, {4, 4}, {5, 5}, {3, 3}, 2});
  for (const std::string column : {"padding", "strides", "u", "g"}) {
    CHECK_THROWS_WITH(shape_with("," + column, ",2"),
                      ContainsSubstring("unknown column, '" + column + "'"));
  }
  CHECK_THROWS_WITH(shape_with(",stride,MACs", ",1,5"),
                    ContainsSubstring("'macs', and none for pad") &&
                        ContainsSubstring("stride, pad, dilation and groups"));
  CHECK_THROWS_WITH(shape_with(",pad,pad_h,pad_w", ",1,2,2"), ContainsSubstring("not both"));
  CHECK_THROWS_WITH(shape_with(",stride", ""), ContainsSubstring("the cell is empty"));
}

TEST_CASE("a bad table is refused, with the place and the cause") {
  const std::string plain = header + "\n\nstem," + sizes + "\n";
  for (const char* cell : {"", "x", "-1", "1.5", "2.000", "1e99", "nan", "4294967297"}) {
    CHECK_THROWS_WITH(read(replaced(plain, "1024", cell)), ContainsSubstring("row 3, column c: "));
  }
  CHECK_THROWS_WITH(read(replaced(plain, "1024", "1,024")), ContainsSubstring("has 16 cells"));
  CHECK_THROWS_WITH(read(replaced(plain, "1024", "9")),
                    ContainsSubstring("row 3 (stem): 8 groups"));
  CHECK_THROWS_WITH(read(replaced(plain, "pad_w", "padw")), ContainsSubstring("lacks pad_w"));
  CHECK_THROWS_WITH(read("k," + plain), ContainsSubstring("two columns are named k"));
  CHECK_THROWS_WITH(read(header), ContainsSubstring("nothing below its header"));
  CHECK_THROWS_WITH(read("PK\3\4..."), ContainsSubstring("save it as CSV"));
  CHECK_THROWS_AS(read(""), BadInput);
}

TEST_CASE("the shipped ResNet-50 has the network's 53 convolutions") {
  int convolutions = 0;
  for (const Layer& layer : read_layer_table(checkout_root() / "data/layers/resnet50.csv")) {
    convolutions += layer.count;
  }
  CHECK(convolutions == 53);
}

TEST_CASE("no held-out layer is in a table that kernels are tuned on, at any batch") {
  const auto shipped = [](const std::string& name) {
    std::vector<Layer> layers = read_layer_table(checkout_root() / "data/layers" / (name + ".csv"));
    for (Layer& layer : layers) layer.shape.batch = 1;
    return layers;
  };
  const std::vector<Layer> held_out = shipped("held_out");
  CHECK(held_out.size() == 60);
  for (const char* table : {"assorted", "depthwise", "mobilenet_v2", "resnet50", "unet", "vgg16"}) {
    for (const Layer& tuned : shipped(table)) {
      INFO(table << ": " << tuned.name);
      CHECK(std::ranges::count(held_out, tuned.shape, &Layer::shape) == 0);
    }
  }
}

TEST_CASE("a peer's times count only for the same card, shape, type, pass and layout") {
  const TemporaryFolder folder;
  const std::string row = "\nCard,PyTorch 2,other name," + sizes;
  write_file(folder / "times.csv", "device,peer," + header + ",dtype,pass,layout,us" +  //
                                       row + ",fp16,forward,nhwc,20.5" +                //
                                       row + ",fp16,forward,nchw,30" +                  //
                                       row + ",fp16,dgrad,nchw,1" +                     //
                                       row + ",bf16,forward,nchw,2");
  const auto fastest = [&](const char* device, const ConvShape& wanted,
                           const std::vector<Layout>& layouts, Pass pass = Pass::forward) {
    const auto times = bench::read_peer_times(folder / "times.csv", device, {{"stem", wanted}},
                                              DataType::fp16, layouts, pass);
    return std::ranges::min(times.at(0), {}, &bench::Result::cost);
  };

  const bench::Result either = fastest("Card", shape, {Layout::nchw, Layout::nhwc});
  CHECK(either.microseconds == 20.5);
  CHECK(either.name_and_layout() == "PyTorch 2, nhwc");
  CHECK(fastest("Card", shape, {Layout::nchw}).microseconds == 30);
  CHECK(fastest("Card", shape, {Layout::nchw}, Pass::dgrad).microseconds == 1);
  CHECK_THROWS_WITH(fastest("Card", shape, {Layout::nchw}, Pass::wgrad),
                    ContainsSubstring("in the wgrad pass"));
  CHECK_THROWS_WITH(fastest("Another", shape, {Layout::nchw}), ContainsSubstring("on 'Card'"));
  ConvShape other_batch = shape;
  other_batch.batch = 1;
  CHECK_THROWS_WITH(fastest("Card", other_batch, {Layout::nchw}),
                    ContainsSubstring("no fp16 time for stem"));

  write_file(folder / "times.csv", "device,peer," + header + ",dtype,pass,layout,us,left_out" +
                                       row + ",fp16,wgrad,nhwc,5,\"rough, very\"" +  //
                                       row + ",fp16,wgrad,nchw,9,");
  CHECK(fastest("Card", shape, {Layout::nchw, Layout::nhwc}, Pass::wgrad).microseconds == 9);
  CHECK(fastest("Card", shape, {Layout::nhwc}, Pass::wgrad).fault == "rough, very");
}

TEST_CASE("layers are selected by name or by pattern") {
  const auto names = [](const bench::Selection& selection) {
    std::string text;
    for (const Layer& layer : selection.of({{"stem"}, {"a.1"}, {"a.2"}, {"b[0]"}}))
      text += layer.name + " ";
    return text;
  };
  CHECK(names({}) == "stem a.1 a.2 b[0] ");
  CHECK(names({.skip = {"stem"}}) == "a.1 a.2 b[0] ");
  CHECK(names({.only = {"b[0]", "a.*"}, .skip = {"*2"}}) == "a.1 b[0] ");
  CHECK_THROWS_WITH(names({.skip = {"ste"}}), ContainsSubstring("--skip 'ste'"));
  CHECK(describe(bench::Selection{{"a", "b"}, {"c"}}) == "only a and b, without c");
}

}  // namespace
}  // namespace warpbook::test
