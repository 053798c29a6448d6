// A kernel of one's own, before a network of the library's.
#include <cstdio>
#include <vector>

#include "common/buffer.hpp"
#include "nn/checkpoint.hpp"
#include "nn/nn.hpp"
#include "reverse.hpp"

#ifndef COUNT  // which CMakeLists.txt makes 4
#define COUNT 2
#endif

int main(int argc, char** argv) {
  using namespace warpbook;
  const DeviceBuffer<float> values({-1, 2, -3, 4});
  reverse<COUNT><<<1, COUNT>>>(values.data());
  nn::Network network(nn::Sequential().add(nn::Relu()), {1, 4});
  const nn::Tensor input({1, 4}, values.download());
  for (const float value : network.predict({input}).values()) std::printf("%.0f ", value);
  if (argc > 1) nn::save_checkpoint(network, argv[1]);  // which needs other people's libraries
}
