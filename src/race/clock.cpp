#include "race/clock.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <tuple>
#include <utility>

namespace warpgrind::race {

// The keys below a branch agree with `key` above `bit`, and `bit` tells its two sides apart. A leaf has no `bit`.
struct ThreadClock::Node {
  uint64_t key = 0;
  uint64_t bit = 0;
};

namespace {

using Tree = std::shared_ptr<const ThreadClock::Node>;

struct Leaf : ThreadClock::Node {
  LaneTimestamps stamps;
};
struct Branch : ThreadClock::Node {
  std::array<Tree, 2> sides;
};

// What all threads of a block did is filed under one more warp.
constexpr uint32_t whole_block = 32;
constexpr uint64_t key_of(uint32_t block, uint32_t warp) { return uint64_t{block} << 6 | warp; }

const LaneTimestamps& stamps_of(const ThreadClock::Node& node) { return static_cast<const Leaf&>(node).stamps; }
const std::array<Tree, 2>& sides_of(const ThreadClock::Node& node) { return static_cast<const Branch&>(node).sides; }
size_t side_for(uint64_t key, uint64_t bit) { return (key & bit) != 0 ? 1 : 0; }

Tree join_leaves(const Tree& a, const Tree& b) {
  LaneTimestamps latest;
  std::ranges::transform(stamps_of(*a), stamps_of(*b), latest.begin(),
                         [](Timestamp x, Timestamp y) { return std::max(x, y); });
  if (latest == stamps_of(*b)) return b;
  return latest == stamps_of(*a) ? a : std::make_shared<const Leaf>(Leaf{{a->key}, latest});
}

Tree join_trees(const Tree& a, const Tree& b);

// Gives one of its arguments where it can, preferring `b`, so that later joins find the trees identical.
Tree join_nodes(const Tree& a, const Tree& b) {
  const uint64_t difference = std::bit_floor(a->key ^ b->key);
  const uint64_t bit = std::max({a->bit, b->bit, difference});
  if (bit == 0) return join_leaves(a, b);
  const auto split = [&](const Tree& tree) {
    if (tree->bit == bit) return std::array{&sides_of(*tree)[0], &sides_of(*tree)[1]};
    static const Tree none;
    return side_for(tree->key, bit) == 0 ? std::array{&tree, &none} : std::array{&none, &tree};
  };
  const auto of_a = split(a);
  const auto of_b = split(b);
  std::array sides{join_trees(*of_a[0], *of_b[0]), join_trees(*of_a[1], *of_b[1])};
  if (b->bit == bit && sides == sides_of(*b)) return b;
  if (a->bit == bit && sides == sides_of(*a)) return a;
  return std::make_shared<const Branch>(Branch{{a->key, bit}, std::move(sides)});
}

// At a barrier of the grid, every block joins nearly the same two trees, so recent joins of large subtrees are
// remembered.
Tree join_trees(const Tree& a, const Tree& b) {
  constexpr uint64_t smallest_remembered = key_of(2, 0);
  constexpr uint32_t memory_bits = 12;
  if (!a || a == b) return b;
  if (!b) return a;
  if (std::min(a->bit, b->bit) < smallest_remembered) return join_nodes(a, b);
  struct Join {
    std::mutex mutex;
    Tree a;
    Tree b;
    Tree result;
  };
  // Never destroyed: programs call CUDA from static destructors.
  static auto& recent = *new std::array<Join, size_t{1} << memory_bits>;
  const auto mix = [](uint64_t hash, const Tree& tree) {
    return (hash ^ reinterpret_cast<uintptr_t>(tree.get())) * 0x9E37'79B9'7F4A'7C15;
  };
  Join& join = recent[mix(mix(0, a), b) >> (64 - memory_bits)];
  std::unique_lock lock(join.mutex);
  if (join.a == a && join.b == b) return join.result;
  lock.unlock();
  Tree result = join_nodes(a, b);
  lock.lock();
  std::tie(join.a, join.b, join.result) = std::tie(a, b, result);
  return result;
}

Timestamp look_up(const ThreadClock::Node* node, uint64_t key, uint32_t lane) {
  while (node->bit != 0) node = sides_of(*node)[side_for(key, node->bit)].get();
  return node->key == key ? stamps_of(*node)[lane] : 0;
}

bool join_into(Tree& tree, const Tree& other) {
  if (!other || tree == other) return false;
  const Tree before = std::exchange(tree, join_trees(tree, other));
  return before != tree;
}

bool covers(const Tree& tree, uint32_t block, uint32_t warp, uint32_t lane, Timestamp stamp) {
  return tree && (stamp < look_up(tree.get(), key_of(block, whole_block), 0) ||
                  stamp < look_up(tree.get(), key_of(block, warp), lane));
}

}  // namespace

ThreadClock ThreadClock::of_warp(uint32_t block, uint32_t warp, const LaneTimestamps& stamps) {
  ThreadClock clock;
  clock.root_ = std::make_shared<const Leaf>(Leaf{{key_of(block, warp)}, stamps});
  return clock;
}

ThreadClock ThreadClock::of_block(uint32_t block, Timestamp stamp) { return of_warp(block, whole_block, {stamp}); }

bool ThreadClock::join(const ThreadClock& other) {
  const bool has_fenced_more = join_into(fenced_, other.fenced_);
  return join_into(root_, other.root_) || has_fenced_more;
}

bool ThreadClock::knows(uint32_t block, uint32_t warp, uint32_t lane, Timestamp stamp) const {
  return covers(root_, block, warp, lane, stamp);
}

ThreadClock ThreadClock::as_fenced_for_agents() const {
  ThreadClock clock;
  clock.fenced_ = root_;
  return clock;
}

bool ThreadClock::is_fenced_for_agents(uint32_t block, uint32_t warp, uint32_t lane, Timestamp stamp) const {
  return covers(fenced_, block, warp, lane, stamp);
}

}  // namespace warpgrind::race
