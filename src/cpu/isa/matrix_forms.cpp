// PTX ISA, "Warp Level Matrix Multiply-Accumulate Instructions": the products. cpu/isa/matrix_moves.h has the rest.
#include "cpu/isa/form.h"
#include "cpu/isa/matrix_product.h"

namespace warpgrind::cpu::isa {
namespace {

constexpr auto syntaxes = std::to_array<std::string_view>({
    "mma.sync.aligned.m8n8k4.layout.layout(.f16|.f32).f16.f16.f16",
    "mma.sync.aligned.m8n8k4.layout.layout.f32.f16.f16.f32",
    "mma.sync.aligned(.m16n8k8|.m16n8k16).row.col.f16.f16.f16.f16",
    "mma.sync.aligned(.m16n8k8|.m16n8k16).row.col.f32.f16.f16.f32",
    "mma.sync.aligned(.m16n8k8|.m16n8k16).row.col.f32.bf16.bf16.f32",
    "mma.sync.aligned(.m16n8k4|.m16n8k8).row.col.f32.tf32.tf32.f32",
    "mma.sync.aligned(.m8n8k4|.m16n8k4|.m16n8k8|.m16n8k16).row.col{.rnd}.f64.f64.f64.f64",
    "mma.sync.aligned.m16n8k32.row.col.f32(.e4m3|.e5m2)(.e4m3|.e5m2).f32",
    "mma.sync.aligned(.m8n8k16|.m16n8k16|.m16n8k32).row.col{.satfinite}.s32(.s8|.u8)(.s8|.u8).s32",
    "mma.sync.aligned(.m8n8k32|.m16n8k32|.m16n8k64).row.col{.satfinite}.s32(.s4|.u4)(.s4|.u4).s32",
    "mma.sync.aligned(.m8n8k128|.m16n8k128|.m16n8k256).row.col.s32.b1.b1.s32(.xor|.and).popc",
    "wmma.mma.sync.aligned.layout.layout(.m16n16k16|.m32n8k16|.m8n32k16)(.f16|.f32)(.f16|.f32)",
    "wmma.mma.sync.aligned.layout.layout(.m16n16k16|.m32n8k16|.m8n32k16).f32.bf16.bf16.f32",
    "wmma.mma.sync.aligned.layout.layout(.m16n16k16|.m32n8k16|.m8n32k16).s32(.s8.s8|.u8.u8).s32{.satfinite}",
    "wmma.mma.sync.aligned.layout.layout.m16n16k8.f32.tf32.tf32.f32",
    "wmma.mma.sync.aligned.layout.layout.m8n8k4{.rnd}.f64.f64.f64.f64",
    "wmma.mma.sync.aligned.row.col.m8n8k32.s32(.s4.s4|.u4.u4).s32{.satfinite}",
    "wmma.mma(.xor|.and).popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32",
});

// The product is never freed, as the result is not.
Semantics describe(std::string_view spelling) {
  const auto* product = new MatrixProduct(spelling);
  Semantics semantics{
      .spelling = std::string(spelling),
      .run = {multiply_matrices, multiply_matrices, multiply_matrices},
      .immediate = reinterpret_cast<uint64_t>(product),
      .warp_wide = true,
  };
  semantics.results.assign(product->d.fragment.registers(), product->d.fragment.register_type());
  for (const MatrixOperand* input : {&product->a, &product->b, &product->c}) {
    semantics.inputs.insert(semantics.inputs.end(), input->fragment.registers(), input->fragment.register_type());
  }
  return semantics;
}

constexpr auto forms = [] {
  std::array<Form, syntaxes.size()> all;
  for (size_t i = 0; i < all.size(); ++i) all[i] = {.syntax = syntaxes[i], .describe = describe};
  return all;
}();

}  // namespace

std::span<const Form> matrix_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
