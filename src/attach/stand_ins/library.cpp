// A stand-in for one of NVIDIA's libraries, built once for each. A function jumps to NVIDIA's own where
// `warpgrind_route` names one, else to its namesake in our runtime, and where there is none, has the runtime report it
// as unsupported. Jumping keeps the arguments and the caller's frame.

// Takes the function's name in %r10 and ours in %r11. No function takes more than two floating-point numbers.
asm(R"(.pushsection .text
.Ldispatch:
  pushq %rdi; pushq %rsi; pushq %rdx; pushq %rcx; pushq %r8; pushq %r9; pushq %r10; pushq %r11
  subq $40, %rsp
  movups %xmm0, (%rsp); movups %xmm1, 16(%rsp)
  movq %r10, %rdi
  movq 104(%rsp), %rsi
  call warpgrind_route@PLT
  movups (%rsp), %xmm0; movups 16(%rsp), %xmm1
  addq $40, %rsp
  popq %r11; popq %r10; popq %r9; popq %r8; popq %rcx; popq %rdx; popq %rsi; popq %rdi
  testq %rax, %rax
  cmovnz %rax, %r11
  testq %r11, %r11
  jz 1f
  jmp *%r11
1:movq %r10, %rdi
  jmp )" WARPGRIND_REFUSAL R"(@PLT
.popsection)");

#define WARPGRIND_FUNCTION(name)                             \
  asm(".pushsection .text\n.weak warpgrind_" #name           \
      "\n"                                                   \
      ".globl " #name "\n.type " #name ", @function\n" #name \
      ":\n"                                                  \
      "  endbr64\n"                                          \
      "  movq warpgrind_" #name                              \
      "@GOTPCREL(%rip), %r11\n"                              \
      "  leaq 2f(%rip), %r10\n"                              \
      "  jmp .Ldispatch\n"                                   \
      ".section .rodata\n2:.asciz \"" #name "\"\n.popsection");
#include "functions.inc"
