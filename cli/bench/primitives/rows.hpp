// What is timed. scripts/primitive_rows/ has the same list for PyTorch, and a test compares them.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/bench/primitives/operands.hpp"

namespace warpbook::bench::primitives {

/// What a sample of one result should be.
struct Expectation {
  std::string name;
  Tensor result;
  Sample sample;
  Values values;
};
using Expectations = std::vector<Expectation>;

/// A call on one set of operands, and its float64 reference.
struct Trial {
  std::function<void(cudaStream_t)> run;
  std::function<Expectations()> expect;
};
using SetUp = std::function<Trial(Operands&)>;

struct Row {
  std::string name;              // "max_pool.3x3.backward"
  std::optional<Layout> layout;  // none where it makes no difference
  std::string shape;             // "64x64x112x112 stride 2 pad 1"
  SetUp set_up;

  std::string layout_name() const { return layout ? std::string(name_of(*layout)) : "any"; }
};

/// Tensors of real networks, at the batch that makes each about 100 MB in a 16-bit type.
namespace shapes {
inline const Extents resnet_stem{64, 64, 112, 112};
inline const Extents resnet_early{64, 256, 56, 56};
inline const Extents resnet_late{512, 2048, 7, 7};
inline const Extents vgg_first{16, 64, 224, 224};
inline const Extents densenet_transition{128, 128, 56, 56};
inline const Extents inception_branch{160, 256, 35, 35};
inline const Extents style_transfer{96, 128, 64, 64};
inline const Extents unet_join{6, 128, 256, 256};
inline const Extents photographs{336, 3, 224, 224};
inline const Extents segmentation{20, 150, 128, 128};
inline const Extents bert_tokens{65536, 768};
inline const Extents wide_tokens{12288, 4096};
inline const Extents attention_scores{49152, 1024};
inline const Extents gpt2_logits{1024, 50257};
}  // namespace shapes

enum class Scale { full, tiny };

class Table {
 public:
  /// Allocates nothing: a row makes its tensors when it is set up.
  Table(DataType type, Scale scale);

  const std::vector<Row>& rows() const { return rows_; }

  /// One of `shapes`, at this table's type and scale.
  Extents sized(Extents extents) const;

  /// `details` is what the shape must say besides the extents, such as "axis 1".
  void add(const std::string& name, const Extents& extents, const std::string& details,
           const SetUp& set_up);
  /// Two rows for images, and one for a matrix.
  void add_in_each_layout(const std::string& name, const Extents& extents,
                          const std::string& details, const SetUp& set_up);

 private:
  DataType type_;
  Scale scale_;
  std::vector<Row> rows_;
};

// Each is in the file of its name.
void add_pooling(Table& table);
void add_normalisation(Table& table);
void add_softmax(Table& table);
void add_activations(Table& table);
void add_reductions(Table& table);
void add_arithmetic(Table& table);
void add_rearranging(Table& table);

/// A matrix is a batch of images of one pixel.
ImageShape as_images(Extents extents);
Extents as_stored(const Extents& extents, Layout layout);

}  // namespace warpbook::bench::primitives
