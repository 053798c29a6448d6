#include "sim/rewrite/rewriter.hpp"

#include <algorithm>
#include <cstdio>
#include <tuple>
#include <vector>

namespace warpbook::sim {
namespace {

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c == '\n' ? ' ' : c;
  }
  return literal + "\"";
}

bool is_name(const Token& token) {
  return token.is_word && token.text != "return" && token.text != "else" && token.text != "do";
}

bool opens_launch(const Tokens& tokens, int at) {
  return tokens.is_triple(at, "<") && !tokens.is(at - 1, "operator");
}

/// Walks back from "<<<" over the kernel: k, space::k<T>, table[i], (*pointer), object.member.
int kernel_start(const Tokens& tokens, int chevrons) {
  for (int at = chevrons - 1;; at -= 2) {
    while (tokens.is(at, "]")) at = tokens.partner(at) - 1;
    if (tokens.is(at, ")")) return tokens.partner(at);
    if (tokens.is(at, ">")) at = tokens.partner(at) - 1;
    if (!is_name(tokens[at])) {
      throw RewriteError(tokens[chevrons].offset, "a kernel's name must come before <<<");
    }
    if (tokens.is(at - 1, "::") && !is_name(tokens[at - 2]) && !tokens.is(at - 2, ">"))
      return at - 1;
    if (!tokens.is(at - 1, "::") && !tokens.is(at - 1, ".") && !tokens.is(at - 1, "->")) return at;
  }
}

int closing_chevrons(const Tokens& tokens, int chevrons) {
  for (int at = chevrons + 3; at < tokens.size() && !tokens.is(at, ";"); ++at) {
    if (tokens.is(at, "(") || tokens.is(at, "{")) at = tokens.partner(at);
    if (tokens.is_triple(at, ">") && tokens.is(at + 3, "(")) return at;
  }
  throw RewriteError(tokens[chevrons].offset, "this launch needs >>> and then its arguments");
}

/// See sim/api/launch.hpp. Only the kernel's name and the chevrons are touched.
void rewrite_launch(const Tokens& tokens, int chevrons, std::vector<Edit>& edits) {
  const int start = kernel_start(tokens, chevrons);
  for (int at = start; at < chevrons; ++at) {  // or each level of nesting would copy all the others
    if (opens_launch(tokens, at))
      throw RewriteError(tokens[at].offset, "a kernel's name cannot hold a launch");
  }
  const int closing = closing_chevrons(tokens, chevrons);
  const std::string kernel = tokens.spell(start, chevrons);
  const std::string gap = tokens.is(start - 1, ":") ? " " : "";  // or "case 1:" would gain a colon
  const std::string branchless = R"(__attribute__((no_sanitize("alignment"))))";
  const std::string call =
      "[=](auto&... arguments_) " + branchless + " { " + kernel + "(arguments_...); }";
  const std::string pass =
      "[&](auto take_) -> decltype(take_(" + kernel + ")) { return take_(" + kernel + "); }";
  edits.push_back(
      {tokens[start].offset, tokens[chevrons + 2].end(),
       gap + "::warpbook::sim::launch(" + quoted(kernel) + ", " + call + ", " + pass + ", "});
  edits.push_back({tokens[closing].offset, tokens[closing + 2].end(), ")"});
}

bool opens_namespace(const Tokens& tokens, int brace) {
  int at = brace - 1;
  if (tokens.is(at - 1, "extern")) return true;  // extern "C" {
  while (!tokens.is(at, "namespace") && (tokens[at].is_word || tokens.is(at, "::"))) --at;
  return tokens.is(at, "namespace");
}

/// __noinline__ cannot be a macro, since the C++ library has it in attributes.
bool is_qualifier(const Tokens& tokens, int at) {
  if (tokens.is(at, "__noinline__")) return !tokens[at + 1].is_one_of({")", ",", "]"});
  return tokens.is(at, "__global__") || is_memory_space(tokens[at]);
}

/// What the braces around a token belong to, as the tokens go by.
class Scopes {
 public:
  void pass(const Tokens& tokens, int at) {
    if (tokens.is(at, "{")) {
      const bool is_device_code = in_device_code() || device_code_follows_;
      open_.push_back(is_device_code                ? device_code
                      : opens_namespace(tokens, at) ? file_scope
                                                    : other);
    } else if (tokens.is(at, "}") && open_.size() > 1) {
      open_.pop_back();
    }
    if (tokens[at].is_one_of({"{", "}", ";"})) device_code_follows_ = false;
    if (tokens[at].is_one_of({"__global__", "__device__"}))
      device_code_follows_ = !tokens.is_in_directive(at);
  }

  bool at_file_scope() const { return open_.back() == file_scope; }
  bool in_device_code() const { return open_.back() == device_code; }

 private:
  enum Kind { file_scope, device_code, other };
  std::vector<Kind> open_{file_scope};
  bool device_code_follows_ = false;
};

std::vector<Edit> find_edits(const Tokens& tokens, bool is_preprocessed) {
  std::vector<Edit> edits;
  Scopes scopes;
  std::size_t replaced_up_to = 0;
  for (int at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    scopes.pass(tokens, at);
    if (token.offset < replaced_up_to) continue;
    // Before preprocessing, the code might be in a branch that only nvcc takes.
    if (is_preprocessed) refuse_unsimulated(tokens, at, scopes.in_device_code());

    if (token.text == "__shared__") {
      const Edit edit = rewrite_shared(tokens, at, !scopes.at_file_scope());
      std::erase_if(edits, [&](const Edit& qualifier) { return qualifier.end > edit.begin; });
      edits.push_back(edit);
      replaced_up_to = edit.end;
    } else if (opens_launch(tokens, at)) {
      rewrite_launch(tokens, at, edits);
    } else if (is_qualifier(tokens, at) && !tokens.is_in_directive(at)) {
      edits.push_back({token.offset, token.end(), std::string(token.text.size(), ' ')});
      if (!is_memory_space(token) || !scopes.at_file_scope()) continue;
      if (const std::optional<Edit> edit = announce_variables(tokens, at)) edits.push_back(*edit);
    }
  }
  std::sort(edits.begin(), edits.end(), [](const Edit& a, const Edit& b) {
    return std::tie(a.begin, a.end) < std::tie(b.begin, b.end);
  });
  return edits;
}

/// The line ends in `text`, with the backslashes that hold a macro together.
std::string line_ends(std::string_view text) {
  std::string ends;
  for (std::size_t at = text.find('\n'); at != std::string_view::npos;
       at = text.find('\n', at + 1)) {
    const std::string_view line = text.substr(0, at);
    ends += line.ends_with("\\") || line.ends_with("\\\r") ? "\\\n" : "\n";
  }
  return ends;
}

std::string apply_edits(std::string_view source, const std::vector<Edit>& edits) {
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    if (edit.begin < copied)
      throw RewriteError(edit.begin, "a launch or declaration inside another");
    if (edit.text.find('\n') != std::string::npos) {  // it would renumber the lines below
      throw RewriteError(edit.begin, "a quote in a launch or declaration must end on its line");
    }
    result += source.substr(copied, edit.begin - copied);
    result += edit.text + line_ends(source.substr(edit.begin, edit.end - edit.begin));
    copied = edit.end;
  }
  return result += source.substr(copied);
}

/// "file:line" for an offset, following the markers of preprocessed text: # 12 "file"
std::string locate(std::string_view source, std::size_t offset, std::string file) {
  long line = 1;
  for (std::size_t start = 0, end = 0; (end = source.find('\n', start)) < offset; start = end + 1) {
    const std::string text(source.substr(start, end - start));
    const std::size_t quote = text.find('"');
    if (quote != std::string::npos && std::sscanf(text.c_str(), "# %9ld", &line) == 1) {
      file = text.substr(quote + 1, text.rfind('"') - quote - 1);
    } else {
      ++line;
    }
  }
  std::erase(file, '\0');  // which would end the message before its cause
  return file + ":" + std::to_string(line);
}

}  // namespace

std::string rewrite(std::string_view source, const std::string& file_name) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (source.starts_with(byte_order_mark)) source.remove_prefix(byte_order_mark.size());
  try {
    const bool is_preprocessed = source.starts_with("# 0 \"") || source.starts_with("# 1 \"");
    return (is_preprocessed ? "" : "#line 1 " + quoted(file_name) + "\n") +
           apply_edits(source, find_edits(Tokens(source), is_preprocessed));
  } catch (const RewriteError& error) {
    throw std::runtime_error(locate(source, error.offset, file_name) + ": error: " + error.what());
  }
}

}  // namespace warpbook::sim
