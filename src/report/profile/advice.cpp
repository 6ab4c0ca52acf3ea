#include "report/profile/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "arch/architecture.h"
#include "report/profile/wording.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr uint64_t lanes = 32;
// A waste matters from one part in this many of its kernel's traffic.
constexpr uint64_t parts_that_matter = 6;

// The distance that most neighbouring lanes keep, if it is more than their own width.
std::optional<int64_t> stride_of(const SampleRequest& request) {
  std::map<int64_t, size_t> votes;
  size_t pairs = 0;
  for (size_t lane = 1; lane < request.offsets.size(); ++lane) {
    if (request.offsets[lane] < 0 || request.offsets[lane - 1] < 0) continue;
    ++votes[std::abs(request.offsets[lane] - request.offsets[lane - 1])];
    ++pairs;
  }
  for (const auto& [distance, count] : votes) {
    if (pairs >= 3 && 3 * count >= 2 * pairs && distance > request.width) return distance;
  }
  return std::nullopt;
}

// Optimised code has no names for pointers, so this takes the only one of the line that can be meant.
std::string array_in(const LineProfile& line, const SampleRequest& request,
                     const std::set<std::string>& shared_arrays) {
  if (!request.array.empty()) return fmt::format("`{}`", request.array);
  const std::string_view text = line.text;
  const size_t assignment = text.find("= ");
  std::set<std::string> names;
  for (size_t end = text.find('['); end != std::string_view::npos; end = text.find('[', end + 1)) {
    size_t begin = end;
    while (begin > 0 && is_name_character(text[begin - 1])) --begin;
    const std::string name(text.substr(begin, end - begin));
    const bool is_stored = assignment != std::string_view::npos && end < assignment && end == text.find('[');
    if (!name.empty() && is_stored == request.is_store && !shared_arrays.contains(name)) names.insert(name);
  }
  return names.size() == 1 ? fmt::format("`{}`", *names.begin()) : "memory";
}

class Adviser {
 public:
  Adviser(const KernelProfile& kernel, const Architecture& gpu, SourceFiles& files, std::vector<SpeedAdvice>& advice)
      : kernel_(kernel), gpu_(gpu), total_(kernel.total()), advice_(advice) {
    for (const LineProfile& line : kernel.lines) {
      if (line.line != 0 && files.is_users(line.file)) lines_.push_back(&line);
      shared_arrays_.insert(line.shared.array);
    }
  }

  void advise() {
    if (lines_.empty()) return;
    for (const LineProfile* line : lines_) {
      on_sectors(*line);
      on_banks(*line);
      on_atomics(*line);
    }
    on_local_memory();
    if (!on_shape()) on_divergence();
  }

 private:
  bool matters(uint64_t waste) const { return waste != 0 && waste * parts_that_matter >= total_.traffic(); }

  void add(const LineProfile& line, std::string kind, std::string message, std::string help,
           uint64_t saved_traffic = 0) {
    advice_.push_back({std::move(kind), kernel_.name, line.file, line.line, line.text, std::move(message),
                       std::move(help), saved_traffic * sector_bytes});
  }

  const LineProfile& busiest(uint64_t Counts::* count) const {
    return *std::ranges::max(lines_, {}, [&](const LineProfile* line) { return line->counts.*count; });
  }

  void on_sectors(const LineProfile& line) {
    const SampleRequest& request = line.global;
    const uint64_t waste = line.counts.sectors() - line.counts.fewest_sectors();
    const std::optional<int64_t> stride = stride_of(request);
    if (!stride || request.cost < 2 * request.fewest || !matters(waste)) return;
    // Where the other direction is in order, swapping the indices would only move the waste there.
    const uint64_t other = request.is_store ? total_.global_load_sectors : total_.global_store_sectors;
    const uint64_t other_fewest =
        request.is_store ? total_.global_load_fewest_sectors : total_.global_store_fewest_sectors;
    const uint64_t own_fewest = total_.fewest_sectors() - other_fewest;
    const bool transposes =
        2 * other < 3 * other_fewest && own_fewest < 2 * other_fewest && other_fewest < 2 * own_fewest;
    constexpr int64_t largest_struct = 64;
    const char* const help =
        *stride <= largest_struct ? "give neighbouring threads neighbouring elements: keep each member of a struct in "
                                    "an array of its own, and let a thread's loop step by the number of threads"
        : transposes ? "go through a tile in shared memory: read its rows, call `__syncthreads()`, and write its "
                       "columns as rows, with `threadIdx.x` along the row both times"
                     : "let `threadIdx.x` choose the column, so that neighbouring threads take neighbouring elements; "
                       "where a thread loops over a row or a chunk, let a warp share that loop";
    add(line, "uncoalesced-access",
        fmt::format("neighbouring threads {} {} {} bytes apart, so each request takes {} sectors where {} would do",
                    request.is_store ? "write" : "read", array_in(line, request, shared_arrays_), *stride, request.cost,
                    request.fewest),
        help, waste);
  }

  void on_banks(const LineProfile& line) {
    const SampleRequest& request = line.shared;
    const uint64_t waste = line.counts.wavefronts() - line.counts.fewest_wavefronts();
    const std::optional<int64_t> stride = stride_of(request);
    if (!stride || request.cost < 2 * request.fewest || !matters(waste)) return;
    add(line, "bank-conflict",
        fmt::format("neighbouring threads {} {} {} bytes apart, which meet in the same banks, so a request takes {} "
                    "wavefronts where {} would do",
                    request.is_store ? "write" : "read",
                    request.array.empty() ? "shared memory" : fmt::format("`{}`", request.array), *stride, request.cost,
                    request.fewest),
        *stride % (bank_row_bytes / 2) == 0 && line.text.find("][") != std::string::npos
            ? "make each row one element longer, as in `tile[32][33]`, so that a column lies in different banks"
            : "let neighbouring threads take neighbouring elements, as in `s[t] += s[t + half]`; or make each row one "
              "element longer",
        waste);
  }

  void on_atomics(const LineProfile& line) {
    const Counts& counts = line.counts;
    if (2 * counts.global_atomic_collisions < counts.atomic_lanes || !matters(counts.global_atomic_collisions)) return;
    add(line, "atomic-collision",
        fmt::format("{}% of these atomics go to an address that another thread of the warp updates too, so they wait "
                    "for one another",
                    100 * counts.global_atomic_collisions / counts.atomic_lanes),
        "combine the values in each block first, with shuffles or in shared memory, and let one thread make the atomic",
        counts.global_atomic_collisions);
  }

  void on_local_memory() {
    if (kernel_.spilled_bytes != 0) {
      add(busiest(&Counts::instructions), "register-spill",
          fmt::format("`ptxas` cannot keep `{}` in {} registers, and spills {} bytes to local memory", kernel_.name,
                      kernel_.registers, kernel_.spilled_bytes),
          "raise the limit that `__launch_bounds__` or `-maxrregcount` sets, or let each thread hold fewer values at "
          "once");
    }
    // The arguments of `printf` are only stored.
    const LineProfile& line = busiest(&Counts::local_load_requests);
    if (!matters(4 * line.counts.local_load_requests)) return;
    add(line, "local-memory",
        fmt::format("an array of the thread's own lies in local memory, which takes {} requests",
                    grouped(total_.local_requests())),
        "registers cannot be indexed by a variable: give its loops constant bounds and `#pragma unroll`, or put it in "
        "shared memory",
        4 * total_.local_requests());
  }

  bool on_shape() {
    const LaunchShape& shape = *std::ranges::max_element(
        kernel_.shapes, {}, [](const LaunchShape& each) { return each.launches * each.blocks(); });
    if (shape.threads() <= lanes / 2 && shape.blocks() >= lanes) {
      add(*lines_.front(), "small-block",
          fmt::format("a block of {} leaves most lanes of its warp idle", counted(shape.threads(), "thread")),
          "launch fewer blocks of 128 or 256 threads, and take the index from `blockIdx` and `threadIdx` together");
      return true;
    }
    // A small test has a small grid too, but its threads have little to do.
    constexpr uint64_t long_thread = 4096;
    if (shape.blocks() * 4 > gpu_.multiprocessors || total_.instructions < long_thread * kernel_.warps) return false;
    add(busiest(&Counts::instructions), "small-grid",
        fmt::format("a grid of {} leaves {} of {} multiprocessors idle, while each warp runs {} instructions",
                    counted(shape.blocks(), "block"), shape.idle_multiprocessors, gpu_.multiprocessors,
                    grouped(total_.instructions / kernel_.warps)),
        "spread this loop over more blocks, at least a few for each multiprocessor");
    return true;
  }

  void on_divergence() {
    const LineProfile& line = busiest(&Counts::divergent_branches);
    constexpr uint64_t often = 4;
    if (3 * total_.thread_instructions > 2 * lanes * total_.instructions ||
        line.counts.divergent_branches < often * kernel_.warps)
      return;
    add(line, "divergence",
        fmt::format("this branch splits its warp {}% of the time, and the kernel runs with {} of 32 lanes on average",
                    100 * line.counts.divergent_branches / line.counts.branches,
                    total_.thread_instructions / total_.instructions),
        "let neighbouring threads take the same side, as with `t < half` in place of `t % 2 == 0`, or sort the work by "
        "its kind");
  }

  const KernelProfile& kernel_;
  const Architecture& gpu_;
  const Counts total_;
  std::vector<SpeedAdvice>& advice_;
  std::vector<const LineProfile*> lines_;  // The user's own.
  std::set<std::string> shared_arrays_;
};

void advise_on_copy(const CopyProfile& copy, SourceFiles& files, std::vector<SpeedAdvice>& advice) {
  constexpr uint64_t many_calls = 32;
  constexpr uint64_t small_copy = 64 << 10;
  if (copy.stack.empty() || copy.direction.starts_with("within")) return;
  const Frame& place = copy.stack.front();
  const std::vector<std::string>& texts = files.lines(place.file);
  const auto add = [&](std::string kind, std::string message, std::string help, uint64_t saved) {
    advice.push_back({std::move(kind), "", place.file, place.line,
                      place.line <= texts.size() ? texts[place.line - 1] : "", std::move(message), std::move(help),
                      saved});
  };
  if (copy.unused_bytes >= small_copy) {
    add("unused-copy",
        fmt::format("{} copied to the device here, and nothing reads them", size_text(copy.unused_bytes) + " are"),
        "leave the copy out; a buffer that a kernel only writes needs no contents", copy.unused_bytes);
  } else if (copy.calls >= many_calls) {
    const uint64_t each = copy.bytes / copy.calls;
    add("copy-in-loop",
        fmt::format("{} copies of {} each go {} here", grouped(copy.calls), size_text(each), copy.direction),
        each < small_copy
            ? "each copy has a fixed cost of some microseconds: gather the pieces and copy once, or use `cudaMemcpy2D`"
            : "if it is the same data, keep it on the device, and copy once before or after the loop",
        copy.bytes - each);
  }
}

}  // namespace

std::vector<SpeedAdvice> advise_on_speed(const Profile& profile, SourceFiles& files) {
  std::vector<SpeedAdvice> advice;
  for (const KernelProfile& kernel : profile.has_unoptimized_code ? std::span<const KernelProfile>() : profile.kernels)
    Adviser(kernel, modelled_architecture(profile.architecture), files, advice).advise();
  for (const CopyProfile& copy : profile.copies) advise_on_copy(copy, files, advice);
  std::ranges::stable_sort(advice, std::greater(), &SpeedAdvice::saved_bytes);
  return advice;
}

}  // namespace warpgrind
