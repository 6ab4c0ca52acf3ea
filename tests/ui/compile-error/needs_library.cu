extern "C" int cublasCreate_v2(void** handle);
extern "C" int cublasDestroy_v2(void* handle);
void helper(int);

int main() {
  void* handle;
  cublasCreate_v2(&handle);  // expect: compile-error
  cublasDestroy_v2(handle);
  helper(1);  // expect: compile-error
}
