// What the CPU back end lacks, by the names that give it away. The compiler would only say that
// they are not declared. Missing libraries are in sim/unsimulated.cmake.
#include <unordered_map>

#include "sim/rewrite/rewriter.hpp"

namespace warpbook::sim {
namespace {

/// From the name of a function or a type to its feature.
const auto& features() {
  static const auto table = [] {
    std::unordered_map<std::string_view, std::string> features;
    const auto add = [&](const char* feature, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) features.emplace(name, feature);
    };
    add("texture memory",
        {"texture", "cudaTextureObject_t", "cudaCreateTextureObject", "cudaResourceDesc",
         "cudaTextureDesc", "cudaChannelFormatDesc", "cudaCreateChannelDesc", "cudaArray_t",
         "cudaMallocArray", "cudaMalloc3DArray", "cudaBindTexture", "tex1Dfetch", "tex1D", "tex2D",
         "tex3D"});
    add("surface memory", {"cudaSurfaceObject_t", "surf2Dread", "surf2Dwrite"});
    add("synchronising a whole grid", {"cudaLaunchCooperativeKernel"});
    add("a cluster size that is compiled into the kernel", {"__cluster_dims__"});
    add("a cluster as a cooperative group", {"this_cluster"});
    add("a launch with untyped arguments", {"cudaLaunchKernel"});
    add("a graph that is not captured from a stream",
        {"cudaGraphCreate", "cudaKernelNodeParams", "cudaGraphAddKernelNode"});
    add("a second device", {"cudaDeviceEnablePeerAccess", "cudaMemcpyPeer", "cudaMemcpyPeerAsync"});
    add("sharing memory between processes", {"cudaIpcMemHandle_t", "cudaIpcGetMemHandle"});
    add("tuning a memory pool", {"cudaMemPool_t", "cudaDeviceGetDefaultMemPool"});
    add("the driver API", {"cuInit", "CUdevice", "CUcontext", "CUmodule", "CUdeviceptr"});
    return features;
  }();
  return table;
}

/// An empty   asm volatile("")   only restrains the compiler, and does so here too.
bool has_instructions(const Tokens& tokens, int keyword) {
  const int bracket = tokens.is(keyword + 1, "(") ? keyword + 1 : keyword + 2;
  return !tokens.is(bracket + 1, "\"\"");
}

[[noreturn]] void refuse(const Token& token, const std::string& what) {
  throw RewriteError(token.offset,
                     what + " is not simulated: it needs a GPU and nvcc. See docs/own-programs.md");
}

}  // namespace

void refuse_unsimulated(const Tokens& tokens, int at, bool in_device_code) {
  const Token& token = tokens[at];
  if (in_device_code) {
    if (token.is_one_of({"asm", "__asm", "__asm__"}) && has_instructions(tokens, at)) {
      refuse(token, "inline PTX");
    }
    if (tokens.is_triple(at, "<")) refuse(token, "dynamic parallelism (a launch in a kernel)");
    if (token.is_one_of(
            {"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all"}) &&
        tokens.is(at + 1, "(")) {
      const std::string name(token.text);
      throw RewriteError(token.offset, name + " is gone since Volta: use " + name +
                                           "_sync, with a mask of lanes first");
    }
  }
  const auto feature = features().find(token.text);
  if (feature == features().end()) return;
  // Programs have variables called texture or tex2D, and functions called texture.
  const bool is_used =
      tokens.is(at + 1, "<") || (token.text != "texture" && tokens.is(at + 1, "("));
  if (is_used || !token.text.starts_with("tex")) {
    refuse(token, feature->second + " (" + std::string(token.text) + ")");
  }
}

}  // namespace warpbook::sim
