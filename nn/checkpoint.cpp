#include "nn/checkpoint.hpp"

#include <array>
#include <charconv>
#include <utility>

#include "common/io/files.hpp"
#include "common/io/safetensors.hpp"

namespace warpbook::nn {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
constexpr const char* version_key = "warpbook_checkpoint";
constexpr const char* optimizer_prefix = "optimizer/";  // of tensors
constexpr const char* note_prefix = "notes/";           // of metadata

/// The shortest text that reads back to the same bits.
std::string exact_text(float number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string text_in(const Metadata& metadata, const std::string& key) {
  if (!metadata.contains(key)) throw BadInput("its metadata has no " + key);
  return metadata.at(key);
}

template <class Number>
Number number_in(const Metadata& metadata, const std::string& key) {
  const std::string& text = text_in(metadata, key);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && !text.starts_with('-'))
    return number;
  throw BadInput("its " + key + " cannot be '" + printable(text) + "'");
}

void require_known_version(const Metadata& metadata) {
  if (!metadata.contains(version_key))
    throw BadInput("it is no checkpoint of warpbook's, though it may hold weights");
  const int version = number_in<int>(metadata, version_key);
  if (version <= format_version) return;
  throw BadInput("it is a checkpoint of version " + std::to_string(version) +
                 ", and this warpbook reads up to version " + std::to_string(format_version) +
                 "; use a newer one");
}

Notes notes_in(const Metadata& metadata) {
  Notes notes;
  for (const auto& [key, text] : metadata) {
    if (key.starts_with(note_prefix)) notes[key.substr(std::string(note_prefix).size())] = text;
  }
  return notes;
}

std::string optimizer_of(const Network& network) {
  return network.optimizer() ? network.optimizer()->kind() : "none";
}

/// The file's counterpart of each of `own`.
NamedTensors read_like(const NamedTensors& own, const SafetensorsFile& file,
                       const std::string& prefix = "") {
  NamedTensors tensors;
  for (const auto& [name, tensor] : own) {
    const std::string stored = prefix + name;
    if (!file.entries().contains(stored)) throw BadInput(stored + " is missing");
    const Extents& shape = file.entries().at(stored).shape;
    if (shape != tensor.shape().extents()) {
      throw BadInput(stored + " is " + printable(warpbook::describe(shape)) +
                     ", but the network's is " + describe(tensor.shape()));
    }
    tensors.emplace(name, Tensor(tensor.shape(), file.read(stored).values));
  }
  return tensors;
}

NamedTensors read_parameters(const Network& network, const SafetensorsFile& file) {
  const NamedTensors& own = network.state().parameters;
  NamedTensors parameters = read_like(own, file);
  for (const auto& [name, entry] : file.entries()) {
    // PyTorch's batch norm counts its batches, but reads the count only if it has no momentum.
    const bool is_ignored =
        name.starts_with(optimizer_prefix) || name.ends_with("num_batches_tracked");
    if (!is_ignored && !own.contains(name)) throw BadInput("the network has no " + printable(name));
  }
  return parameters;
}

/// Calls `read(file)`, and puts the file's name before the cause of a refusal.
template <class Read>
auto reading(const fs::path& path, const Read& read) {
  read_part(path, 0, 1);  // whose errors have the name already
  try {
    return read(SafetensorsFile(path));
  } catch (const BadInput& error) {
    throw BadInput(path.string() + ": " + error.what());
  }
}

}  // namespace

void load_weights(Network& network, const fs::path& path) {
  const NamedTensors parameters = reading(path, [&](const SafetensorsFile& file) {
    if (file.metadata().contains(version_key)) require_known_version(file.metadata());
    return read_parameters(network, file);
  });
  for (const auto& [name, tensor] : parameters) network.set_parameter(name, tensor);
}

void save_checkpoint(const Network& network, const fs::path& path, const Notes& notes) {
  const State& state = network.state();
  std::map<std::string, Array> tensors;
  for (const auto& [name, tensor] : state.parameters)
    tensors[name] = {tensor.shape().extents(), tensor.values()};
  for (const auto& [name, tensor] : state.optimizer)
    tensors[optimizer_prefix + name] = {tensor.shape().extents(), tensor.values()};

  Metadata metadata{{"format", "pt"},  // which Hugging Face's libraries look for
                    {version_key, std::to_string(format_version)},
                    {"optimizer", optimizer_of(network)},
                    {"seed", std::to_string(state.step.seed)},
                    {"step", std::to_string(state.step.number)},
                    {"learning_rate", exact_text(state.step.learning_rate)}};
  for (const auto& [key, text] : notes) metadata[note_prefix + key] = text;
  write_file(path, encode_safetensors(tensors, metadata));
}

Notes load_checkpoint(Network& network, const fs::path& path) {
  return reading(path, [&](const SafetensorsFile& file) {
    const Metadata& metadata = file.metadata();
    require_known_version(metadata);
    if (const std::string saved = text_in(metadata, "optimizer"); saved != optimizer_of(network)) {
      throw BadInput("its optimizer is " + printable(saved) + ", but the network's is " +
                     optimizer_of(network) + "; call train_with to match it, or use load_weights");
    }
    network.set_state({read_parameters(network, file),
                       read_like(network.state().optimizer, file, optimizer_prefix),
                       {.seed = number_in<Seed>(metadata, "seed"),
                        .number = number_in<std::int64_t>(metadata, "step"),
                        .learning_rate = number_in<float>(metadata, "learning_rate")}});
    return notes_in(metadata);
  });
}

Notes read_notes(const fs::path& path) {
  return reading(path, [](const SafetensorsFile& file) {
    require_known_version(file.metadata());
    return notes_in(file.metadata());
  });
}

}  // namespace warpbook::nn
