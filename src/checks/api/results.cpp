#include "checks/api/results.h"

#include <algorithm>

#include "checks/api/holes.h"
#include "checks/wording.h"
#include "host/shadow.h"
#include "memory/address_space.h"

namespace warpgrind::checks {
namespace {

// Freed host buffers leave their downloads behind.
constexpr size_t most_downloads = 4096;
// How long a stretch a function of the C library must stumble on, for it to be no padding.
constexpr uint64_t longer_than_padding = 16;

// Bytes that mean nothing, though nothing was computed from them either.
bool is_unwritten(OriginId origin) { return !is_poison(origin) && !is_wrong_result(origin); }

bool holds_pattern(Address begin, uint64_t size) {
  const std::span bytes(reinterpret_cast<const std::byte*>(begin), size);
  // The second is what a kernel leaves where it has moved unwritten bytes.
  return std::ranges::all_of(bytes, [&](std::byte byte) { return byte == fresh_host_byte(begin++); }) ||
         std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{fresh_byte}; });
}

// Anything else only passes the bytes on, to a function of the C library or in a wide move.
bool loads_number(const host::Access& access) { return access.is_exact() && access.size <= sizeof(uint64_t); }

// How many bytes must all be unwritten for the access to count.
uint64_t telling_size(const host::Access& access) { return access.is_exact() ? access.size : longer_than_padding; }

// So that one mistake is reported once, however often its results are fetched.
void poison_wrong_results(Allocation& allocation) {
  std::vector<ByteRange> wrong;
  allocation.definedness.for_each_undefined({0, allocation.size}, [&](ByteRange hole, OriginId origin) {
    if (origin > poison && is_wrong_result(origin)) wrong.push_back(hole);
  });
  for (const ByteRange hole : wrong) allocation.definedness.undefine(hole, poison);
}

struct Hole {
  const MemoryObject& buffer;
  ByteRange bytes;
  OriginId origin = never_written;
  const Work* last_launch = nullptr;
  ByteRange wanted;            // The part of the buffer that the host looks at.
  std::vector<ByteRange> all;  // The holes in that part.
  uint64_t written_prefix = 0;
  uint64_t value_size = 1;  // Of the host's read; an element is a multiple of it.
};

// Beyond these, a buffer has too many to show a shape.
void add_hole(std::vector<ByteRange>& holes, ByteRange hole) {
  constexpr size_t most_holes = 1 << 16;
  if (!holes.empty() && holes.back().end == hole.begin) {
    holes.back().end = hole.end;
  } else if (holes.size() < most_holes) {
    holes.push_back(hole);
  }
}

void blame_missing_writer(Finding& finding) {
  finding.notes = {"no kernel has written to this buffer"};
  finding.help = "check that the kernel is given this buffer as its output, and that its stores are reached";
}

// Gives the buffer's phrase, and that of the unset bytes which a kernel moved into the hole, if it did.
std::pair<Text, Text> explain_hole(Finding& finding, const Hole& hole) {
  const Text phrase = phrase_for(hole.buffer, finding);
  const PictureSpan span{static_cast<int64_t>(hole.bytes.begin), static_cast<int64_t>(hole.bytes.end), "never written"};
  finding.picture.buffer = BufferPicture{.name = phrase, .size = hole.buffer.size, .unwritten = {span}};
  const HolesInWords words =
      describe({hole.buffer, hole.all, hole.wanted, hole.value_size,
                hole.last_launch != nullptr ? &*hole.last_launch->launch : nullptr, hole.written_prefix});
  finding.notes.push_back(words.note);
  finding.help = "write every element that is read, or clear the buffer first with `cudaMemset`";
  const Text moved = hole.origin != never_written ? explain_moved_value(hole.origin, finding) : "";
  if (hole.last_launch == nullptr && moved.empty() && hole.bytes.size() == hole.buffer.size &&
      hole.buffer.kind == MemoryKind::device) {
    blame_missing_writer(finding);
  }
  if (hole.last_launch == nullptr) return {phrase, moved};
  const Launch& launch = *hole.last_launch->launch;
  add_launch_place(launch, finding, moved.empty() ? ", and writes other parts" : "");
  if (moved.empty() && !words.help.empty()) finding.help = words.help;
  return {phrase, moved};
}

Finding wrong_result(OriginId origin, std::string_view use, const HostStack& where, const Work* last_launch) {
  Finding finding = undefined_value(origin, use, stack_of(where));
  if (last_launch != nullptr) finding.clue.block_threads = last_launch->launch->block.count();
  return finding;
}

Finding unwritten_read(const host::Access& access, Hole hole) {
  Finding finding{
      .kind = Kind::unwritten_result, .label = "reads an arbitrary value", .stack = stack_of(access.stack())};
  if (loads_number(access)) finding.severity = Severity::error;
  if (access.is_exact()) hole.value_size = access.size;
  const auto [phrase, moved] = explain_hole(finding, hole);
  finding.message = compose("host code reads a part of {} that {}", phrase,
                            moved.empty() ? "no kernel or copy wrote" : "was filled from " + moved);
  return finding;
}

Finding wholly_unwritten_copy(const ApiCall& call, const Operand& source, const Work* last_launch) {
  Finding finding = finding_at(Kind::unwritten_result, call);
  const ByteRange bytes{source.offset(), source.offset() + source.box.span()};
  const auto [phrase, moved] = explain_hole(finding, {*source.allocation,
                                                      bytes,
                                                      source.allocation->definedness.origin_at(bytes.begin),
                                                      last_launch,
                                                      bytes,
                                                      {bytes},
                                                      source.allocation->definedness.defined_prefix()});
  finding.message =
      compose("`{}` fetches {} of {}, {}", call.name, counted(source.box.width * source.box.rows(), "byte"), phrase,
              moved.empty() ? "and nothing wrote any of them" : "which were filled from " + moved);
  finding.label = "the host gets arbitrary values";

  if (last_launch == nullptr && moved.empty()) blame_missing_writer(finding);
  return finding;
}

}  // namespace

std::shared_ptr<const Work> ResultCheck::last_launch_of(const Allocation& allocation) const {
  const auto found = last_launches_.find(&allocation);
  return found != last_launches_.end() ? found->second : nullptr;
}

void ResultCheck::on_allocated(Allocation& allocation) {
  if (allocation.kind == MemoryKind::managed) host::watch(allocation.base, allocation.size, host::Watch::undefined);
}

void ResultCheck::on_finished(const Occurrence& occurrence, std::span<const MemoryUse> uses) {
  const std::optional<Launch>& launch = occurrence.work->launch;
  for (const MemoryUse& use : uses) {
    Allocation& allocation = *use.allocation;
    if (!use.is_write || allocation.freed) continue;
    if (launch && allocation.kind != MemoryKind::heap) last_launches_.insert_or_assign(&allocation, occurrence.work);
    if (!is_host_visible(allocation.kind) || begin_watch(allocation)) continue;
    allocation.definedness.for_each_undefined(use.extent, [&](ByteRange hole, OriginId origin) {
      if (origin == never_written && launch) return;
      host::watch(allocation.base + hole.begin, hole.size(), host::Watch::undefined);
    });
  }
  if (!launch) return;
  // A kernel that never reaches its stores leaves no use behind.
  for (Allocation* allocation : AddressSpace::instance().pointed_at_by(launch->arguments)) {
    if (is_host_visible(allocation->kind)) begin_watch(*allocation);
  }
}

bool ResultCheck::begin_watch(Allocation& allocation) {
  if (!watched_.insert(&allocation).second) return false;
  notice_host_writes(allocation, {0, allocation.size});
  host::end_watch(allocation.base, allocation.size, host::Watch::undefined);
  allocation.definedness.for_each_undefined({0, allocation.size}, [&](ByteRange hole, OriginId) {
    host::watch(allocation.base + hole.begin, hole.size(), host::Watch::undefined);
  });
  return true;
}

void ResultCheck::on_free(const Allocation& allocation) {
  last_launches_.erase(&allocation);
  watched_.erase(&allocation);
}

void ResultCheck::on_copy_to_host(const ApiCall& call, const Operand& source, const Operand& destination) {
  const Box& to = destination.box;
  if (!downloads_.empty()) {
    to.for_each_stretch([&](uint64_t at, uint64_t size) { forget(to.begin + at, to.begin + at + size); });
  }
  if (!source.allocation || source.is_on_host()) return;
  Allocation& from = *source.allocation;
  const ByteRange whole{source.offset(), source.offset() + source.box.span()};
  if (from.definedness.is_defined(whole)) return;

  const auto download = std::make_shared<Download>(Download{call, from, last_launch_of(from), to.begin});
  download->copied = whole;
  from.definedness.extend_prefix();
  download->written_prefix = from.definedness.defined_prefix();
  OriginId wrong = poison;
  for (uint64_t row = 0; row < to.rows(); ++row) {
    const uint64_t begin = source.offset() + source.box.offset_of_row(row);
    from.definedness.for_each_undefined({begin, begin + to.width}, [&](ByteRange hole, OriginId origin) {
      if (wrong == poison && is_wrong_result(origin)) wrong = origin;
      if (!is_unwritten(origin)) return;
      if (hole.size() > download->largest_hole.size()) {
        download->largest_hole = hole;
        download->origin_of_hole = origin;
      }
      add_hole(download->holes, hole);
      download->unwritten_bytes += hole.size();
      download->unwritten.resize(to.span());
      const uint64_t at = to.offset_of_row(row) + hole.begin - begin;
      std::fill_n(download->unwritten.begin() + at, hole.size(), true);
      host::watch(to.begin + at, hole.size(), host::Watch::undefined);
    });
  }
  if (wrong != poison) {
    sink_.report(wrong_result(wrong, "is copied to the host", call.stack, download->last_launch.get()));
    poison_wrong_results(from);
  }
  if (download->unwritten_bytes == to.width * to.rows()) {
    download->warning = sink_.hold(wholly_unwritten_copy(call, source, download->last_launch.get()));
  }
  if (download->unwritten_bytes != 0) {
    forget(to.begin, to.begin + to.span());
    if (downloads_.size() >= most_downloads) downloads_.erase(downloads_.begin());
    downloads_[to.begin] = {to.begin + to.span(), download};
  }
}

void ResultCheck::forget(Address begin, Address end) {
  auto next = downloads_.upper_bound(begin);
  if (next != downloads_.begin() && std::prev(next)->second.end > begin) --next;
  while (next != downloads_.end() && next->first < end) {
    const auto [start, stretch] = *next;
    next = downloads_.erase(next);
    if (start < begin) downloads_[start] = {begin, stretch.download};
    if (stretch.end > end) downloads_[end] = stretch;
  }
}

ResultCheck::Download* ResultCheck::download_at(Address address) const {
  const auto next = downloads_.upper_bound(address);
  if (next == downloads_.begin() || std::prev(next)->second.end <= address) return nullptr;
  return std::prev(next)->second.download.get();
}

void ResultCheck::on_host_access(const host::Access& access) {
  const Address end = access.address + access.size;
  if (Download* download = download_at(access.address)) check_download(access, *download);
  if (AddressSpace::contains(access.address)) {
    Allocation* allocation = AddressSpace::instance().in_slot(access.address);
    if (allocation != nullptr && !allocation->freed) check_in_place(access, *allocation);
  }
  if (!access.is_exact()) {
    // Each further stumble would cost a whole report of the sanitizer's.
    host::end_watch(access.address, access.size, host::Watch::undefined);
  } else if (access.is_write || !access.only_moves) {
    if (access.is_write && access.only_moves) forget(access.address, end);
    end_needless_watches(access.address, end);
  }
}

void ResultCheck::check_download(const host::Access& access, Download& download) {
  const uint64_t at = access.address - download.begin;
  const uint64_t left = download.unwritten.size() - at;
  const auto first = download.unwritten.begin() + at;
  if (access.is_write) {
    std::fill_n(first, std::min(access.size, left), false);
    return;
  }
  const uint64_t size = telling_size(access);
  if (download.reported || access.only_moves || size > left || std::find(first, first + size, false) != first + size ||
      !holds_pattern(access.address, size)) {
    return;
  }
  if (!loads_number(access) && download.warning != FindingSink::no_ticket) return;
  Finding finding =
      unwritten_read(access, {download.source, download.largest_hole, download.origin_of_hole,
                              download.last_launch.get(), download.copied, download.holes, download.written_prefix});
  finding.related.push_back({"it is copied to the host here", stack_of(download.call.stack)});
  if (!loads_number(access)) {
    download.warning = sink_.hold(std::move(finding));
    return;
  }
  download.reported = true;
  sink_.report(std::move(finding));
  sink_.withdraw(download.warning);
  host::end_watch(download.begin, download.unwritten.size(), host::Watch::undefined);
}

void ResultCheck::check_in_place(const host::Access& access, Allocation& allocation) {
  const uint64_t offset = access.address - allocation.base;
  if (offset >= allocation.size) return;
  Definedness& definedness = allocation.definedness;
  const auto up_to = [&](uint64_t size) { return ByteRange{offset, std::min(allocation.size, offset + size)}; };
  if (access.is_write) {
    // The host is filling an input, which would be slow word by word. The first kernel brings the watch back.
    constexpr uint64_t stride = 64 << 10;
    if (allocation.size > stride && !watched_.contains(&allocation))
      host::end_watch(access.address, up_to(stride).size(), host::Watch::undefined);
    return definedness.define(up_to(access.size));
  }

  const ByteRange range = up_to(telling_size(access));
  uint64_t unwritten = 0;
  OriginId wrong = poison;
  definedness.for_each_undefined(range, [&](ByteRange hole, OriginId origin) {
    if (is_unwritten(origin)) {
      unwritten += hole.size();
    } else if (is_wrong_result(origin) && (access.is_exact() || hole.begin == offset)) {
      wrong = origin;
    }
  });
  if (wrong != poison) {
    sink_.report(wrong_result(wrong, "is read by the host", access.stack(), last_launch_of(allocation).get()));
    poison_wrong_results(allocation);
  } else if (!access.only_moves && unwritten == telling_size(access) && holds_pattern(access.address, unwritten)) {
    ByteRange hole;
    std::vector<ByteRange> holes;
    definedness.for_each_undefined({0, allocation.size}, [&](ByteRange one, OriginId) {
      add_hole(holes, one);
      if (one.begin <= offset) hole = one;
    });
    sink_.report(unwritten_read(access, {allocation,
                                         hole,
                                         definedness.origin_at(offset),
                                         last_launch_of(allocation).get(),
                                         {0, allocation.size},
                                         holes}));
    definedness.excuse_unwritten();
    std::vector<ByteRange> moved;
    definedness.for_each_undefined({0, allocation.size}, [&](ByteRange one, OriginId origin) {
      if (is_unwritten(origin)) moved.push_back(one);
    });
    for (const ByteRange one : moved) definedness.undefine(one, poison);
  }
}

void ResultCheck::end_needless_watches(Address begin, Address end) {
  const Allocation* allocation = AddressSpace::contains(begin) ? AddressSpace::instance().in_slot(begin) : nullptr;
  const auto matters = [&](Address address) {
    if (const Download* download = download_at(address)) {
      if (!download->reported && download->unwritten[address - download->begin]) return true;
    }
    const uint64_t offset = allocation != nullptr ? address - allocation->base : 0;
    return allocation != nullptr && offset < allocation->size &&
           !allocation->definedness.is_defined({offset, offset + 1}) &&
           !is_poison(allocation->definedness.origin_at(offset));
  };
  for (Address at = begin / host::granule * host::granule; at < end; at += host::granule) {
    if (!host::is_watched(at, host::Watch::undefined)) continue;
    bool needed = false;
    for (Address byte = at + host::granule; byte > at && !needed;) needed = matters(--byte);
    if (!needed) host::end_watch(at, 1, host::Watch::undefined);
  }
}

}  // namespace warpgrind::checks
