#include <cstdio>

int main() {
  int count = 2;  // expect: compile-error
  count++;
  printf(“%d”, count);  // expect: compile-error
  puts("a “quote” in a string is fine");  // and – in a comment
}
