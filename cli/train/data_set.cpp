#include "cli/train/data_set.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.hpp"

namespace warpbook::cli::training {
namespace {

namespace fs = std::filesystem;

constexpr const char* debian_folder = "/usr/share/datasets/fashion-mnist";
constexpr int shortest_side = 4;   // the network halves an image twice
constexpr int longest_side = 128;  // its hidden layer has 256 weights for each pixel

fs::path require_file(const fs::path& folder, const std::string& name) {
  if (const auto path = find_idx(folder, name)) return *path;
  throw BadInput(fmt::format(
      "there is no {} (or .gz) in {}.\n"
      "On Debian and Ubuntu, get the data with: sudo apt-get install dataset-fashion-mnist\n"
      "Or download the four files from https://github.com/zalandoresearch/fashion-mnist, and name "
      "their folder with --data",
      name, folder.string()));
}

Examples read_examples(const fs::path& folder, const std::string& part) {
  const fs::path images = require_file(folder, part + "-images-idx3-ubyte");
  const fs::path labels = require_file(folder, part + "-labels-idx1-ubyte");
  Examples examples{read_idx(images), read_idx(labels)};
  const Extents& shape = examples.images.shape;
  if (shape.size() != 3 || shape[0] == 0 || std::min(shape[1], shape[2]) < shortest_side ||
      std::max(shape[1], shape[2]) > longest_side) {
    throw BadInput(fmt::format("{} is {}; it must hold images with sides of {} to {} pixels",
                               images.string(), describe_extents(shape), shortest_side,
                               longest_side));
  }
  if (examples.labels.shape != Extents{shape[0]}) {
    throw BadInput(fmt::format("{} is {}; it must hold a label for each of {} images",
                               labels.string(), describe_extents(examples.labels.shape), shape[0]));
  }
  return examples;
}

}  // namespace

std::string DataSet::fingerprint() const {
  std::string text;
  for (const IdxArray* array : {&train.images, &train.labels, &test.images, &test.labels})
    text += fmt::format("{}:{:08x};", describe_extents(array->shape), array->checksum);
  return text;
}

DataSet read_data_set(const std::optional<std::string>& folder) {
  if (folder && (folder->empty() || fs::is_regular_file(*folder)))
    throw BadInput("--data must name the folder of the four files, not '" + *folder + "'");
  // All four come from the subfolder that has the first, so that two data sets are never mixed.
  const fs::path place = fs::canonical(
      fs::absolute(require_file(folder.value_or(debian_folder), "train-images-idx3-ubyte"))
          .parent_path());
  DataSet data{place, read_examples(place, "train"), read_examples(place, "t10k"), 0};
  if (data.train.height() != data.test.height() || data.train.width() != data.test.width()) {
    throw BadInput(fmt::format("the training images are {}x{}, but the test images are {}x{}",
                               data.train.height(), data.train.width(), data.test.height(),
                               data.test.width()));
  }
  data.classes = 1 + std::max(std::ranges::max(data.train.labels.bytes),
                              std::ranges::max(data.test.labels.bytes));
  if (data.classes == 1) throw BadInput("every label is 0, so there is nothing to learn");
  return data;
}

}  // namespace warpbook::cli::training
