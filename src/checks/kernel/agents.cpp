// What is wrong with a bulk copy, a `wgmma` or a launch from device code, other than a race on memory.
#include <fmt/ranges.h>

#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"
#include "model/tensor_map.h"

namespace warpgrind::checks {

Finding explain(const BadOperand& fault, const Threads& threads, const Launch& launch) {
  using enum BadOperand::Problem;
  Finding finding{.kind = Kind::invalid_pointer,
                  .label = thread_text(launch, threads) + " starts it here",
                  .stack = stack_of(threads.site)};
  const Text what = fault.object != nullptr ? phrase_for(*fault.object, finding) : Text();
  const auto say = [&](Kind kind, Text message, Text help) {
    finding.kind = kind;
    finding.message = std::move(message);
    finding.help = std::move(help);
    return finding;
  };
  switch (fault.problem) {
    case misaligned:
      if (fault.object->kind == MemoryKind::dynamic_shared && launch.kernel->static_shared_bytes != 0)
        finding.notes.push_back(compose("dynamic shared memory starts after the kernel's {} of static",
                                        counted(launch.kernel->static_shared_bytes, "byte")));
      return say(
          Kind::misaligned_access,
          compose("an asynchronous operation needs {} to be aligned to {} bytes", what, fault.needed),
          compose("it starts at byte {0}: make the offset a multiple of {1}, and declare a variable `alignas({1})`",
                  fault.given, fault.needed));
    case odd_size:
      return say(
          Kind::misaligned_access,
          compose("a bulk copy moves {}, which is no multiple of {}", counted(fault.given, "byte"), fault.needed),
          "the size counts bytes, not elements; pad the data, or copy the rest with ordinary accesses");
    case misaligned_coordinate:
      return say(Kind::misaligned_access,
                 compose("a tile starts at element {} of its row, which is not aligned to 16 bytes", fault.given),
                 compose("the first coordinate is the innermost, and must be a multiple of {}", fault.needed));
    case negative_coordinate:
      return say(Kind::out_of_bounds, compose("a tile is stored at the coordinate {}", fault.given),
                 "only a load may start before its tensor");
    case no_such_block:
      return say(
          Kind::invalid_pointer, compose("an operation names block {} of a cluster of {}", fault.given, fault.needed),
          "ranks count from 0 within each cluster: check the rank, and that the launch has clusters of this size");
    case not_shared:
      return say(Kind::invalid_pointer, compose("an instruction that needs shared memory is given {}", what),
                 "declare it `__shared__`");
    case misplaced_tensor_map:
      return say(Kind::invalid_pointer, compose("a bulk copy takes its tensor map from {}", what),
                 "a copy of the map will not do: declare the parameter `const __grid_constant__`, or keep the map in "
                 "global memory");
    case not_a_tensor_map:
      return say(Kind::invalid_pointer, compose("a bulk copy is given {}, which holds no tensor map of its sort", what),
                 "fill it with `cuTensorMapEncodeTiled`, and check the result of that call");
    case other_rank:
      return say(Kind::invalid_pointer,
                 compose("a bulk copy gives {} for a tensor map of {}", counted(fault.given, "coordinate"),
                         counted(fault.needed, "dimension")),
                 "give one coordinate for each dimension");
    case part_of_warpgroup: break;
  }
  return say(Kind::warp_mask,
             compose("a `wgmma` is done by {} of the {} threads of a warpgroup", fault.given, fault.needed),
             "launch a multiple of 128 threads in each block, and let none of a warpgroup skip it");
}

Finding explain(const EarlyAccumulatorRead& fault, const Threads& threads, const Launch& launch) {
  return {.kind = Kind::data_race,
          .message = "an accumulator is read while its `wgmma` may still be writing it",
          .label = thread_text(launch, threads) + " reads it here",
          .stack = stack_of(threads.site),
          .related = {{"the product starts here", stack_of(fault.product), Role::other_access}},
          .help =
              "before this, put `wgmma.commit_group` and `wgmma.wait_group 0`; `wait_group N` leaves the last N groups "
              "running"};
}

Finding explain(const TooManyLaunches& fault, const Threads& threads, const Launch& launch) {
  return {.kind = Kind::invalid_launch,
          .message = compose("more than {} {} are pending at once", launch.pending_launches,
                             fault.are_tails ? "tail launches" : "nested launches"),
          .label = compose("the launch by {} fails", thread_text(launch, threads)),
          .stack = stack_of(threads.site),
          .help = compose("{}, or raise `cudaLimitDevRuntimePendingLaunchCount`",
                          fault.are_tails ? "let one thread make the launch" : "check that the recursion ends")};
}

void explain_agents_overrun(const BadAccess& fault, const Threads& threads, const Launch& launch, const Name& name,
                            Finding& finding) {
  const MemoryObject& object = *fault.object;
  const auto offset = static_cast<int64_t>(fault.address - object.base);
  finding.kind = Kind::out_of_bounds;
  finding.message = compose("{} {} {} of {}", agent_noun(*fault.access), verb_for(*fault.access),
                            offset < 0 ? "before the start" : "past the end", name.after(noun_for(object)));
  finding.label =
      compose("{} starts it, and {} has {}", thread_text(launch, threads), name.quoted(), counted(object.size, "byte"));
  finding.help =
      fault.access->doer == AccessSite::Doer::product
          ? "check the address, the two offsets and the swizzle in the descriptor; it counts in units of 16 bytes"
          : "check the address and the size, which counts bytes; with a tensor map, the whole box is moved";
  if (fault.through == nullptr) return;
  const TensorMap& map = *fault.through;
  std::vector<int64_t> extents;
  for (uint32_t i = 0; i < map.rank(); ++i) extents.push_back(map.extent(i));
  finding.notes.push_back(compose("the tensor map describes {} elements of {}, which reach over {}",
                                  fmt::format("{}", fmt::join(extents, " by ")), counted(map.element_size(), "byte"),
                                  counted(map.reach(), "byte")));
  finding.help =
      "a copy is clipped to the map, not to the buffer: check the map's sizes, innermost first, and its strides, which "
      "count bytes";
  if (map.encoded_at != 0)
    finding.related.push_back({"the tensor map is encoded here", stack_of(place_of_tensor_map(map.encoded_at))});
}

}  // namespace warpgrind::checks
