// `invalid-number`: a NaN or an infinity reaches the host, and is told where it was made.
#include <fmt/ranges.h>

#include <cstring>

#include "checks/inquiries/inquirer.h"
#include "checks/kernel/phrases.h"
#include "host/shadow.h"
#include "memory/address_space.h"
#include "support/text.h"

namespace warpgrind::checks {
namespace {

using Making = NumberOrigin::Making;

// The operation on its values: `1 / 0`, `expf(100)`.
std::string formula(const Making& making) {
  const std::vector<std::string>& in = making.inputs;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> signs = {
      {{"add", "+"}, {"sub", "-"}, {"mul", "*"}, {"div", "/"}}};
  for (const auto& [operation, sign] : signs) {
    if (making.operation == operation && in.size() == 2) return fmt::format("{} {} {}", in[0], sign, in[1]);
  }
  if (making.operation == "fma" && in.size() == 3) return fmt::format("{} * {} + {}", in[0], in[1], in[2]);
  if (making.operation == "rcp" && in.size() == 1) return "1 / " + in[0];
  if (in.size() > 3) return making.operation + "(...)";
  return fmt::format("{}({})", making.operation == "cvt" ? "convert" : making.operation, fmt::join(in, ", "));
}

Text label_of(const Making& making) {
  return compose("{} computes `{}`, which gives {}", thread_text(*making.work->launch, making.block, making.thread),
                 Text::quantity(formula(making)), making.result);
}

std::string_view help_for(const NumberOrigin& origin) {
  const Making& first = origin.first;
  const auto is = [&](std::string_view part) { return contains(first.operation, part); };
  const std::string last = first.inputs.empty() ? "" : first.inputs.back();
  const bool ends_in_zero = last == "0" || last == "-0";
  if (origin.was_given) return "no kernel computed this NaN: look at the input, and at constants";
  if (std::ranges::any_of(first.inputs, [](const std::string& input) { return input.ends_with("inf"); }))
    return "the program's own infinities meet here, as in a row that is masked throughout: treat that case apart";
  if (is("exp") || is("ex2"))
    return "the exponential overflows; where only ratios matter, as in a softmax, subtract the largest argument from "
           "each first";
  if ((is("div") || is("rcp") || is("rsqrt")) && ends_in_zero)
    return "the divisor is zero: test it first, or add a small constant to it";
  if (is("log") || is("lg2")) return "keep the argument of the logarithm above zero, as with `fmaxf(x, FLT_MIN)`";
  if (is("sqrt")) return "the argument is negative; if only rounding made it so, take `fmaxf(x, 0.0f)`";
  if (is("cvt") || is("add") || is("mul") || is("fma"))
    return "the value is too large for its type: scale it down, or use a wider type";
  return "";
}

bool still_holds(const Allocation& buffer, uint64_t offset, ElementType type) {
  uint64_t bits = 0;
  if (offset + type.size > buffer.size) return false;
  std::memcpy(&bits, buffer.data + offset, type.size);
  return !type.is_finite(bits);
}

}  // namespace

void Inquirer::report_number(NumberId id, const Allocation* buffer, uint64_t offset, std::string_view fate,
                             Stack where) {
  const NumberOrigin& origin = inquiry_.numbers.at(id);
  if (!reported_.insert(origin.root).second) return;
  const std::string_view what = origin.is_nan ? "a NaN" : "an infinity";
  Finding finding{.kind = Kind::invalid_number,
                  .label = label_of(origin.first),
                  .stack = stack_of(origin.first.site),
                  .help = help_for(origin)};
  const std::string_view how = origin.was_given                    ? "is first used"
                               : origin.became_nan.site != nullptr ? "starts as an infinity that is made"
                                                                   : "is made";
  finding.message = compose("{} that {} {} in `{}`", what, fate, how, kernel_name(*origin.first.work->launch));
  if (origin.became_nan.site != nullptr)
    finding.related.push_back({label_of(origin.became_nan), stack_of(origin.became_nan.site)});
  Text value = "it";
  if (buffer != nullptr) {
    MemoryObject typed = *buffer;
    if (typed.given_as.size == 0) typed.given_as = origin.type;
    value = compose("`{}`", element_text(typed, introduce(typed, finding).bare(), static_cast<int64_t>(offset), {}));
  }
  finding.related.push_back({compose("{} {} here", value, fate), std::move(where)});
  add_launch(*origin.first.work->launch, finding);
  sink_.report(std::move(finding));
}

void Inquirer::follow_numbers(const Occurrence& occurrence, std::span<const MemoryUse> uses) {
  NumberOrigins& numbers = inquiry_.numbers;
  if (!numbers.has_stored_any()) return;
  for (const auto& [id, site] : numbers.take_printed()) report_number(id, nullptr, 0, "is printed", stack_of(site));
  for (const MemoryUse& use : uses) {
    const Address begin = use.allocation->base + use.extent.begin;
    if (!use.is_write || use.allocation->freed) continue;
    if (!occurrence.work->launch) {
      if (!use.bytes) numbers.forget(begin, use.extent.size());
    } else if (is_host_visible(use.allocation->kind)) {
      numbers.for_each(begin, use.extent.size(), [&](Address at, NumberId id) {
        if (!reported_.contains(numbers.at(id).root)) host::watch(at, 1, host::Watch::undefined);
      });
    }
  }
}

void Inquirer::on_copy(const ApiCall& call, const Operand& source, const Operand& destination) {
  NumberOrigins& numbers = inquiry_.numbers;
  if (!numbers.has_stored_any() || !source.allocation) return;
  for (uint64_t row = 0; row < source.box.rows(); ++row) {
    const Address from = source.box.begin + source.box.offset_of_row(row);
    numbers.for_each(from, source.box.width, [&](Address at, NumberId id) {
      const uint64_t offset = at - source.allocation->base;
      if (!still_holds(*source.allocation, offset, numbers.at(id).type)) return;
      if (!destination.is_on_host()) {
        const Address to = destination.box.begin + destination.box.offset_of_row(row) + (at - from);
        NumberOrigins::entry_in(*numbers.page_at(to, true), to) = id;
      } else if (!reported_.contains(numbers.at(id).root)) {
        report_number(id, source.allocation.get(), offset, "is copied to the host", stack_of(call.stack));
      }
    });
  }
}

void Inquirer::on_host_access(const host::Access& access) {
  const Allocation* buffer = access.is_write ? nullptr : AddressSpace::instance().find(access.address);
  if (buffer == nullptr || buffer->freed) return;
  inquiry_.numbers.for_each(access.address, access.size, [&](Address at, NumberId id) {
    const NumberOrigin& origin = inquiry_.numbers.at(id);
    if (!reported_.contains(origin.root) && still_holds(*buffer, at - buffer->base, origin.type))
      report_number(id, buffer, at - buffer->base, "is read by the host", stack_of(access.stack()));
  });
}

}  // namespace warpgrind::checks
