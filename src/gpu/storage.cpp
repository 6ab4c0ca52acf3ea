#include "model/storage.h"
#include "gpu/memory.h"

namespace warpgrind::runtime {
namespace {

class GpuStorage final : public Storage {
 public:
  explicit GpuStorage(gpu::Memory& memory) : memory_(memory) {}

  std::shared_ptr<Allocation> allocate(const MemoryObject& description) override {
    return memory_.allocate(description);
  }
  void release(Allocation& allocation) override { memory_.release(allocation); }
  void note_liveness(const Allocation& allocation) override { memory_.note_liveness(allocation); }
  void copy(const checks::Operand& destination, const checks::Operand& source) override {
    memory_.copy(destination.box, source.box);
  }
  void fill(const checks::Operand& destination, std::span<const std::byte> pattern) override {
    memory_.fill(destination.box, pattern);
  }

 private:
  gpu::Memory& memory_;
};

}  // namespace

std::unique_ptr<Storage> make_gpu_storage(gpu::Memory& memory) { return std::make_unique<GpuStorage>(memory); }

}  // namespace warpgrind::runtime
