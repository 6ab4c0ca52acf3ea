#include "model/printf_format.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>

namespace warpgrind {
namespace {

using Class = PrintfArgument::Class;

constexpr uint32_t max_arguments = 32;
constexpr int64_t max_width = 1 << 16;
constexpr size_t max_text = 1 << 20;

struct Conversion {
  std::string_view written;
  std::string flags;
  std::string_view width;
  std::optional<std::string_view> precision;
  std::string_view size;
  char type = 0;

  bool is_floating() const { return std::string_view("eEfFgGaA").find(type) != std::string_view::npos; }
  bool is_integer() const { return std::string_view("diouxX").find(type) != std::string_view::npos; }
  bool takes_pointer() const { return type == 's' || type == 'p'; }
  bool is_wide() const { return is_floating() || takes_pointer() || (!size.empty() && size[0] != 'h'); }
};

// `format` starts at the percent sign.
Conversion parse_conversion(std::string_view format) {
  size_t at = 1;
  const auto take = [&](std::string_view characters) {
    const size_t begin = at;
    at = std::min(format.size(), format.find_first_not_of(characters, at));
    return format.substr(begin, at - begin);
  };
  const auto take_number = [&] {
    return at < format.size() && format[at] == '*' ? format.substr(at++, 1) : take("0123456789");
  };
  Conversion conversion{.flags = std::string(take("#0+- "))};
  conversion.width = take_number();
  if (at < format.size() && format[at] == '.') {
    ++at;
    conversion.precision = take_number();
  }
  conversion.size = take("hlzjtLq");
  if (at < format.size()) conversion.type = format[at++];
  conversion.written = format.substr(0, at);
  return conversion;
}

std::string_view describe(Class type, uint32_t size) {
  if (type == Class::floating) return "a floating-point number";
  return size == 8 ? "a 64-bit value" : "a 32-bit integer";
}

class Formatter {
 public:
  Formatter(std::optional<std::span<const PrintfArgument>> passed, PrintfMemory& memory)
      : passed_(passed), memory_(memory) {}

  Printed run(std::string_view format) && {
    while (!format.empty() && result_.text.size() < max_text) {
      const size_t percent = std::min(format.size(), format.find('%'));
      result_.text += format.substr(0, percent);
      if (percent == format.size()) break;
      const Conversion conversion = parse_conversion(format.substr(percent));
      convert(conversion);
      format.remove_prefix(percent + conversion.written.size());
    }
    return std::move(result_);
  }

 private:
  void complain(std::string problem, std::string help) {
    if (!result_.problem) result_.problem = {std::move(problem), std::move(help)};
  }

  void check_support(const Conversion& conversion) {
    const std::string_view size = conversion.size;
    const bool known_type =
        conversion.is_floating() || conversion.is_integer() || conversion.takes_pointer() || conversion.type == 'c';
    if (known_type && (size.empty() || size == "h" || size == "hh" || size == "l" || size == "ll")) return;
    std::string help =
        "the device takes `%c %d %i %o %u %x %X %p %e %E %f %g %G %a %A %s`, with the sizes `h`, `l` and `ll`";
    // Linux gives `long` the width of `size_t`, `ptrdiff_t` and `intmax_t`.
    const bool is_like_long = conversion.is_integer() && (size == "z" || size == "t" || size == "j");
    const std::string mended =
        replaced(std::string(conversion.written), is_like_long ? size : "%", is_like_long ? "l" : "%");
    if (conversion.is_integer()) {
      const bool is_signed = conversion.type == 'd' || conversion.type == 'i';
      help = fmt::format("write `%ll{}` and cast the argument to `{}long long`", conversion.type,
                         is_signed ? "" : "unsigned ");
    }
    if (is_like_long) help = fmt::format("write `{}`; or, for Windows too, {}", mended, help);
    complain(fmt::format("the device's `printf` does not support `{}`", conversion.written), help);
    if (is_like_long) result_.problem->rewrites.emplace_back(conversion.written, mended);
  }

  void compare(const Conversion& conversion, Class type, uint32_t size, const PrintfArgument& given) {
    if (given.size == size && (given.type == type || given.type == Class::unknown)) return;
    const std::string_view fitting = given.type == Class::floating ? "`%f` or `%g`"
                                     : given.size == 8             ? "`%lld`, `%llu` or `%p`"
                                                                   : "`%d` or `%u`";
    complain(fmt::format("`{}` needs {}, but argument {} of this `printf` is {}", conversion.written,
                         describe(type, size), result_.arguments + 1, describe(given.type, given.size)),
             fmt::format("print it with {}, or cast it", fitting));
  }

  // As on a GPU, the format alone says where in the buffer the next value lies.
  std::optional<uint64_t> next(const Conversion& conversion, Class type, uint32_t size) {
    const uint32_t index = result_.arguments++;
    const uint32_t offset = (offset_ + size - 1) / size * size;
    offset_ = offset + size;
    if (index >= max_arguments) {
      complain(fmt::format("the device's `printf` takes at most {} arguments", max_arguments), "split the call in two");
    } else if (passed_ && index < passed_->size()) {
      compare(conversion, type, size, (*passed_)[index]);
    }
    if (result_.problem) return std::nullopt;
    const auto value = passed_ && index >= passed_->size() ? std::nullopt : memory_.argument(offset, size);
    if (!value)
      complain(fmt::format("`{}` has no argument in this `printf`", conversion.written),
               "pass one argument for each conversion");
    return value;
  }

  int number(const Conversion& conversion, std::string_view digits) {
    int64_t value = 0;
    if (digits == "*") {
      value = static_cast<int32_t>(next(conversion, Class::integer, 4).value_or(0));
    } else {
      for (const char digit : digits) value = std::min(max_width, 10 * value + digit - '0');
    }
    return static_cast<int>(std::clamp(value, -max_width, max_width));
  }

  template <class Value>
  void append(const std::string& specification, int width, int precision, Value value) {
    const int length = std::snprintf(nullptr, 0, specification.c_str(), width, precision, value);
    if (length <= 0) return;
    const size_t begin = result_.text.size();
    result_.text.resize(begin + length);
    std::snprintf(result_.text.data() + begin, length + 1, specification.c_str(), width, precision, value);
  }

  void convert(const Conversion& conversion) {
    if (conversion.type == '%') {
      result_.text += '%';
      return;
    }
    check_support(conversion);
    const int width = number(conversion, conversion.width);
    const int precision = conversion.precision ? number(conversion, *conversion.precision) : -1;
    const auto bits =
        next(conversion, conversion.is_floating() ? Class::floating : Class::integer, conversion.is_wide() ? 8 : 4);
    const std::string start = "%" + conversion.flags + "*.*";
    if (!bits) {
      result_.text += conversion.written;
    } else if (conversion.is_floating()) {
      append(start + conversion.type, width, precision, std::bit_cast<double>(*bits));
    } else if (conversion.type == 's') {
      const std::string text = *bits == 0 ? "(null)" : memory_.text(*bits, precision < 0 ? max_text : precision);
      append(start + 's', width, precision, text.c_str());
    } else if (conversion.type == 'p') {
      append(start + 's', width, -1, (*bits == 0 ? "(nil)" : fmt::format("{:#x}", *bits)).c_str());
    } else if (conversion.is_wide() && conversion.type != 'c') {
      append(start + "ll" + conversion.type, width, precision, static_cast<long long>(*bits));
    } else {
      append(start + std::string(conversion.type == 'c' ? "" : conversion.size) + conversion.type, width, precision,
             static_cast<int>(*bits));
    }
  }

  std::optional<std::span<const PrintfArgument>> passed_;
  PrintfMemory& memory_;
  uint32_t offset_ = 0;
  Printed result_;
};

}  // namespace

Printed format_printf(std::string_view format, std::optional<std::span<const PrintfArgument>> passed,
                      PrintfMemory& memory) {
  return Formatter(passed, memory).run(format);
}

std::string failed_assertion_text(const Launch& launch, const Threads& thread, std::string_view condition,
                                  std::string_view file, uint64_t line, std::string_view function) {
  const Dim3 block = launch.grid.at(thread.block);
  const Dim3 place = launch.block.at(thread.first);
  return fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", file, line, function,
                     block.x, block.y, block.z, place.x, place.y, place.z, condition);
}

}  // namespace warpgrind
