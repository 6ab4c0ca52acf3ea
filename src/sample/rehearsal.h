// One sample of one launch, with its private copies of device memory. They are fetched by the page, when first read.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "model/device.h"
#include "model/sample.h"
#include "sample/unwritten.h"

namespace warpgrind::sample {

class Rehearsal final : public Sample {
 public:
  Rehearsal(Device& real, Unwritten& memory) : real_(real), memory_(memory) {}
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal() override;

  Allocation& stand_in_for(Allocation& allocation) override;
  TensorMap decode(std::span<const std::byte, TensorMap::bytes> bytes) const override { return real_.decode(bytes); }
  bool is_real(const Fault& fault) override;

  // Takes from a fault of the real launch the threads that the sample has reported. False where none are left.
  bool has_news(Fault& fault);

  enum class Writes : uint8_t { are_dropped, are_noted, are_made };
  // Makes the result speak of the real allocations.
  void translate(LaunchResult& result, Writes writes);

  // It stands in for the real launch, so nobody else will report what the machine cannot follow.
  bool is_the_launch = false;

 private:
  struct Copy {
    std::shared_ptr<Allocation> real;
    std::shared_ptr<Allocation> own;
    std::unordered_set<uint64_t> fetched_pages;
  };
  using Place = std::tuple<size_t, std::string_view, uint32_t>;

  static Place place_of(const Fault& fault);
  bool can_follow(const Fault& fault) const;
  void fetch(Copy& copy, uint64_t page);

  Device& real_;
  Unwritten& memory_;
  std::unordered_map<Address, Copy> copies_;
  std::map<Place, uint64_t> reported_;
  std::vector<std::byte> page_;
  Definedness state_of_page_;
};

}  // namespace warpgrind::sample
