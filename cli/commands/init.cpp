#include "cli/commands/init.hpp"

#include <fmt/format.h>

#include <map>
#include <string>
#include <system_error>

#include "cli/paths.hpp"
#include "common/io/files.hpp"

namespace warpbook::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* note = R"(# Start here

Read [chapter 01](chapters/01_saxpy/README.md). Then, anywhere inside this folder:

    warpbook run 01             runs its programs; edit one, and it is compiled again
    warpbook sanitize no_guard  finds the bug in one of its labs
    warpbook exercise           opens the next exercise, and checks it whenever you save
    warpbook list               shows every chapter

Where a page says `./warpbook`, type `warpbook`. The folders `common/`, `kernels/` and `nn/` that it
names are the library; `warpbook doctor` says where their headers are.

These files are yours to change. To get one back as it was, delete it and run `warpbook init .` here.
)";

/// The harness belongs to the library that it is compiled into.
bool is_for_learners(const fs::path& name) {
  return name != "CMakeLists.txt" && name != "harness" && name != "__pycache__";
}

struct File {
  std::string contents;
  fs::perms may_execute = fs::perms::none;
};

using Files = std::map<fs::path, File>;  // by relative path

/// Of the permissions it takes only those to execute: an installation may be read-only.
File read_shipped(const fs::path& name) {
  using enum fs::perms;
  const fs::path path = shipped_root() / name;
  return {read_file(path, fs::file_size(path)),
          fs::status(path).permissions() & (owner_exec | group_exec | others_exec)};
}

void read_folder(const fs::path& folder, Files& files) {
  for (const fs::directory_entry& entry : fs::directory_iterator(shipped_root() / folder)) {
    const fs::path path = folder / entry.path().filename();
    if (!is_for_learners(path.filename())) continue;
    if (entry.is_directory()) {
      read_folder(path, files);
    } else {
      files[path] = read_shipped(path);
    }
  }
}

Files files_of_a_workspace() {
  Files files{
      {workspace_marker, {"Inside this folder, warpbook uses its chapters and exercises.\n"}},
      {"START_HERE.md", {note}},
      {"CONTRIBUTING.md", read_shipped("CONTRIBUTING.md")}};
  for (const char* folder : {"chapters", "exercises", "docs", "data", "scripts"}) {
    read_folder(folder, files);
  }
  return files;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return;
  throw BadInput(fmt::format("cannot make the folder '{}': {}", folder.string(), error.message()));
}

}  // namespace

ExitStatus init(const fs::path& folder) {
  const Files files = files_of_a_workspace();
  make_folder(folder);
  std::size_t added = 0;
  for (const auto& [name, original] : files) {
    const fs::path file = folder / name;
    if (fs::exists(fs::symlink_status(file))) continue;
    make_folder(file.parent_path());
    write_file(file, original.contents);
    if (original.may_execute != fs::perms::none) {
      std::error_code ignored;  // some file systems have no such permission
      fs::permissions(file, original.may_execute, fs::perm_options::add, ignored);
    }
    ++added;
  }
  fmt::print("{}: added {} of the book's {} files, and changed none.\n", folder.string(), added,
             files.size());
  fmt::print("Go there, read START_HERE.md, and try: warpbook run 01\n");
  if (!is_installed()) {
    fmt::print(
        "That needs an installed warpbook (docs/install.md): ./warpbook uses its checkout.\n");
  }
  return ExitStatus::success;
}

}  // namespace warpbook::cli
