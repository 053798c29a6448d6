// warpbook._core: the library's calls as they are, on addresses and on the current device.
// The Python code checks the tensors and owns their memory. _core.pyi describes each name.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "common/backend.hpp"
#include "kernels/conv/conv.hpp"
#include "kernels/primitives/rearrange.hpp"
#include "kernels/primitives/reduce.hpp"
#include "python/src/memory.hpp"

namespace warpbook::python {
namespace {

using Pair = std::array<std::int64_t, 2>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

int narrow(std::int64_t value) {
  if (std::in_range<int>(value)) return static_cast<int>(value);
  throw BadInput(std::to_string(value) + " is out of range for a convolution's size or step");
}

HeightWidth narrow(const Pair& pair) {
  return {narrow(pair[0]), narrow(pair[1])};
}

ImageShape image_shape(const Sizes& sizes) {
  return {sizes[0], sizes[1], sizes[2], sizes[3]};
}

cudaStream_t stream_at(Address address) {
  return static_cast<cudaStream_t>(pointer_to(address));
}

ConvPlan make_plan(Pass pass, DataType type, Layout layout, const Sizes& x, const Sizes& w,
                   const Pair& stride, const Pair& padding, const Pair& dilation,
                   std::int64_t groups, const std::string& algorithm,
                   std::optional<std::size_t> workspace_limit, bool contain_non_finite) {
  const ConvShape shape{.batch = narrow(x[0]),
                        .channels = narrow(x[1]),
                        .height = narrow(x[2]),
                        .width = narrow(x[3]),
                        .filters = narrow(w[0]),
                        .filter_height = narrow(w[2]),
                        .filter_width = narrow(w[3]),
                        .stride = narrow(stride),
                        .padding = narrow(padding),
                        .dilation = narrow(dilation),
                        .groups = narrow(groups)};
  return ConvPlan({shape, type, layout, pass},
                  {.algorithm = algorithm,
                   .workspace_limit = workspace_limit.value_or(SIZE_MAX),
                   .contain_non_finite = contain_non_finite});
}

void bind_errors(nb::module_& module) {
  const nb::exception<BadInput> bad_input(module, "BadInput", PyExc_ValueError);
  const nb::exception<Unsupported> unsupported(module, "Unsupported", PyExc_NotImplementedError);
  const nb::exception<NeedsOtherHardware> hardware(module, "NeedsOtherHardware",
                                                   PyExc_RuntimeError);
}

void bind_enumerations(nb::module_& module) {
  nb::enum_<Pass> passes(module, "Pass");
  for (const Pass pass : all_passes) passes.value(std::string(name_of(pass)).c_str(), pass);
  nb::enum_<DataType> types(module, "DataType");
  for (const DataType type : all_data_types) types.value(std::string(name_of(type)).c_str(), type);
  nb::enum_<Layout>(module, "Layout").value("nchw", Layout::nchw).value("nhwc", Layout::nhwc);
}

void bind_device(nb::module_& module) {
  module.attr("backend") = backend_name;
  module.def("current_device", &current_device);
  module.def(
      "set_device", [](int index) { CUDA_CHECK(cudaSetDevice(index)); }, WithoutGil());
  module.def(
      "synchronize", [](Address stream) { CUDA_CHECK(cudaStreamSynchronize(stream_at(stream))); },
      WithoutGil());
}

void bind_memory(nb::module_& module) {
  nb::class_<Allocation>(module, "Allocation")
      .def(nb::init<std::size_t>(), WithoutGil())
      .def_prop_ro("address", &Allocation::address)
      .def("upload", &Allocation::upload, WithoutGil())
      .def("download", &Allocation::download, WithoutGil())
      .def("as_dlpack", &Allocation::as_dlpack);
  nb::class_<Borrowed>(module, "Borrowed")
      .def(nb::init<Borrowed::Array>())
      .def_prop_ro("address", &Borrowed::address)
      .def_prop_ro("shape", &Borrowed::shape)
      .def_prop_ro("strides", &Borrowed::strides)
      .def_prop_ro("dtype", &Borrowed::dtype);
}

void bind_convolution(nb::module_& module) {
  nb::list names;
  for (const ConvAlgorithm& algorithm : conv_algorithms()) names.append(algorithm.name);
  module.attr("algorithms") = nb::tuple(names);

  nb::class_<ConvPlan>(module, "Plan")
      .def_prop_ro("workspace_bytes", &ConvPlan::workspace_bytes)
      .def(
          "run",
          [](const ConvPlan& plan, Address input, Address weights, Address bias, Address output,
             Address workspace, Address stream) {
            plan.run({pointer_to(input), pointer_to(weights), pointer_to(bias), pointer_to(output)},
                     pointer_to(workspace), stream_at(stream));
          },
          WithoutGil());
  module.def("make_plan", &make_plan, WithoutGil());
}

void bind_primitives(nb::module_& module) {
  module.def("bias_gradient_workspace_bytes", [](const Sizes& sizes, DataType type, Layout layout) {
    return bias_gradient_workspace_bytes({image_shape(sizes), type, layout});
  });
  module.def(
      "bias_gradient",
      [](const Sizes& sizes, DataType type, Layout layout, Address grad_output, Address grad_bias,
         Address workspace, Address stream) {
        bias_gradient({image_shape(sizes), type, layout}, pointer_to(grad_output),
                      pointer_to(grad_bias), pointer_to(workspace), stream_at(stream));
      },
      WithoutGil());
  module.def(
      "change_layout",
      [](const Sizes& sizes, DataType type, Layout from_layout, Address from, Layout to_layout,
         Address to) {
        change_layout(image_shape(sizes), type, from_layout, pointer_to(from), to_layout,
                      pointer_to(to));
      },
      WithoutGil());
}

}  // namespace
}  // namespace warpbook::python

NB_MODULE(_core, module) {
  using namespace warpbook::python;
  nb::set_leak_warnings(false);  // PyTorch keeps its operators, and so our plans, past the end
  bind_errors(module);
  bind_enumerations(module);
  bind_device(module);
  bind_memory(module);
  bind_convolution(module);
  bind_primitives(module);
}
