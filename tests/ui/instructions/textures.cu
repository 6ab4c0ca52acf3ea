// also optimized
#include "digest.cuh"

enum Geometry { linear, one_d, two_d, pitched, three_d, layered_1d, layered_2d, cube, cube_layered, gather, mipmap };
const char* const geometry_names[] = {"linear",     "1D",   "2D",           "pitched", "3D",    "1D layered",
                                      "2D layered", "cube", "cube layered", "gather",  "mipmap"};

template <class T>
__device__ T fetch(cudaTextureObject_t texture, Geometry geometry, float4 at) {
  const int layer = static_cast<int>(at.w);
  switch (geometry) {
    case linear: return tex1Dfetch<T>(texture, static_cast<int>(at.x));
    case one_d: return tex1D<T>(texture, at.x);
    case three_d: return tex3D<T>(texture, at.x, at.y, at.z);
    case layered_1d: return tex1DLayered<T>(texture, at.x, layer);
    case layered_2d: return tex2DLayered<T>(texture, at.x, at.y, layer);
    case cube: return texCubemap<T>(texture, at.x - 0.5F, at.y - 0.5F, at.z - 0.5F);
    case cube_layered: return texCubemapLayered<T>(texture, at.x - 0.5F, at.y - 0.5F, at.z - 0.5F, layer);
    case gather: return tex2Dgather<T>(texture, at.x, at.y, 1);
    case mipmap: return tex2DLod<T>(texture, at.x, at.y, at.w);
    default: return tex2D<T>(texture, at.x, at.y);
  }
}

template <class T>
__global__ void sample(cudaTextureObject_t texture, Geometry geometry, const float4* places, T* out) {
  out[threadIdx.x] = fetch<T>(texture, geometry, places[threadIdx.x]);
}

struct Format {
  const char* name;
  cudaChannelFormatDesc channels;
  bool normalized;

  int size() const { return (channels.x + channels.y + channels.z + channels.w) / 8; }
  bool gives_floats() const { return normalized || channels.f == cudaChannelFormatKindFloat; }
};

std::vector<unsigned> random_texels(const Format& format) {
  std::vector<unsigned> words(8 * 8 * 12 * 4);
  for (unsigned& word : words) {
    word = next_random() * 3;
    if (format.channels.f != cudaChannelFormatKindFloat) continue;
    // Numbers of like size, in either precision.
    word = format.channels.x == 16 ? (word & 0x87ff87ff) | 0x38003800 : (word & 0x80ffffff) | 0x3f000000;
  }
  return words;
}

void fill(cudaArray_t array, const Format& format, cudaExtent extent) {
  std::vector<unsigned> texels = random_texels(format);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), extent.width * format.size(), extent.width, 8);
  copy.dstArray = array;
  copy.extent =
      make_cudaExtent(extent.width, extent.height == 0 ? 1 : extent.height, extent.depth == 0 ? 1 : extent.depth);
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
}

cudaResourceDesc make_resource(Geometry geometry, const Format& format, void* memory) {
  cudaResourceDesc resource{};
  if (geometry == linear) {
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {memory, format.channels, size_t{7} * format.size()};
  } else if (geometry == pitched) {
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {memory, format.channels, 7, 5, 512};
  } else if (geometry == mipmap) {
    resource.resType = cudaResourceTypeMipmappedArray;
    cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format.channels, make_cudaExtent(8, 4, 0), 3);
    for (int level = 0; level < 3; ++level) {
      cudaArray_t array = nullptr;
      cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level);
      fill(array, format, make_cudaExtent(8 >> level, 4 >> level, 0));
    }
  } else {
    const bool is_cube = geometry == cube || geometry == cube_layered;
    const bool is_layered = geometry == layered_1d || geometry == layered_2d || geometry == cube_layered;
    cudaExtent extent = make_cudaExtent(7, geometry == one_d || geometry == layered_1d ? 0 : 5,
                                        is_layered || geometry == three_d ? 3 : 0);
    if (is_cube) extent = make_cudaExtent(4, 4, is_layered ? 12 : 6);
    const unsigned flags = (is_cube ? cudaArrayCubemap : 0) | (is_layered ? cudaArrayLayered : 0) |
                           (geometry == gather ? cudaArrayTextureGather : cudaArraySurfaceLoadStore);
    cudaMalloc3DArray(&resource.res.array.array, &format.channels, extent, flags);
    fill(resource.res.array.array, format, extent);
  }
  return resource;
}

unsigned run(Geometry geometry, const Format& format, const cudaResourceDesc& resource, cudaTextureDesc description) {
  constexpr int count = 64;
  const float scale = description.normalizedCoords != 0 ? 1 : 6;
  const auto coordinate = [&] { return (static_cast<float>(next_random() % 8191) / 4096 - 0.5F) * scale; };
  std::vector<float4> places(count);
  for (float4& place : places)
    place = {coordinate(), coordinate(), coordinate(), static_cast<float>(next_random() % 1024) / 256};
  const DeviceArray<float4> at(places);
  const DeviceArray<int4> out(count);
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &description, nullptr);
  if (format.gives_floats()) {
    sample<<<1, count>>>(texture, geometry, at.data, reinterpret_cast<float4*>(out.data));
  } else {
    sample<<<1, count>>>(texture, geometry, at.data, out.data);
  }
  const unsigned digest = out.digest();
  cudaDestroyTextureObject(texture);
  return digest;
}

// One digest for each address mode, with every filter and kind of coordinate that applies.
void test(Geometry geometry, const Format& format) {
  const DeviceArray<unsigned> memory(random_texels(format));
  const cudaResourceDesc resource = make_resource(geometry, format, memory.data);
  const bool needs_normalized = geometry == cube || geometry == cube_layered || geometry == mipmap;
  printf("%s, %s:", geometry_names[geometry], format.name);
  for (const cudaTextureAddressMode mode :
       {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
    unsigned digest = 0;
    for (int normalized = needs_normalized ? 1 : 0; normalized <= (geometry == linear ? 0 : 1); ++normalized) {
      for (int filter = 0; filter <= (format.gives_floats() && geometry != linear ? 1 : 0); ++filter) {
        cudaTextureDesc description{{mode, mode, mode}};
        description.filterMode = description.mipmapFilterMode = static_cast<cudaTextureFilterMode>(filter);
        description.readMode = format.normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
        description.normalizedCoords = normalized;
        description.borderColor[0] = 0.75F;
        description.maxMipmapLevelClamp = 2;
        digest ^= run(geometry, format, resource, description);
      }
    }
    printf(" %08x", digest);
  }
  printf("\n");
  if (resource.resType == cudaResourceTypeArray) cudaFreeArray(resource.res.array.array);
  if (geometry == mipmap) cudaFreeMipmappedArray(resource.res.mipmap.mipmap);
}

__global__ void use_surfaces(cudaSurfaceObject_t flat, cudaSurfaceObject_t layers, int* out) {
  const int x = threadIdx.x % 8;
  const int y = threadIdx.x / 8;
  if (x < 7 && y < 5) {
    surf2Dwrite(make_uchar4(x, y, x * y, 200), flat, x * 4, y);
    for (int layer = 0; layer < 3; ++layer) surf2DLayeredwrite(x + 10 * y + 100 * layer, layers, x * 4, y, layer);
  } else {
    surf2Dwrite(-1, flat, x * 4, y, cudaBoundaryModeZero);
  }
  __syncthreads();
  out += threadIdx.x * 8;
  out[0] = surf2Dread<int>(flat, (x - 1) * 4, y - 1, cudaBoundaryModeClamp);
  out[1] = surf2Dread<int>(flat, x * 4, y, cudaBoundaryModeZero);
  out[2] = surf2Dread<unsigned char>(flat, x + 5, y % 5);
  out[3] = surf2DLayeredread<int>(layers, x % 7 * 4, y % 5, x % 3);
  out[4] = surf2DLayeredread<int2>(layers, x % 3 * 8, y % 5, 2).y;
  asm("suq.width.b32 %0, [%1];" : "=r"(out[5]) : "l"(flat));
  asm("suq.height.b32 %0, [%1];" : "=r"(out[6]) : "l"(layers));
}

void test_surfaces(const Format& format) {
  const cudaResourceDesc resources[] = {make_resource(two_d, format, nullptr),
                                        make_resource(layered_2d, format, nullptr)};
  cudaSurfaceObject_t surfaces[2] = {};
  for (int i = 0; i < 2; ++i) cudaCreateSurfaceObject(&surfaces[i], &resources[i]);
  const DeviceArray<int> out(64 * 8);
  use_surfaces<<<1, 64>>>(surfaces[0], surfaces[1], out.data);
  printf("surfaces: %08x\n", out.digest());
  for (int i = 0; i < 2; ++i) {
    cudaDestroySurfaceObject(surfaces[i]);
    cudaFreeArray(resources[i].res.array.array);
  }
}

int main() {
  const Format formats[] = {
      {"float4", cudaCreateChannelDesc<float4>(), false},
      {"half2", cudaCreateChannelDescHalf2(), false},
      {"uchar4 as float", cudaCreateChannelDesc<uchar4>(), true},
      {"short as float", cudaCreateChannelDesc<short>(), true},
      {"char", cudaCreateChannelDesc<signed char>(), false},
      {"uint2", cudaCreateChannelDesc<uint2>(), false},
  };
  for (int geometry = linear; geometry <= mipmap; ++geometry) test(static_cast<Geometry>(geometry), formats[2]);
  for (const Format& format : formats) {
    for (const Geometry geometry : {linear, two_d}) test(geometry, format);
  }
  test_surfaces(formats[2]);
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}
