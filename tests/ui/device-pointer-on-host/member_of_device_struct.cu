struct Mesh {
  float* points;
};

int main() {
  Mesh* d_mesh;
  cudaMalloc(&d_mesh, sizeof(Mesh));
  cudaMalloc(&d_mesh->points, 64);  // expect: device-pointer-on-host
  cudaFree(d_mesh);
}
