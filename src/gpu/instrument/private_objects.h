// The shared and local variables that a kernel can reach, and the code that finds their bounds.
//
// They lie side by side, so an address alone does not tell an overrun from an access to the neighbour. Where the code
// shows which variable a pointer came from, that one's bounds hold. Any other pointer is held to the variable nearest
// to its address, and margins are put between the variables so that an overrun lands in none.
//
// Shared variables are known when the kernel is compiled. Locals whose address may stray are in a list on the thread's
// stack, which each function extends and passes on in the register `%locals`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/instrument/provenance.h"

namespace warpgrind::gpu {

// Declared in every module, in place of its own `extern __shared__` arrays. It follows all static shared memory.
inline constexpr std::string_view dynamic_shared_name = "$dynamic";

// Registers that receive an object's first address, the one past its last, and its number in 64 bits.
struct FoundObject {
  std::string begin;
  std::string end;
  std::string number;
};

class PrivateObjects {
 public:
  static constexpr uint32_t no_number = 0xFFFF;

  // Describes in `described` each object that gets a number.
  explicit PrivateObjects(std::vector<MemoryObject>& described) : described_(described) {}

  // These four come before all else.
  void add_shared(const ptx::Variable& variable);
  // The driver's own part of shared memory is no variable, and lies right before the first.
  void note_reserved_shared() { uses_reserved_ = true; }
  void note_stray_locals() { has_stray_locals_ = true; }
  void settle(bool may_have_margins);

  std::string name_of_shared(const ptx::Variable& variable) const;
  // The rest give PTX. With `bits` of 32 addresses are those of shared memory, and with 64 generic ones.
  std::string bounds_of_shared(const ptx::Variable& variable, int bits, const FoundObject& found);
  std::string search_shared(const std::string& address, int bits, const FoundObject& found);
  // For a generic address. Leaves `found` as it is unless that is shared or local. A local one that is near no known
  // object gets bounds that hold anything, and `no_number`.
  std::string search(const std::string& address, const FoundObject& found);

  uint32_t number_of_local(const ptx::Frame::Part& part);
  const std::vector<MemoryObject>& described() const { return described_; }

  // These hold once all searches have been made.
  std::string shared_declarations() const;
  uint32_t margin_bytes() const;
  bool confuses_shared() const { return has_searched_ && shared_count() > 1 && !has_margins_; }

 private:
  uint32_t number_of(const void* key, MemoryObject object);
  size_t shared_count() const { return statics_.size() + (dynamics_.empty() ? 0 : 1); }
  uint32_t most_margin_bytes() const;
  std::string whole_shared(int bits, const FoundObject& found);

  std::vector<MemoryObject>& described_;
  std::map<const void*, uint32_t> numbers_;
  std::vector<const ptx::Variable*> statics_;
  std::vector<const ptx::Variable*> dynamics_;
  bool uses_reserved_ = false;
  bool has_stray_locals_ = false;
  bool has_margins_ = false;
  bool has_searched_ = false;
};

// One function's locals. Where the address of one may stray, each part of its depot moves up by one more margin.
class LocalPlaces {
 public:
  LocalPlaces(const ptx::Function& function, const Provenances& provenances);

  // For the variable's declaration.
  uint64_t size_of(uint32_t variable) const;
  // How far the code must add to a local variable's name, and then to its address, to reach what was at `place`.
  int64_t leading_margin(uint32_t variable) const;
  int64_t moved(ptx::Frame::Place place) const;

  // PTX. The first gives local addresses unless `is_generic`, and the second adds the strays to `%locals`.
  std::string bounds_of(uint32_t part, bool is_generic, const FoundObject& found, PrivateObjects& objects) const;
  std::string enlist(PrivateObjects& objects) const;

 private:
  const ptx::Function& function_;
  const ptx::Frame& frame_;
  const std::vector<uint32_t>& strays_;
};

}  // namespace warpgrind::gpu
