// What the rewriter touches, what it leaves, and what it refuses. That its output compiles and
// behaves is shown by the .cu files beside this one.
#include "sim/rewrite/rewriter.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "tests/support/catch.hpp"

namespace warpbook::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

/// Without the #line that comes first.
std::string rewritten(const std::string& source) {
  const std::string text = sim::rewrite(source, "a.cu");
  return text.substr(text.find('\n') + 1);
}

TEST_CASE("what only looks like CUDA is left alone") {
  for (const char* source : {
           "// k<<<1, 1>>>(); __shared__ int a;\n",
           "// continued \\\n k<<<1, 1>>>();\n",
           "// continued \\\r\n k<<<1, 1>>>();\r\n",
           "/* k<<<1, 1>>>();\n __shared__ */",
           R"(puts("\" k<<<1, 1>>>() __shared__");)",
           R"y(auto s = R"x( )" k<<<1, 1>>>() )x";)y",
           "friend S& operator<<<T>(S&, T);",
           "friend S& operator<< <T>(S&, T);",
           "A<B<C<int>>>(1);",
           "int my__shared__name;",
           "__attribute__((__noinline__, cold)) void f();",
           "",
       }) {
    CHECK(rewritten(source) == source);
  }
}

TEST_CASE("a launch is found whatever names its kernel") {
  for (const std::string kernel :
       {"k", "::k", "a::b::k", "k<sizeof(int)>", "k<A<B>, 2>", "k<(1 > 2)>", "A<T>::k",
        "table[i][j]", "(*pointer)", "plan.k", "plan->k"}) {
    for (const std::string before :
         {"", "if (x) ", "else ", "n = 1'000; ", "c = '\"'; ", "#error don't\n"}) {
      std::string source = before, expected = before;
      source.append(kernel).append("<<<1, 1>>>(x);");
      CHECK_THAT(rewritten(source),
                 StartsWith(expected.append("::warpbook::sim::launch(\"").append(kernel) + '"'));
    }
  }
  CHECK_THAT(rewritten("case 1:k<<<1, 1>>>();"), StartsWith("case 1: ::warpbook"));
  CHECK_THAT(rewritten("k<<<n >> 1, size<T>>>>(x);"), ContainsSubstring(" n >> 1, size<T>)(x);"));
  CHECK_THAT(rewritten("k<<<1, (f<A<B<C>>>(2))>>>(x);"), ContainsSubstring("(f<A<B<C>>>(2)))(x);"));
}

TEST_CASE("a launch may be spaced as Visual Studio formats it") {
  CHECK(rewritten("k << <1,2 >> >(x);") == rewritten("k<<<1,2 >>>(x);"));
  CHECK(rewritten("k<T> << <n >> 1, size<T> >> > (x);") ==
        rewritten("k<T><<<n >> 1, size<T> >>> (x);"));
}

TEST_CASE("every name in a __shared__ declaration gets its own memory") {
  const std::string text = rewritten("void f() { volatile __shared__ A<1, 2> a[4], *b, c[2][N]; }");
  CHECK_THAT(text,
             ContainsSubstring("typedef volatile A <1, 2> a_shared_type_ [4] , * b_shared_type_"));
  for (const std::string name : {"a", "b", "c"}) {
    CHECK_THAT(text, ContainsSubstring("static_shared(" + name + "_shared_variable_)"));
  }
}

TEST_CASE("a __shared__ declaration keeps its kind and its alignment") {
  CHECK_THAT(rewritten("void f() { extern __shared__ T d[]; }"),
             ContainsSubstring("dynamic_shared()"));
  CHECK_THAT(rewritten("namespace a::b { __shared__ T t; }"),
             ContainsSubstring("file_scope_shared("));
  for (const std::string declaration :
       {"alignas(64) __shared__ T t;", "__shared__ __align__(64) T t;",
        "__shared__ T t __attribute__((aligned(64)));"}) {
    CHECK_THAT(rewritten(declaration), ContainsSubstring("sizeof(t_shared_type_), (64)}"));
  }
}

TEST_CASE("the type may come before __shared__, and so may __device__") {
  const std::string usual = rewritten("void f() { extern __shared__ unsigned int d[]; }");
  CHECK(rewritten("void f() { extern unsigned int __shared__ d[]; }") == usual);
  CHECK(rewritten("void f() { extern __device__ __shared__ unsigned int d[]; }") == usual);
}

/// The names that the rewriter announces, each followed by a space.
std::string announced(const std::string& source) {
  const std::string text = rewritten(source), before = "_symbol_{&";
  std::string names;
  for (std::size_t at = 0; (at = text.find(before, at)) != std::string::npos;) {
    at += before.size();
    names += text.substr(at, text.find(',', at) - at) + " ";
  }
  return names;
}

TEST_CASE("device variables are announced once, and functions never") {
  CHECK(announced("__device__ __constant__ A<1, 2> a[2][N] = {{1, 2}}, *b, c{3}, d(4, 5);") ==
        "a b c d ");
  CHECK(announced("namespace n { static int __managed__ a = f<x, y>(1), b = 1 << 2; }") == "a b ");
  CHECK(announced("__device__ __align__(8) float (*a[2])(float) = {f, g};") == "a ");
  CHECK(announced("#include <vector>\n__constant__ struct { int x, y; } a;") == "a ");
  CHECK_THAT(rewritten("__device__ __managed__ int a;"), ContainsSubstring("sizeof a, true}"));
  for (const char* source : {
           "__device__ int f(); int a;",
           "__host__ __device__ A<B> f(int x) { static __device__ int a; } int b;",
           "__device__ A operator<(A, A);",
           "__device__ float (*pick(int))(float) { return f; } int a;",
           "extern __device__ int a;",
           "__device__ struct A { int x; };",
           "__host__ __device__ class A : B {};",
           "__device__ typedef int A;",
           "template <class T> __device__ T a;",
           "auto a = [] __device__(int) {};",
           "#define D __device__\nint a;",
       }) {
    CHECK(announced(source).empty());
  }
}

TEST_CASE("what is not simulated is refused by name, in a preprocessed file") {
  const std::string marker = "# 1 \"a.cu\"\n";
  for (const auto& [source, words] : {
           std::pair{R"(__device__ void f() { if (x) { asm volatile("exit;"); } })", "inline PTX"},
           {"__global__ void k() { k<<<1, 1>>>(); }", "dynamic parallelism"},
           {"texture<float, 2> image;", "texture memory (texture) is not simulated"},
           {"int main() { cuInit(0); }", "the driver API (cuInit)"},
           {"__device__ int f() { return __shfl_down(1, 1); }", "use __shfl_down_sync"},
       }) {
    CHECK_THROWS_WITH(sim::rewrite(marker + source, "a.ii"),
                      StartsWith("a.cu:1: error: ") && ContainsSubstring(words));
    CHECK_NOTHROW(rewritten(source));
  }
  for (const char* source : {
           R"(__device__ void f(); void g() { asm("rdtsc"); k<<<1, 1>>>(); })",
           R"(__device__ void f() { asm volatile("" ::: "memory"); })",
           "float* texture; int tex2D = 0;",
       }) {
    CHECK_NOTHROW(sim::rewrite(marker + source, "a.ii"));
  }
}

TEST_CASE("every line keeps its number") {
  const std::string source =
      "__shared__ float // why\n a[4],\n b[4];\nk<1,\n 2>\n<<<g,\n b>>>(\nx);\nend";
  const std::string text = rewritten(source);
  CHECK(std::count(text.begin(), text.end(), '\n') ==
        std::count(source.begin(), source.end(), '\n'));
  CHECK_THAT(text, Catch::Matchers::EndsWith("(\nx);\nend"));
  CHECK(sim::rewrite("\xEF\xBB\xBFint a;", "my \"b\".cu") == "#line 1 \"my \\\"b\\\".cu\"\nint a;");
}

TEST_CASE("a quote that runs over a line's end is refused where it would be copied") {
  for (const char* source : {
           "__shared__ int a'[4];\nint b;",
           "__shared__ char a[sizeof(R\"(\n)\")];",
           "k<sizeof(\"a\\\nb\")><<<1, 1>>>();",
           "__device__ int (*'\n)();",
       }) {
    CHECK_THROWS_WITH(rewritten(source), ContainsSubstring("must end on its line"));
  }
  CHECK_THAT(rewritten("k<<<1, 1>>>(R\"(\n)\");"), Catch::Matchers::EndsWith("(R\"(\n)\");"));
}

TEST_CASE("a macro stays in one piece") {
  const std::string launch = rewritten("#define GO(k) k \\\n <<<1, 1>>>()\nint a;");
  CHECK_THAT(launch, StartsWith("#define GO(k) ::warpbook::sim::launch(") &&
                         ContainsSubstring("\\\n1, 1)()\nint a;"));
  CHECK_THAT(rewritten("#define TILE __shared__ int \\\r\n t[4];\r\n"),
             Catch::Matchers::EndsWith(";\\\n\r\n"));
}

TEST_CASE("errors name the file, the line and the cause") {
  for (const auto& error : {
           std::pair{"\n\nk<<<1, 1>>(x);", "a.cu:3: error: this launch needs >>>"},
           {"; <<<1, 1>>>();", "a.cu:1: error: a kernel's name must come before <<<"},
           {"(k<<<1, 1>>>())<<<1, 1>>>();", "a.cu:1: error: a kernel's name cannot hold a launch"},
           {"k<<<(1, 1>>>();", "a.cu:1: error: this '(' has no partner"},
           {"\n__shared__ int a = 0;",
            "a.cu:2: error: this __shared__ declaration has an initializer"},
           {"{ __shared__ int a }", "has no semicolon"},
           {"__shared__ a;", "needs a type and a name"},
           {"#define SHARED __shared__\nint a;",
            "a.cu:1: error: this __shared__ declaration must end"},
           {"# 1 \"a.cu\"\n# 7 \"b.cuh\" 1\n\nk<<<", "b.cuh:8: error: "},
       }) {
    CHECK_THROWS_WITH(rewritten(error.first), ContainsSubstring(error.second));
  }
  const std::string zero_in_name = std::string("# 7 \"b") + '\0' + ".cuh\"\nk<<<";
  CHECK_THROWS_WITH(rewritten(zero_in_name), StartsWith("b.cuh:7: error: this launch"));
}

}  // namespace
}  // namespace warpbook::test
