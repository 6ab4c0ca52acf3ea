#include "finding/profile.h"

#include <algorithm>
#include <tuple>

namespace warpgrind {
namespace {

void absorb_line(std::vector<LineProfile>& lines, LineProfile line) {
  const auto place = [](const LineProfile& each) { return std::tie(each.file, each.line); };
  const auto known = std::ranges::lower_bound(lines, place(line), {}, place);
  if (known == lines.end() || place(*known) != place(line)) {
    lines.insert(known, std::move(line));
    return;
  }
  known->counts += line.counts;
  for (const auto sample : {&LineProfile::global, &LineProfile::shared}) {
    SampleRequest& own = (*known).*sample;
    if (own.offsets.empty() || (line.*sample).waste > own.waste) own = std::move(line.*sample);
  }
}

}  // namespace

void KernelProfile::add_launches(const LaunchShape& shape) {
  const auto key = [](const LaunchShape& each) { return std::tie(each.grid, each.block, each.shared_bytes); };
  if (const auto known = std::ranges::find(shapes, key(shape), key); known != shapes.end()) {
    known->launches += shape.launches;
  } else if (shapes.size() < most_launch_shapes) {
    shapes.push_back(shape);
  }
}

Counts& Counts::operator+=(const Counts& other) {
  for (const NamedCount& count : named_counts) this->*count.member += other.*count.member;
  return *this;
}

Counts KernelProfile::total() const {
  Counts sum;
  for (const LineProfile& line : lines) sum += line.counts;
  return sum;
}

void Profile::absorb(Profile other) {
  architecture = std::max(architecture, other.architecture);
  has_unoptimized_code |= other.has_unoptimized_code;
  for (KernelProfile& kernel : other.kernels) {
    auto own = std::ranges::find(kernels, kernel.symbol, &KernelProfile::symbol);
    if (own == kernels.end()) own = kernels.insert(own, {kernel.name, kernel.symbol});
    own->launches += kernel.launches;
    own->warps += kernel.warps;
    for (const LaunchShape& shape : kernel.shapes) own->add_launches(shape);
    for (LineProfile& line : kernel.lines) absorb_line(own->lines, std::move(line));
  }
  for (const CopyProfile& copy : other.copies) {
    const auto key = [](const CopyProfile& each) { return std::tie(each.stack, each.direction); };
    auto own = std::ranges::find(copies, key(copy), key);
    if (own == copies.end()) own = copies.insert(own, {copy.stack, copy.direction});
    own->calls += copy.calls;
    own->bytes += copy.bytes;
    own->unused_bytes += copy.unused_bytes;
  }
}

void CoveredLine::absorb(const CoveredLine& other) {
  threads += other.threads;
  branches.resize(std::max(branches.size(), other.branches.size()));
  for (size_t i = 0; i < other.branches.size(); ++i) {
    for (const size_t way : {0, 1}) branches[i][way] += other.branches[i][way];
  }
}

}  // namespace warpgrind
