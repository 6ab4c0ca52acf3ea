// also optimized
#include <cuda_bf16.h>
#include <mma.h>

#include "digest.cuh"

using namespace nvcuda::wmma;

constexpr int stride = 128;
constexpr int size = 32 * stride;

// Small whole numbers, so that every sum is exact.
template <class T>
std::vector<T> random_matrix() {
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<T>(static_cast<float>(next_random() % 7));
  return values;
}

// Also writes out each lane's registers, which shows the layout.
template <int M, int N, int K, class In, class Stored, class Sum, class A, class B>
__global__ void multiply(const Stored* a, const Stored* b, Sum* c, layout_t layout, Sum* lanes) {
  fragment<matrix_a, M, N, K, In, A> left;
  fragment<matrix_b, M, N, K, In, B> right;
  fragment<accumulator, M, N, K, Sum> sum;
  load_matrix_sync(left, a, stride);
  load_matrix_sync(right, b, stride);
  load_matrix_sync(sum, c, stride, layout);
  mma_sync(sum, left, right, sum);
  for (int i = 0; i < sum.num_elements; ++i) lanes[threadIdx.x * 8 + i] = sum.x[i];
  store_matrix_sync(c, sum, stride, layout == mem_row_major ? mem_col_major : mem_row_major);
}

template <int M, int N, int K, class In, class Sum, class A, class B, class Stored = In>
void test(const char* name, layout_t layout) {
  const DeviceArray<Stored> a(random_matrix<Stored>());
  const DeviceArray<Stored> b(random_matrix<Stored>());
  const DeviceArray<Sum> c(random_matrix<Sum>());
  const DeviceArray<Sum> lanes(32 * 8);
  multiply<M, N, K, In, Stored, Sum, A, B><<<1, 32>>>(a.data, b.data, c.data, layout, lanes.data);
  printf("m%dn%dk%d %s: %08x %08x\n", M, N, K, name, c.digest(), lanes.digest());
}

__global__ void move_matrices(const unsigned short* in, unsigned* out) {
  __shared__ __align__(16) unsigned short tile[32][16];
  for (int i = 0; i < 16; ++i) tile[threadIdx.x][i] = in[threadIdx.x * 16 + i];
  __syncwarp();
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(&tile[(threadIdx.x * 5) % 32][threadIdx.x / 16 * 8]));
  unsigned r[8];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(row));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];" : "=r"(r[4]), "=r"(r[5]) : "r"(row));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(r[6]) : "l"(&tile[threadIdx.x][8]));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[7]) : "r"(r[1]));
  for (int i = 0; i < 8; ++i) out[threadIdx.x * 8 + i] = r[i];
}

// Rows of A that nothing wrote spoil only rows of the product that nothing uses.
__global__ void ragged_tile(float* out) {
  __shared__ __align__(32) half a[16][16];
  __shared__ __align__(32) float product[16][16];
  for (int row = 0; row < 5 && threadIdx.x < 16; ++row) a[row][threadIdx.x] = static_cast<float>(row + threadIdx.x);
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  load_matrix_sync(left, a[0], 16);
  fill_fragment(right, 2.0F);
  fill_fragment(sum, 1.0F);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(product[0], sum, 16, mem_row_major);
  out[threadIdx.x] = product[threadIdx.x % 5][threadIdx.x % 16];
}

int main() {
  test<16, 16, 16, half, float, row_major, col_major>("half", mem_row_major);
  test<32, 8, 16, half, half, col_major, row_major>("half", mem_row_major);
  test<8, 32, 16, __nv_bfloat16, float, col_major, col_major>("bfloat16", mem_col_major);
  test<32, 8, 16, signed char, int, col_major, row_major>("signed char", mem_col_major);
  test<8, 32, 16, unsigned char, int, row_major, col_major>("unsigned char", mem_row_major);
  test<16, 16, 8, precision::tf32, float, row_major, row_major, float>("tf32", mem_row_major);
  test<8, 8, 4, double, double, col_major, col_major>("double", mem_row_major);
  test<8, 8, 32, experimental::precision::u4, int, row_major, col_major, int>("u4", mem_row_major);

  std::vector<unsigned short> elements(32 * 16);
  for (unsigned short& element : elements) element = static_cast<unsigned short>(next_random());
  const DeviceArray<unsigned short> in(elements);
  const DeviceArray<unsigned> moved(32 * 8);
  move_matrices<<<1, 32>>>(in.data, moved.data);
  printf("ldmatrix and movmatrix: %08x\n", moved.digest());

  const DeviceArray<float> ragged(32);
  ragged_tile<<<1, 32>>>(ragged.data);
  printf("ragged tile: %08x\n", ragged.digest());
}
