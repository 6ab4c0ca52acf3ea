// Each marked line has an inner index beyond its dimension. The others walk through whole arrays, which is fine.
#define AT(array, row, column) array[row][column]
__device__ float table[4][6];
struct Holder {
  int cells[3][5];
};

__device__ float pick(float (*rows)[6], int row, int column) {
  return rows[row][column];  // expect
}

__global__ void look_up(float* out, Holder* holder, int one, int six) {
  __shared__ int counts[4][6];
  float own[3][6] = {};
  int* flat = &counts[0][0];
  for (int i = 0; i < 24; i++) flat[i] = i;
  out[0] = (&counts[0][0])[six + 3] + counts[one][one];
  out[1] = ((float*)table)[six + 3] + *(&table[one][0] + six);
  out[2] = reinterpret_cast<float*>(table[one])[six];
  float* row = table[one];
  out[3] = row[six] + table[one][one];
  out[4] = counts[one][six];  // expect
  out[5] = table[0][six];  // expect
  out[6] = own[one][one - 2];  // expect
  out[7] = holder->cells[one][six];  // expect
  out[8] = AT(table, one, six);  // expect
  atomicAdd(&counts[one][six], 1);  // expect
  out[9] = pick(table, one, six);
  out[10] = six < 6 ? table[one][six] : 0;
  int product = one * one;
  out[12] = table[one][product] + (product + six);
  out[11] = table[3 * one][six];  // expect
}

int main() {
  float* out;
  Holder* holder;
  cudaMalloc(&out, 64);
  cudaMalloc(&holder, sizeof(Holder));
  cudaMemset(holder, 0, sizeof(Holder));
  look_up<<<1, 1>>>(out, holder, 1, 6);
  cudaDeviceReset();
}
