// A stand-in for one of NVIDIA's libraries, built once for each. A function jumps to its namesake in our runtime, or
// where there is none, has the runtime report it as unsupported. Jumping keeps the arguments and the caller's frame.
#define WARPGRIND_FUNCTION(name)                             \
  asm(".pushsection .text\n.weak warpgrind_" #name           \
      "\n"                                                   \
      ".globl " #name "\n.type " #name ", @function\n" #name \
      ":\n"                                                  \
      "  endbr64\n"                                          \
      "  movq warpgrind_" #name                              \
      "@GOTPCREL(%rip), %r11\n"                              \
      "  testq %r11, %r11\n"                                 \
      "  jz 1f\n"                                            \
      "  jmp *%r11\n"                                        \
      "1:leaq 2f(%rip), %rdi\n"                              \
      "  jmp " WARPGRIND_REFUSAL                             \
      "@PLT\n"                                               \
      ".section .rodata\n2:.asciz \"" #name "\"\n.popsection");
#include "functions.inc"
