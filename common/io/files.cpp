#include "common/io/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

#include "common/errors.hpp"

namespace warpbook {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void cannot(const char* verb, const fs::path& path, const char* cause) {
  throw BadInput(fmt::format("cannot {} {}: {}", verb, path.string(), cause));
}

File open_to_read(const fs::path& path) {
  File file(std::fopen(path.c_str(), "rb"));
  if (!file) cannot("read", path, std::strerror(errno));
  return file;
}

std::size_t read_into(char* bytes, std::size_t count, const File& file, const fs::path& path) {
  const std::size_t got = std::fread(bytes, 1, count, file.get());
  if (std::ferror(file.get())) cannot("read", path, std::strerror(errno));
  return got;
}

/// What a symbolic link points at, so that the rename replaces the file and not the link.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) cannot("write", path, error.message().c_str());
  return target;
}

/// Without this, a power cut could leave the new name on a file that is still empty.
bool flush_to_disk(std::FILE* file) {
  if (std::fflush(file) != 0) return false;
  return fsync(fileno(file)) == 0 || errno == EINVAL;  // which a file system without it answers
}

}  // namespace

std::string read_file(const fs::path& path, std::uintmax_t limit) {
  const auto require_within_limit = [&](std::uintmax_t bytes) {
    if (bytes <= limit) return;
    throw BadInput(fmt::format("{} is larger than the limit of {} bytes", path.string(), limit));
  };
  const File file = open_to_read(path);
  std::string contents;
  if (fs::is_regular_file(path)) {  // a pipe does not know its size
    require_within_limit(fs::file_size(path));
    contents.reserve(fs::file_size(path));
  }
  std::array<char, 1 << 16> block{};
  while (!std::feof(file.get())) {
    contents.append(block.data(), read_into(block.data(), block.size(), file, path));
    require_within_limit(contents.size());
  }
  return contents;
}

std::string read_part(const fs::path& path, std::uintmax_t offset, std::size_t count) {
  const File file = open_to_read(path);
  if (fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) != 0) {
    cannot("read", path, std::strerror(errno));
  }
  std::string part(count, '\0');
  part.resize(read_into(part.data(), count, file, path));
  return part;
}

void require_writable(const fs::path& path) {
  const fs::path target = resolve(path);
  if (fs::is_directory(target) || !target.has_filename()) cannot("write", path, "it is a folder");
  if (fs::exists(target) && !fs::is_regular_file(target)) {
    cannot("write", path, "it is not an ordinary file");
  }
  if (!fs::is_directory(target.parent_path())) cannot("write", path, "its folder does not exist");
  if (access(target.parent_path().c_str(), W_OK) != 0) cannot("write", path, std::strerror(errno));
}

void write_file(const fs::path& path, std::string_view contents) {
  require_writable(path);
  const fs::path target = resolve(path);
  // In a container, a process that was killed here may have had the same number.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const fs::path draft =
      target.parent_path() / fmt::format(".warpbook-{}-{}.partial", getpid(), now);

  std::FILE* file = std::fopen(draft.c_str(), "wbx");
  if (file == nullptr) cannot("write", path, std::strerror(errno));
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
                       flush_to_disk(file);
  const bool closed = std::fclose(file) == 0;  // a full disk may show only here
  if (written && closed && std::rename(draft.c_str(), target.c_str()) == 0) return;

  const int cause = errno;
  std::remove(draft.c_str());
  cannot("write", path, std::strerror(cause));
}

}  // namespace warpbook
