// Checked once at build time, to fill V8's code cache with what inline PTX needs. It is never compiled.
#include <cstdint>
#define WIDE(x) (x >= 800)

struct Adder {
  __device__ static float add(float a, const float* b) {
    float sum;
#if defined(__CUDA_ARCH__) && WIDE(__CUDA_ARCH__)
    asm volatile("{\n .reg .f32 t;\n ld.f32 t, [%2+%3];\n add.f32 %0, %1, t;\n}" : "=f"(sum) : "f"(a), "l"(b), "n"(4));
#endif
    return sum;
  }
};
