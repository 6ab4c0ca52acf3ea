#include "api/cublas/blas.h"

#include "finding/compose.h"

#include <cmath>
#include <cstring>

#include "checks/api/checks.h"
#include "checks/wording.h"
#include "core/context.h"
#include "core/streams.h"
#include "core/transfers.h"
#include "memory/address_space.h"
#include "support/small_float.h"

namespace warpgrind::cublas {
namespace {

using checks::Operand;

// Calls `visit` with a zero of the type's representation.
template <class Visit>
auto with_type(cudaDataType type, const Visit& visit) {
  switch (type) {
    case CUDA_R_64F: return visit(double{});
    case CUDA_R_16F: return visit(Half{});
    case CUDA_R_16BF: return visit(BFloat{});
    case CUDA_R_8I: return visit(int8_t{});
    case CUDA_R_32I: return visit(int32_t{});
    default: return visit(float{});
  }
}

void require_modelled(Call& call, cudaDataType type) {
  if (type != CUDA_R_32F && with_type(type, [](auto zero) { return std::is_same_v<decltype(zero), float>; })) {
    call.unsupported("for complex, unsigned or 8-bit floating-point data");
  }
}

double read(const void* bytes, cudaDataType type) {
  return with_type(type, [&](auto element) -> double {
    std::memcpy(&element, bytes, sizeof element);
    if constexpr (std::is_class_v<decltype(element)>) {
      return element.value();
    } else {
      return element;
    }
  });
}

void write(void* bytes, cudaDataType type, double value) {
  with_type(type, [&]<class T>(T element) {
    if constexpr (std::is_class_v<T>) {
      element = T::rounded(value);
    } else if constexpr (std::is_integral_v<T>) {
      element = static_cast<T>(std::llrint(value));
    } else {
      element = static_cast<T>(value);
    }
    std::memcpy(bytes, &element, sizeof element);
  });
}

Box box_of(const Matrix& matrix) {
  const uint64_t size = size_of(matrix.type);
  return {address_of(matrix.pointer), matrix.rows * size, static_cast<uint64_t>(matrix.columns), 1,
          std::abs(matrix.leading) * size};
}

class CheckedMemory final : public Memory {
 public:
  CheckedMemory(ActiveTask& run, bool results_on_device)
      : call_(run.task->original_call()), uses_(run.uses), results_on_device_(results_on_device) {}

  Call& call() override { return call_; }

  Values load(const Matrix& matrix) override {
    Values values{matrix.rows, matrix.columns};
    visit_elements(matrix, false, [&](Allocation& allocation, ByteRange bytes, const std::byte* data) {
      const bool defined = allocation.definedness.is_defined(bytes);
      if (!defined) note_undefined(allocation, bytes);
      values.elements.push_back(defined ? read(data, matrix.type) : NAN);
    });
    return values;
  }

  void store(const Matrix& matrix, const Values& values) override {
    const double* next = values.elements.data();
    visit_elements(matrix, true, [&](Allocation& allocation, ByteRange bytes, std::byte* data) {
      write(data, matrix.type, *next);
      if (std::isnan(*next++) && origin_ != never_written && storage().accepts_wrong_results_in(allocation))
        return allocation.definedness.undefine(bytes, origin_);
      allocation.definedness.define(bytes);
    });
  }

  const void* pointer_in(const void* array, int64_t index) override {
    const Operand operand =
        reach("array of pointers", {address_of(array) + (index * sizeof(void*)), sizeof(void*)}, false);
    const void* pointer = nullptr;
    std::memcpy(&pointer, bytes_of(operand), sizeof pointer);
    return pointer;
  }

  void give_result(void* pointer, cudaDataType type, double value) override {
    if (results_on_device_) return store({"result", pointer, type}, {1, 1, {value}});
    write(pointer, type, value);
    if (std::isnan(value) && origin_ > poison) {
      call_.context.log.report(
          checks::undefined_value(origin_, "is returned to the host", checks::stack_of(call_.about().stack)));
    }
  }

 private:
  Storage& storage() { return call_.context.ledger.storage(); }
  bool is_on_gpu() const { return !call_.context.machine->traits().keeps_bytes_on_host; }
  static LocatedBox whole_span(const Operand& operand) {
    return {{operand.box.begin, operand.box.span()}, operand.allocation};
  }
  LocatedBox fetched() const { return {{address_of(fetched_.data()), fetched_.size()}, nullptr, true}; }

  // A GPU's bytes come as a copy, which lasts until the next call.
  std::byte* bytes_of(const Operand& operand) {
    if (!is_on_gpu()) return operand.allocation->data + operand.offset();
    fetched_.resize(operand.box.span());
    storage().copy(fetched(), whole_span(operand));
    return fetched_.data();
  }

  Operand reach(std::string_view role, const Box& box, bool is_write) {
    Operand operand = Operand::locate(role, box, is_write);
    if (std::optional<Finding> finding = checks::check_within_allocation(call_.about(), operand)) {
      finding->help = "check the sizes and the leading dimension or increment: cuBLAS takes matrices column by column";
      call_.fail_with(std::move(*finding));
    }
    check_operand(call_, operand);
    call_.fail_on(checks::check_reachable_from_device(call_.about(), operand, Kind::host_pointer_on_device));
    if (!is_write) notice_host_writes(*operand.allocation, {operand.offset(), operand.offset() + box.span()});
    uses_.push_back(operand.use());
    return operand;
  }

  template <class Visit>
  void visit_elements(const Matrix& matrix, bool is_write, const Visit& visit) {
    const Box box = box_of(matrix);
    if (box.empty()) return;
    const Operand operand = reach(matrix.role, box, is_write);
    const uint64_t size = size_of(matrix.type);
    std::byte* const data = bytes_of(operand);
    for (uint64_t column = 0; column < box.height; ++column) {
      const uint64_t first = operand.offset() + (box.pitch * (matrix.leading < 0 ? box.height - 1 - column : column));
      for (uint64_t at = first; at < first + box.width; at += size)
        visit(*operand.allocation, ByteRange{at, at + size}, data + (at - operand.offset()));
    }
    if (is_write && is_on_gpu()) storage().copy(whole_span(operand), fetched());
    operand.allocation->definedness.extend_prefix();
  }

  void note_undefined(const Allocation& allocation, ByteRange bytes) {
    if (origin_ != never_written && !allocation.definedness.is_defined({bytes.begin, bytes.begin + 1})) {
      if (allocation.definedness.origin_at(bytes.begin) == poison) origin_ = poison;
      return;
    }
    static const Site inside_library{.function = "cuBLAS"};
    allocation.definedness.for_each_undefined(bytes, [&](ByteRange, OriginId origin) {
      if (origin_ == poison) return;
      if (origin == never_written) {
        origin = intern_origin(
            {.cause = Origin::Cause::unwritten_memory, .object = std::make_shared<MemoryObject>(allocation)});
      }
      origin_ = origin == poison ? poison : computed_from(origin, &inside_library);
    });
  }

  Call call_;
  std::vector<MemoryUse>& uses_;
  bool results_on_device_;
  std::vector<std::byte> fetched_;
  OriginId origin_ = never_written;  // Of what is computed from the undefined elements so far.
};

class RoutineTask final : public Task {
 public:
  RoutineTask(Call& call, const BlasHandle& context, const void* output, std::function<void(Memory&)> routine)
      : Task(call), results_on_device_(context.pointer_mode != 0), output_(output), routine_(std::move(routine)) {}

  NodeType node_type() const override { return NodeType::kernel; }

  Progress advance(ActiveTask& run) const override {
    CheckedMemory memory(run, results_on_device_);
    try {
      const Promise promise(output_);
      routine_(memory);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): reported, and cuBLAS would not have noticed
    }
    return Progress::finished;
  }

 private:
  bool results_on_device_;
  const void* output_;
  std::function<void(Memory&)> routine_;
};

}  // namespace

uint32_t size_of(cudaDataType type) {
  return with_type(type, [](auto zero) -> uint32_t { return sizeof zero; });
}

Matrix checked(Call& call, const Matrix& matrix) {
  require_modelled(call, matrix.type);
  call.require_that(matrix.rows >= 0 && matrix.columns >= 0, Error::invalid_value,
                    "is given a size of {} by {}, and takes none below 0", matrix.rows, matrix.columns);
  if (matrix.leading >= matrix.rows) return matrix;
  Finding finding = checks::finding_at(Kind::copy_out_of_bounds, call.about());
  finding.message = compose("`{}` is given a leading dimension of {} for {}, which has {}", call.about().name,
                            matrix.leading, matrix.role, checks::counted(matrix.rows, "row"));
  finding.label = "the call fails";
  finding.help = compose(
      "cuBLAS takes matrices column by column, and the leading dimension is the distance between columns: at least {}",
      matrix.rows);
  call.fail_with(std::move(finding));
}

Scalar::Scalar(Call& call, const BlasHandle& context, const void* pointer, cudaDataType type)
    : place_{"scalar", pointer, type}, on_device_(context.pointer_mode != 0) {
  require_modelled(call, type);
  if (!on_device_) value_ = read(&call.at(static_cast<const char*>(pointer), size_of(type)), type);
}

double Scalar::value(Memory& memory) const { return on_device_ ? memory.load(place_).elements[0] : value_; }

Promise::~Promise() {
  if (std::uncaught_exceptions() > failures_before_) excuse(Operand::locate("", {address_of(output_), 1}, true));
}

BlasHandle& context_of(Call& call, const void* handle) { return *call.context.handles.get<BlasHandle>(call, handle); }

void run(Call& call, const BlasHandle& context, const void* output, std::function<void(Memory&)> routine) {
  enqueue(call, *stream_of(call, address_of(context.stream)),
          std::make_shared<RoutineTask>(call, context, output, std::move(routine)));
}

void run_for_result(Call& call, const BlasHandle& context, void* result, std::function<void(Memory&)> routine) {
  const std::shared_ptr<Stream> stream = stream_of(call, address_of(context.stream));
  const bool waits = context.pointer_mode == 0;
  if (waits) {
    call.at(static_cast<char*>(result));
    wait_for_stream(call, *stream);
  }
  run(call, context, result, std::move(routine));
  if (waits) wait_for_stream(call, *stream);
}

void accumulate(Memory& memory, Values sum, double beta, const Matrix& c) {
  if (beta != 0) {
    const Values old = memory.load(c);
    for (size_t i = 0; i < sum.elements.size(); ++i) sum.elements[i] += beta * old.elements[i];
  }
  memory.store(c, sum);
}

bool transposes(Call& call, int operation) {
  call.require_one_of("the operation", operation, {{0, "CUBLAS_OP_N"}, {1, "CUBLAS_OP_T"}, {2, "CUBLAS_OP_C"}});
  return operation != 0;
}

Status status_of(Error code) {
  enum : Status {
    success = 0,
    not_initialized = 1,
    invalid_value = 7,
    mapping_error = 11,
    failed = 13,
    not_supported = 15
  };
  switch (code) {
    case Error::none: return success;
    case Error::invalid_handle: return not_initialized;
    case Error::invalid_value: return invalid_value;
    case Error::invalid_pitch: return mapping_error;
    case Error::not_supported: return not_supported;
    default: return failed;
  }
}

}  // namespace warpgrind::cublas
