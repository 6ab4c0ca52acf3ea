#include "core/handles.h"

#include "finding/compose.h"

#include <algorithm>
#include <vector>

#include "checks/wording.h"
#include "core/context.h"
#include "support/text.h"

namespace warpgrind::core {

void Handles::add(const std::shared_ptr<Resource>& resource) {
  if (resource->handle == 0) resource->handle = last_ += 16;
  resource->context = &context_;
  live_[resource->handle] = resource;
}

void Handles::destroy(Call& call, uintptr_t handle) {
  constexpr size_t remembered = 1024;
  if (destroyed_.size() == remembered) destroyed_.pop_front();
  destroyed_.emplace_back(handle, call.about().stack);
  // Its destructor runs once the table is whole again.
  const auto entry = live_.extract(handle);
}

void Handles::destroy_all_on(Call& call, int device) {
  std::vector<uintptr_t> doomed;
  for (const auto& [handle, resource] : live_) {
    if (resource->device == device && !resource->survives_reset()) doomed.push_back(handle);
  }
  for (const uintptr_t handle : doomed) destroy(call, handle);
}

void Handles::refuse(Call& call, uintptr_t handle, std::string_view noun, Error code) const {
  const auto earlier = std::ranges::find(destroyed_, handle, &std::pair<uintptr_t, HostStack>::first);
  if (earlier == destroyed_.end()) {
    // The call that should have made it has been reported.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 6> makers = {
        {{"an executable graph", "GraphInstantiate"},
         {"a graph", "EndCapture"},
         {"a stream", "StreamCreate"},
         {"an event", "EventCreate"},
         {"a memory pool", "PoolCreate"},
         {"an array", "MallocArray"}}};
    for (const auto& [made, maker] : makers) {
      const auto is_maker = [&](std::string_view name) { return contains(name, maker); };
      if (noun == made && std::ranges::any_of(context_.failed_calls, is_maker) &&
          !context_.log.may_hide(Kind::api_error))
        throw Failure{code};
    }
    call.fail(code, compose("is given {} handle that {}", noun, handle == 0 ? "is null" : "was never created"),
              "create it first: declaring a handle creates nothing");
  }
  Finding finding = call.misuse(code, compose("is given {} that has been destroyed", noun));
  finding.help = "destroy it after its last use";
  finding.related.push_back({"it is destroyed here", checks::stack_of(earlier->second), Role::free});
  call.fail_with(std::move(finding), code);
}

}  // namespace warpgrind::core
