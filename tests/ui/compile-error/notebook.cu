%%cu  // expect: compile-error
#include <stdio.h>

int main() {}
