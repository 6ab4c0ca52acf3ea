// Rules of CUDA C++ that nvcc enforces in terse words.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "source/errors/cause.h"
#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

struct Rule {
  std::string_view says;        // A part of the compiler's message, or of the line that follows it.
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
    {"too few arguments in function call", "cudaMemcpy(", "`cudaMemcpy` takes four arguments", "one is missing",
     "pass the destination, the source, the bytes and a direction; `cudaMemcpyDefault` suits every direction"},
    {"[ const uint3 ]", "", "an index is given all three coordinates", "this holds `x`, `y` and `z`",
     "pick one, as in `threadIdx.x`"},
    {"__device_builtin_variable_", "", "host code uses `threadIdx` or one of its kin",
     "only a kernel's threads have it",
     "declare the function `__global__` and launch it, or `__device__` and call it from a kernel"},
    {"::device_ptr<", "<<<", "a kernel is given Thrust's pointer where it takes a plain one", "launched here",
     "pass `thrust::raw_pointer_cast(vector.data())`"},
    {"]\" is incompatible with parameter of type", "<<<", "a kernel is given an array of rows where it takes a pointer",
     "launched here",
     "copy the rows into one buffer from `cudaMalloc`, pass that, and index it as `data[row * width + column]`"},
});

}  // namespace

std::optional<Cause> broken_rule(const Error& error, const Evidence& evidence) {
  const auto* rule = std::ranges::find_if(rules, [&](const Rule& one) {
    const bool is_said = error.says(one.says) || (error.lines.size() > 1 && contains(error.lines[1], one.says));
    return is_said && contains(evidence.code_at(error.place), one.line_holds);
  });
  if (rule == rules.end()) return std::nullopt;
  const std::string message(rule->message);
  return Cause{message, message, std::string(rule->label), std::string(rule->help)};
}

// Host code may have one, so this is device code.
std::optional<Cause> array_of_runtime_size(const Error& error, const Evidence& /*evidence*/) {
  const std::string_view before = trimmed(std::string_view(error.excerpt).substr(0, error.caret));
  if (!error.says("expression must have a constant value") || !before.ends_with('[')) return std::nullopt;
  return Cause{
      error.lines[0], "an array in device code needs a constant size", "this is known only at run time",
      "use a constant that is large enough or a template parameter, or pass in a buffer with a part for each thread"};
}

std::optional<Cause> arithmetic_on_vectors(const Error& error, const Evidence& /*evidence*/) {
  if (!error.says("no operator") || error.lines.size() < 2) return std::nullopt;
  for (const std::string_view element : {"float", "double", "int", "uint", "uchar"}) {
    for (const char count : {'2', '3', '4'}) {
      const std::string type = std::string(element) + count;
      if (find_word(error.lines[1], type) == std::string::npos) continue;
      return Cause{"operators of " + type, fmt::format("CUDA defines no `{}` for `{}`", error.quoted(), type),
                   "its vector types are plain structs",
                   "work on `.x`, `.y` and so on one by one, or define the operator yourself"};
    }
  }
  return std::nullopt;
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
