// Bare EXIF, and whole PNG and JPEG files, since the code that finds it in them is ours too.
#include <algorithm>

#include "common/io/jpeg.hpp"
#include "common/io/png.hpp"
#include "common/io/raster.hpp"
#include "tests/fuzz/harness.hpp"

namespace warpbook::fuzz {
namespace {

void check_image(const Array& image) {
  require_size_fits_shape(image.values.size(), image.shape);
  require(fits_png(image.shape), "an image has one channel or three");
}

void check_turn(int orientation) {
  require(orientation >= 1 && orientation <= 8, "an orientation is from 1 to 8");
  Raster raster(2, 3, 1, 1);
  raster.bytes = "abcdef";
  require(std::ranges::is_permutation(upright_image(raster, orientation).values,
                                      upright_image(raster, 1).values),
          "turning an image keeps its pixels");
}

/// Arithmetic coding can fit a plain image of any size in a few bytes, so that a large allocation
/// is no fault. These are the markers of its two kinds of frame.
bool may_be_arithmetic(std::string_view jpeg) {
  return jpeg.find("\xFF\xC9") != jpeg.npos || jpeg.find("\xFF\xCA") != jpeg.npos;
}

}  // namespace

void check_reader(std::string_view bytes) {
  if (bytes.starts_with(png_magic)) {
    allow_refusal([&] { check_image(decode_png(bytes)); });
  } else if (bytes.starts_with(jpeg_magic) && !may_be_arithmetic(bytes)) {
    allow_refusal([&] { check_image(decode_jpeg(bytes)); });
  } else {
    check_turn(exif_orientation(bytes));
  }
}

}  // namespace warpbook::fuzz
