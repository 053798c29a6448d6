// The folder that a run writes to, and no other run may.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace warpbook::cli::training {

class RunFolder {
 public:
  /// Touches nothing. Throws BadInput if the run would overwrite what is not its own.
  RunFolder(std::filesystem::path path, bool resume);

  /// Makes the folder, and holds it until this object or the process ends. Throws BadInput if
  /// another run does.
  void claim();

  bool has_checkpoint() const { return has_checkpoint_; }

  std::filesystem::path checkpoint() const { return path_ / "checkpoint.safetensors"; }
  std::filesystem::path loss_plot() const { return path_ / "loss.svg"; }
  std::filesystem::path drawing() const { return path_ / "network.svg"; }
  std::filesystem::path test_outputs() const { return path_ / "test_outputs.npy"; }

 private:
  void require_no_results() const;

  std::filesystem::path path_;
  bool has_checkpoint_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

}  // namespace warpbook::cli::training
