// A build that stops at PTX would let this through.
__global__ void vote(unsigned* out) { *out = __ballot(*out); }  // expect: compile-error

int main() { vote<<<1, 32>>>(nullptr); }
