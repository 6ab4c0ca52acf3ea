template <typename T>
void shrink(T value) {
  value.shrink();  // expect: compile-error
}

int main() { shrink(1); }
