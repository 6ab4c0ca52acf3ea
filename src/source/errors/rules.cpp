// Rules of CUDA C++ that nvcc enforces in terse words.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "finding/text.h"
#include "source/errors/cause.h"
#include "source/scan.h"

namespace warpgrind::source {
namespace {

struct Rule {
  std::string_view says;        // A part of the compiler's message.
  std::string_view line_holds;  // A part of the line, where the message alone does not tell.
  std::string_view message;
  std::string_view label;
  std::string_view help;
};

constexpr auto rules = std::to_array<Rule>({
    {"cannot be a member function", "", "a kernel cannot be a member function", "declared `__global__` in a class",
     "define the kernel outside the class, pass it what it needs, and launch it from the member function"},
    {"initializer not allowed for __shared__", "", "a `__shared__` variable cannot have an initial value",
     "all threads of a block run this declaration",
     "let one thread assign it, or each thread one element, and then call `__syncthreads()`"},
    {"dynamic initialization is not supported", "",
     "a variable on the device cannot run a constructor when it is defined", "nothing would run it",
     "give its type an empty or `constexpr` constructor, or fill it with `cudaMemcpyToSymbol` or a kernel"},
    {"declaration is incompatible with previous", "__shared__",
     "an `extern __shared__` array is declared with two types", "each instantiation of the template declares it anew",
     "declare it once as `extern __shared__ __align__(16) unsigned char raw[];` and cast that to `T *`"},
    {"\"atomicAdd(double *, double)\" has already been defined", "",
     "`atomicAdd` for `double` is a part of CUDA on all current GPUs", "only GPUs before Pascal needed this copy",
     "delete it, or put it under `#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600`"},
    {"a value of type \"void *\" cannot be", "alloc", "the result of `malloc` needs a cast, since CUDA is C++",
     "C would convert the `void *` by itself", "cast it to the pointer's type, as in `(float *)malloc(bytes)`"},
    {"no instance of overloaded function \"cudaMalloc", "",
     "an allocation is not given the address of a pointer and a size", "it must store the new pointer somewhere",
     "pass `&pointer` and then the number of bytes"},
    {"calling a __host__ function(\"cudaDeviceSynchronize", "",
     "device code cannot call `cudaDeviceSynchronize` since CUDA 12", "a kernel no longer waits for its children",
     "launch what must follow as a kernel of its own, into the stream `cudaStreamTailLaunch`"},
});

}  // namespace

std::optional<Cause> broken_rule(const Error& error, const Evidence& evidence) {
  const auto* rule = std::ranges::find_if(rules, [&](const Rule& one) {
    return error.says(one.says) && contains(evidence.code_at(error.place), one.line_holds);
  });
  if (rule == rules.end()) return std::nullopt;
  const std::string message(rule->message);
  return Cause{message, message, std::string(rule->label), std::string(rule->help)};
}

std::optional<Cause> write_to_constant(const Error& error, const Evidence& evidence) {
  const std::string name(error.token());
  const auto declares_it = [&](std::string_view line) {
    return find_word(line, name, find_word(line, "__constant__")) != std::string::npos;
  };
  if (!error.says("modifiable lvalue") || std::ranges::none_of(evidence.code_of_file(error.place), declares_it)) {
    return std::nullopt;
  }
  return Cause{"constant " + name, fmt::format("`__constant__` variable `{}` cannot be assigned", name),
               "neither the host nor a kernel may write it directly",
               fmt::format("upload its value from the host with `cudaMemcpyToSymbol({}, ...)`", name)};
}

std::optional<Cause> wrong_atomic_argument(const Error& error, const Evidence& /*evidence*/) {
  constexpr std::string_view opening = "argument types are: (";
  const std::string name = error.quoted();
  if (!error.says("no instance of") || !name.starts_with("atomic") || error.lines.size() < 2 ||
      !error.lines[1].starts_with(opening)) {
    return std::nullopt;
  }
  const std::string type = error.lines[1].substr(opening.size(), error.lines[1].find(',') - opening.size());
  Cause cause{name + type, fmt::format("there is no `{}` for `{}`", name, type), "called here"};
  if (!type.ends_with('*')) {
    cause.message = fmt::format("`{}` is given a value where it needs an address", name);
    cause.help = fmt::format("put `&` before the variable or element: `{}(&x, ...)`", name);
  } else if (type.starts_with("volatile ") || type.starts_with("const ")) {
    cause.help = "pass a pointer without `volatile` or `const`";
  } else {
    cause.help =
        "use `cuda::atomic_ref` from `<cuda/atomic>`, which takes more types, or keep the value in an `int`, "
        "`unsigned` or `unsigned long long`";
  }
  return cause;
}

}  // namespace warpgrind::source
