#include "gpu/instrument/private_objects.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/instrument/emitter.h"

namespace warpgrind::gpu {
namespace {

// Each object claims the nearer half of a margin. A multiple of 128 keeps every word in its bank.
constexpr uint32_t shared_margin = 256;
constexpr uint32_t local_margin = 64;
constexpr uint32_t most_static_shared = 48 << 10;

// In local memory.
struct Stray {
  Address begin;
  Address end;
  Address next;
  uint64_t number;
};

std::string end_of_dynamic(int bits, const std::string& begin, const std::string& end) {
  return fmt::format("{0} {1}, %dynamic_smem_size;\nadd.u{2} {1}, {1}, {3};\n", bits == 32 ? "mov.u32" : "cvt.u64.u32",
                     end, bits, begin);
}

std::string shared_address(int bits, const std::string& target, std::string_view value) {
  return fmt::format("mov.u{} {}, {};\n", bits, target, value) +
         (bits == 32 ? "" : fmt::format("cvta.shared.u64 {0}, {0};\n", target));
}

}  // namespace

void PrivateObjects::add_shared(const ptx::Variable& variable) {
  std::vector<const ptx::Variable*>& known = variable.size != 0 ? statics_ : dynamics_;
  if (std::ranges::count(known, &variable) == 0) known.push_back(&variable);
}

uint32_t PrivateObjects::most_margin_bytes() const {
  uint32_t bytes = 0;
  for (const ptx::Variable* variable : statics_) bytes += shared_margin + variable->alignment;
  for (const ptx::Variable* variable : dynamics_) bytes += variable->alignment;
  return bytes;
}

void PrivateObjects::settle(bool may_have_margins) {
  uint64_t bytes = most_margin_bytes();
  for (const ptx::Variable* variable : statics_) bytes += variable->size;
  has_margins_ = may_have_margins && !uses_reserved_ && shared_count() > 1 && bytes <= most_static_shared;
}

uint32_t PrivateObjects::margin_bytes() const { return has_margins_ && has_searched_ ? most_margin_bytes() : 0; }

std::string PrivateObjects::name_of_shared(const ptx::Variable& variable) const {
  if (variable.size == 0) return std::string(dynamic_shared_name);
  return fmt::format("$shared{}", std::ranges::find(statics_, &variable) - statics_.begin());
}

std::string PrivateObjects::shared_declarations() const {
  std::string text;
  for (const ptx::Variable* variable : statics_) {
    text += fmt::format(".shared .align {} .b8 {}[{}];\n", variable->alignment, name_of_shared(*variable),
                        variable->size + (margin_bytes() != 0 ? shared_margin : 0));
  }
  uint32_t alignment = 1;
  for (const ptx::Variable* variable : dynamics_) alignment = std::max(alignment, variable->alignment);
  return text + fmt::format(".extern .shared .align {} .b8 {}[];\n", alignment, dynamic_shared_name);
}

uint32_t PrivateObjects::number_of(const void* key, MemoryObject object) {
  if (described_.size() == no_number && !numbers_.contains(key)) return no_number;
  const auto [entry, is_new] = numbers_.try_emplace(key, described_.size());
  if (is_new) described_.push_back(std::move(object));
  return entry->second;
}

uint32_t PrivateObjects::number_of_local(const ptx::Frame::Part& part) {
  MemoryObject object{.kind = MemoryKind::local, .size = part.size};
  if (part.source != nullptr) object.source = *part.source;
  return number_of(&part, std::move(object));
}

std::string PrivateObjects::bounds_of_shared(const ptx::Variable& variable, int bits, const FoundObject& found) {
  const MemoryKind kind = variable.size != 0 ? MemoryKind::shared : MemoryKind::dynamic_shared;
  return shared_address(bits, found.begin, name_of_shared(variable)) +
         (variable.size != 0 ? fmt::format("add.u{} {}, {}, {};\n", bits, found.end, found.begin, variable.size)
                             : end_of_dynamic(bits, found.begin, found.end)) +
         fmt::format("mov.u64 {}, {};\n", found.number, number_of(&variable, describe_variable(variable, kind)));
}

// From the start of shared memory to the end of its dynamic part. The object is described with no size.
std::string PrivateObjects::whole_shared(int bits, const FoundObject& found) {
  return shared_address(bits, found.begin, dynamic_shared_name) + end_of_dynamic(bits, found.begin, found.end) +
         shared_address(bits, found.begin, "0") +
         fmt::format("mov.u64 {}, {};\n", found.number, number_of(this, {.kind = MemoryKind::shared}));
}

std::string PrivateObjects::search_shared(const std::string& address, int bits, const FoundObject& found) {
  has_searched_ = true;
  if (!has_margins_ && (uses_reserved_ || shared_count() != 1)) return whole_shared(bits, found);
  std::vector<const ptx::Variable*> all = statics_;
  if (!dynamics_.empty()) all.push_back(dynamics_.front());
  std::string text = bounds_of_shared(*all.front(), bits, found);
  for (const ptx::Variable* variable : std::span(all).subspan(1)) {
    text += fmt::format("{{\n.reg .b{} %first, %last, %probe, %old, %new;\n.reg .b64 %which;\n.reg .pred %nearer;\n{}",
                        bits, bounds_of_shared(*variable, bits, {"%first", "%last", "%which"}));
    text += fmt::format(R"(add.u{0} %probe, {1}, {2};
sub.u{0} %old, %probe, {3}; sub.u{0} %new, %probe, %first;
setp.lt.u{0} %nearer, %new, %old;
selp.b{0} {3}, %first, {3}, %nearer; selp.b{0} {4}, %last, {4}, %nearer; selp.b64 {5}, %which, {5}, %nearer;
}}
)",
                        bits, address, shared_margin / 2, found.begin, found.end, found.number);
  }
  return text;
}

std::string PrivateObjects::search(const std::string& address, const FoundObject& found) {
  std::string text = fmt::format("{{\n.reg .pred %is;\nisspacep.shared %is, {};\n@!%is bra $not_shared;\n{}", address,
                                 search_shared(address, 64, found));
  text += fmt::format("$not_shared:\nisspacep.local %is, {};\n", address);
  text += fmt::format("@%is mov.u64 {}, 0;\n@%is mov.u64 {}, {};\n@%is mov.u64 {}, {};\n", found.begin, found.end,
                      INT64_MAX - UINT32_MAX, found.number, no_number);
  if (!has_stray_locals_) return text + "}\n";
  return text + fmt::format(R"(@!%is bra $searched;
.reg .b64 %node, %first, %last, %which, %probe;
mov.u64 %node, %locals;
$next_local:
setp.eq.u64 %is, %node, 0;
@%is bra $searched;
ld.v2.u64 {{%first, %last}}, [%node]; ld.v2.u64 {{%node, %which}}, [%node+{5}];
add.u64 %probe, {0}, {1}; setp.ge.u64 %is, %probe, %first;
sub.u64 %probe, {0}, {1}; setp.lt.and.u64 %is, %probe, %last, %is;
@!%is bra $next_local;
mov.u64 {2}, %first; mov.u64 {3}, %last; mov.u64 {4}, %which;
$searched:
}}
)",
                            address, local_margin / 2, found.begin, found.end, found.number, offsetof(Stray, next));
}

LocalPlaces::LocalPlaces(const ptx::Function& function, const Provenances& provenances)
    : function_(function), frame_(provenances.frame()), strays_(provenances.stray_locals()) {}

int64_t LocalPlaces::leading_margin(uint32_t variable) const {
  const ptx::Variable& declared = function_.variables[variable];
  return strays_.empty() || declared.space != ptx::Space::local ? 0 : std::max(local_margin, declared.alignment);
}

int64_t LocalPlaces::moved(ptx::Frame::Place place) const {
  return place.offset + (leading_margin(place.variable) * (frame_.part_at(place) - frame_.part_at({place.variable})));
}

uint64_t LocalPlaces::size_of(uint32_t variable) const {
  const auto size = static_cast<int64_t>(function_.variables[variable].size);
  return leading_margin(variable) == 0 ? size : moved({variable, size}) + (2 * leading_margin(variable));
}

std::string LocalPlaces::bounds_of(uint32_t part, bool is_generic, const FoundObject& found,
                                   PrivateObjects& objects) const {
  const ptx::Frame::Part& local = frame_.parts()[part];
  const int64_t start =
      leading_margin(local.variable) + moved({local.variable, local.begin}) + local.start - local.begin;
  std::string text = fmt::format("mov.u64 {}, {};\n", found.begin, name_of_own_variable(local.variable));
  if (is_generic) text += fmt::format("cvta.local.u64 {0}, {0};\n", found.begin);
  return text + fmt::format("add.u64 {0}, {0}, {1};\nadd.u64 {2}, {0}, {3};\nmov.u64 {4}, {5};\n", found.begin, start,
                            found.end, local.size, found.number, objects.number_of_local(local));
}

std::string LocalPlaces::enlist(PrivateObjects& objects) const {
  if (strays_.empty()) return {};
  std::string text = fmt::format(".local .align 16 .b8 $strays[{}];\n", strays_.size() * sizeof(Stray));
  text += "{\n.reg .b64 %first, %last, %which, %node;\nmov.u64 %node, $strays;\n";
  for (const uint32_t part : strays_) {
    text += bounds_of(part, true, {"%first", "%last", "%which"}, objects);
    text += fmt::format(R"(st.local.v2.u64 [%node], {{%first, %last}}; st.local.v2.u64 [%node+{}], {{%locals, %which}};
cvta.local.u64 %locals, %node; add.u64 %node, %node, {};
)",
                        offsetof(Stray, next), sizeof(Stray));
  }
  return text + "}\n";
}

}  // namespace warpgrind::gpu
