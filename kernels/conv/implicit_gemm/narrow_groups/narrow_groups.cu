// Decides whether a problem suits the kernel for narrow groups, and how to launch it.
#include "kernels/conv/implicit_gemm/narrow_groups/narrow_groups.cuh"

#include <optional>

#include "kernels/conv/implicit_gemm/narrow_groups/narrow_groups.hpp"
#include "kernels/conv/implicit_gemm/narrow_groups/plan.hpp"
#include "kernels/conv/implicit_gemm/packing.hpp"

namespace warpbook::narrow_groups {
namespace {

/// The input is always in NHWC.
struct Layouts {
  Layout weights, output;
};

template <class T, int LanePixels>
auto* kernel_for(const Bundles& bundles) {
  const int fragments = bundles.slots.value() / fragment_columns;
  if (fragments == 1) return kernel<T, 1, LanePixels>;
  return fragments == 2 ? kernel<T, 2, LanePixels> : kernel<T, strip_fragments, LanePixels>;
}

template <class T>
ConvKernel kernel_of(const Plan& plan, const ConvProblem& problem, const Layouts& layouts,
                     const Device& device) {
  const ConvShape& shape = problem.shape;
  const Bundles& bundles = plan.geometry.bundles;
  const int tap_pitch = bundles.chunks * chunk_elements<T>;
  const WeightOrder order = layouts.weights == Layout::nhwc
                                ? WeightOrder{Divisor(bundles.group_channels), tap_pitch, 1}
                                : WeightOrder{Divisor(shape.taps()), 1, tap_pitch};
  const auto run = [=](const ConvTensors& tensors, void* /*workspace*/, cudaStream_t stream) {
    PlainSum<T> plain_sum({shape, problem.type, Layout::nhwc}, tensors);
    plain_sum.weight_stride = weight_strides(shape, layouts.weights);
    const Operands<T> operands{.input = plain_sum.input,
                               .weights = plain_sum.weights,
                               .order = order,
                               .input_has_chunks = is_chunk_aligned(tensors.input),
                               .weights_have_chunks = is_chunk_aligned(tensors.weights) &&
                                                      bundles.groups == 1 &&
                                                      plain_sum.weight_stride.channel == 1};
    const bool has_vectors = layouts.output == Layout::nhwc && bundles.filters % lane_slots == 0 &&
                             is_chunk_aligned(tensors.output) && is_chunk_aligned(tensors.residual);
    const Epilogue<T> epilogue{
        .output = static_cast<T*>(tensors.output),
        .bias = static_cast<const T*>(tensors.bias),
        .residual = static_cast<const T*>(tensors.residual),
        .activation = tensors.activation,
        .strides =
            Strides::of(layouts.output, shape.filters, shape.out_height(), shape.out_width()),
        .plane = Divisor(shape.out_height() * shape.out_width()),
        .width = Divisor(shape.out_width()),
        .has_vectors = has_vectors,
        .is_simple = has_vectors && !tensors.residual && !is_smooth(tensors.activation),
        .plain_sum = plain_sum};
    launch(plan.lane_pixels == 1 ? kernel_for<T, 1>(bundles) : kernel_for<T, 2>(bundles),
           plan.blocks, device, stream, plan.geometry, operands, epilogue);
  };
  return {plan.name, MainLoop::mma, plan.predicted_microseconds, 0, run};
}

std::vector<ConvKernel> kernels_in_nhwc(const ConvProblem& problem, const Layouts& layouts,
                                        const Device& device) {
  std::vector<ConvKernel> all;
  for (const Plan& plan : plans(problem, layouts.output, device)) {
    all.push_back(with_element_type(problem.type, [&](auto element) {
      return kernel_of<decltype(element)>(plan, problem, layouts, device);
    }));
  }
  return all;
}

}  // namespace

std::vector<ConvKernel> kernels(const ConvProblem& problem, const Device& device) {
  if (problem.type == DataType::fp32 || !device.can_run(MainLoop::mma, problem.type)) return {};
  if (problem.shape.channels_per_group() == 1) return {};  // that is depthwise
  const Layout layout = problem.layout;
  const int chunk = chunk_bytes / element_bytes(problem.type);
  const std::optional<ConvProblem> packed = implicit_gemm::packed_problem(problem);

  // Packing pads each group to whole chunks. Where bundles can do without, they have less to read.
  std::vector<ConvKernel> all;
  if (layout == Layout::nhwc || problem.shape.channels_per_group() % chunk != 0) {
    all = kernels_in_nhwc(problem, {.weights = layout, .output = layout}, device);
    if (layout == Layout::nchw) {
      for (ConvKernel& kernel : all)
        kernel = implicit_gemm::after_packing_input(kernel, problem, device);
    }
  }
  if (all.empty() && packed) {
    all = kernels_in_nhwc(*packed, {.weights = Layout::nhwc, .output = layout}, device);
    for (ConvKernel& kernel : all)
      kernel = implicit_gemm::after_packing(kernel, problem, *packed, device);
  }
  return all;
}

}  // namespace warpbook::narrow_groups
