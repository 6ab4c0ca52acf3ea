#include "reference_races.h"

#include <algorithm>
#include <numeric>

namespace warpgrind::test {
namespace {

void join(std::vector<uint32_t>& into, const std::vector<uint32_t>& from) {
  into.resize(std::max(into.size(), from.size()));
  for (size_t i = 0; i < from.size(); ++i) into[i] = std::max(into[i], from[i]);
}

}  // namespace

ReferenceRaces::ReferenceRaces(uint32_t blocks, uint32_t threads, std::set<Race>& races)
    : block_threads_(threads), races_(races), threads_(size_t{blocks} * threads) {
  for (size_t i = 0; i < threads_.size(); ++i) {
    threads_[i].now.resize(threads_.size());
    threads_[i].now[i] = 1;
  }
}

void ReferenceRaces::begin_block(uint64_t block, std::span<const MemoryObject* const> shared) {
  first_thread_ = block * block_threads_;
  shared_ = shared;
  history_[0].clear();
  releases_[0].clear();
}

std::vector<uint32_t> ReferenceRaces::threads_of(uint32_t warp, LaneMask lanes) const {
  std::vector<uint32_t> threads;
  for (const uint32_t lane : EachLane(lanes)) threads.push_back(first_thread_ + warp * warp_size + lane);
  return threads;
}

void ReferenceRaces::meet(const std::vector<uint32_t>& threads) {
  Thread all;
  for (const uint32_t thread : threads) {
    join(all.now, threads_[thread].now);
    for (size_t scope = 0; scope < 2; ++scope) {
      join(all.observed[scope], threads_[thread].observed[scope]);
      join(all.released[scope], threads_[thread].released[scope]);
    }
  }
  for (const uint32_t thread : threads) ++(threads_[thread] = all).now[thread];
}

void ReferenceRaces::on_block_barrier() {
  std::vector<uint32_t> threads(block_threads_);
  std::iota(threads.begin(), threads.end(), first_thread_);
  meet(threads);
}

void ReferenceRaces::on_fence(uint32_t warp, LaneMask lanes, Scope scope) {
  const size_t scopes = scope == Scope::block ? 1 : 2;
  for (const uint32_t index : threads_of(warp, lanes)) {
    Thread& thread = threads_[index];
    for (size_t i = 0; i < scopes; ++i) join(thread.now, thread.observed[i]);
    for (size_t i = 0; i < scopes; ++i) thread.released[i] = thread.now;
    ++thread.now[index];
  }
}

void ReferenceRaces::on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  for (const uint32_t thread : threads_of(warp, lanes)) {
    join(arriving_[barrier], threads_[thread].now);
    ++threads_[thread].now[thread];
  }
}

void ReferenceRaces::on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  for (const uint32_t thread : threads_of(warp, lanes)) join(threads_[thread].now, completed_[barrier]);
}

// The random kernels never test what a volatile access reads, so each is one to data.
bool ReferenceRaces::conflict(const Access& a, const Access& b) const {
  const auto strong = [&](const Access& x) { return x.site->is_strong(); };
  const auto overwrites = [&](const Access& x, const Access& y) {
    const bool is_flag = y.site->atomic && (!y.site->writes() || y.site->purpose == AccessSite::Purpose::wait);
    return x.site->is_volatile && x.site->writes() && !is_flag;
  };
  if (overwrites(a, b) || overwrites(b, a)) return true;
  const bool covered = a.thread / block_threads_ == b.thread / block_threads_ ||
                       (a.site->scope != Scope::block && b.site->scope != Scope::block);
  return (a.site->writes() || b.site->writes()) &&
         !(strong(a) && strong(b) && a.site->width == b.site->width && covered);
}

void ReferenceRaces::synchronize(const AccessSite& site, Address address, uint32_t index, bool global) {
  Thread& thread = threads_[index];
  const size_t scopes = global && site.scope != Scope::block ? 2 : 1;
  for (size_t i = 0; i < scopes && site.action != AccessSite::Action::write; ++i) {
    join(site.acquires ? thread.now : thread.observed[i], releases_[i][address]);
  }
  for (size_t i = 0; i < scopes && site.writes(); ++i) {
    if (site.action == AccessSite::Action::write) releases_[i].erase(address);
    join(releases_[i][address], site.releases ? thread.now : thread.released[i]);
  }
  if (site.releases) ++thread.now[index];
}

void ReferenceRaces::on_access(const WarpAccess& access, const MemoryObject& object, bool global) {
  const AccessSite& site = *access.site;
  for (const uint32_t thread : threads_of(access.warp, access.lanes)) {
    const Address address = object.base + access.offset_of((thread - first_thread_) % warp_size);
    const Access now{&site, thread, threads_[thread].now[thread]};
    for (Address byte = address; byte < address + site.width; ++byte) {
      std::vector<Access>& earlier = history_[global ? 1 : 0][byte];
      for (const Access& old : earlier) {
        if (old.time <= threads_[thread].now[old.thread] || !conflict(old, now)) continue;
        const auto has_seen = [&](const std::vector<uint32_t>& seen) {
          return old.thread < seen.size() && old.time <= seen[old.thread];
        };
        if (site.is_strong() && std::ranges::any_of(threads_[thread].observed, has_seen)) continue;
        races_.emplace(object.source.name, std::min(old.site->site->line, site.site->line),
                       std::max(old.site->site->line, site.site->line));
      }
      earlier.push_back(now);
    }
    if (site.atomic || site.is_volatile) synchronize(site, address, thread, global);
  }
}

}  // namespace warpgrind::test
