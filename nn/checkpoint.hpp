// Networks in safetensors files, under PyTorch's names. docs/train.md describes the format.
// Each function throws BadInput with the file's name and the cause, and then has changed nothing.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "nn/network.hpp"

namespace warpbook::nn {

/// Whatever the caller wants to find again. UTF-8.
using Notes = std::map<std::string, std::string>;

/// The parameters alone, from a PyTorch state_dict of any floating type, or from a checkpoint.
void load_weights(Network& network, const std::filesystem::path& path);

/// The network's whole state. However the process ends, `path` holds the old file or the new one.
void save_checkpoint(const Network& network, const std::filesystem::path& path,
                     const Notes& notes = {});

/// The network must have the same layers and the same kind of optimizer as the one that was saved.
Notes load_checkpoint(Network& network, const std::filesystem::path& path);

/// For a caller who needs them to make the network.
Notes read_notes(const std::filesystem::path& path);

}  // namespace warpbook::nn
