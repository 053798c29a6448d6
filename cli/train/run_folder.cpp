#include "cli/train/run_folder.hpp"

#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "common/errors.hpp"

namespace warpbook::cli::training {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool is_taken(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(path, unreadable));
}

/// The system frees the lock however its holder ends, but one that was just killed needs a moment.
bool try_to_lock(std::FILE* file) {
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  // Any other error means a file system without locks, which is no reason to refuse to train.
  while (flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

/// Those of write_file, which a killed run had no time to rename.
void remove_drafts(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    std::error_code stays;
    if (name.starts_with(".warpbook-") && name.ends_with(".partial")) fs::remove(entry, stays);
  }
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool resume)
    : path_(std::move(path)), has_checkpoint_(resume && is_taken(checkpoint())) {
  if (path_.empty()) throw BadInput("--output must name a folder");
  if (!has_checkpoint_) require_no_results();
}

void RunFolder::require_no_results() const {
  if (is_taken(checkpoint())) {
    throw BadInput(path_.string() +
                   " holds an earlier run. Go on with it by --resume, or name another --output");
  }
  for (const fs::path& file : {loss_plot(), drawing(), test_outputs()}) {
    if (is_taken(file))
      throw BadInput(file.string() + " would be overwritten. Move it, or name another --output");
  }
}

void RunFolder::claim() {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw BadInput("cannot make the folder " + path_.string() + ": " + error.message());
  lock_.reset(std::fopen((path_ / ".lock").c_str(), "a"));
  if (!lock_) throw BadInput("cannot write in " + path_.string() + ": " + std::strerror(errno));
  if (!try_to_lock(lock_.get()))
    throw BadInput("another run is using " + path_.string() + ". Name another --output");
  if (!has_checkpoint_) require_no_results();  // one may have come and gone meanwhile
  remove_drafts(path_);
}

}  // namespace warpbook::cli::training
