// fast [BYTES] [--time]: puts the ASCII letters of any text in upper case, and leaves every other byte alone.
#include "../common.cuh"

// Four bytes at once. Adding to the low seven bits of a byte carries into its top bit, and never into the next byte.
__device__ unsigned upper_case(unsigned bytes) {
  constexpr unsigned each = 0x01010101;
  const unsigned low = bytes & 0x7f * each;
  const unsigned from_a = low + (0x80 - 'a') * each;
  const unsigned past_z = low + (0x7f - 'z') * each;
  const unsigned is_lower = from_a & ~past_z & ~bytes & 0x80 * each;
  return bytes ^ is_lower >> 2;
}

__global__ void shout(unsigned char* text, size_t length) {
  uint4* words = reinterpret_cast<uint4*>(text);
  for (size_t i = thread_index(); i < length / 16; i += thread_count()) {
    const uint4 word = words[i];
    words[i] = {upper_case(word.x), upper_case(word.y), upper_case(word.z), upper_case(word.w)};
  }
  if (const size_t i = length / 16 * 16 + thread_index(); i < length) text[i] = upper_case(text[i]);
}

int main(int count, char** words) {
  const Arguments arguments(count, words);
  const size_t length = arguments.size(1, 100003);

  // Every value of a byte, at every place in a word.
  const auto byte_at = [](size_t i) { return static_cast<unsigned char>(('q' + i) % 257); };
  const auto host = pinned_array<unsigned char>(length);
  for (size_t i = 0; i < length; ++i) host[i] = byte_at(i);
  const auto text = device_array<unsigned char>(length);

  const Stream stream;
  const auto launch = [&] {
    shout<<<blocks_for(length / 16), block_size, 0, stream>>>(text.get(), length);
    CHECK(cudaGetLastError());
  };
  CHECK(cudaMemcpyAsync(text.get(), host.get(), length, cudaMemcpyHostToDevice, stream));
  launch();
  CHECK(cudaMemcpyAsync(host.get(), text.get(), length, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));

  size_t wrong = 0;
  for (size_t i = 0; i < length; ++i) {
    const unsigned char was = byte_at(i);
    wrong += host[i] != (was >= 'a' && was <= 'z' ? was - 'a' + 'A' : was);
  }
  if (arguments.wants_timing) time_kernel(2 * length, stream, launch);
  return verdict(wrong, length);
}
