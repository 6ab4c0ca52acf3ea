// Does what its arguments say, one after another.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

void close_all() {
  for (int descriptor = 0; descriptor < 65536; ++descriptor) close(descriptor);
}

__global__ void overrun(int* cells) { cells[4] = 1; }
__global__ void harmless(int* cells) { cells[0] = 1; }
__global__ void endless(int* cells) {
  for (unsigned i = 0; i < 10; i = (i + 1) % 8) atomicAdd(cells, 1);  // the device loop
}

void launch(void (*kernel)(int*)) {
  int* d_cells;
  cudaMalloc(&d_cells, 4 * sizeof(int));
  cudaMemset(d_cells, 0, 4 * sizeof(int));
  kernel<<<1, 1>>>(d_cells);
  cudaDeviceSynchronize();
  cudaFree(d_cells);
}

void loop() {
  for (volatile bool go = true; go;) go = true;  // the host loop
}

struct Late {
  bool is_armed = false;
  ~Late() {
    if (is_armed) launch(overrun);
  }
} late;

int main(int, char** words) {
  char* self = *words;
  while (*++words) {
    const std::string word = *words;
    void* memory = nullptr;
    if (word == "error") launch(overrun);
    if (word == "fine") launch(harmless);
    if (word == "leak") cudaMalloc(&memory, 8);
    if (word == "late") late.is_armed = true;
    if (word == "print") puts("output");
    if (word == "flush") fflush(stdout);
    if (word == "fail") return 7;
    if (word == "segfault") *(volatile int*)memory = 1;
    if (word == "abort") abort();
    if (word == "_exit") _exit(0);
    if (word == "kill") raise(SIGKILL);
    if (word == "close") close_all();
    if (word == "chdir" && chdir("/") != 0) return 99;
    if (word == "fork" && fork() != 0) return wait(nullptr), 0;
    if (word == "detach" && (fork() != 0 || setsid() < 0)) return 0;
    if (word == "exec") words[0] = self, execv("/proc/self/exe", words);
    if (word == "clearenv") clearenv();
    if (word == "stop") raise(SIGSTOP);  // the stop
    if (word == "deaf") signal(SIGINT, SIG_IGN);
    if (word == "spin") launch(endless);
    if (word == "loop") loop();
    if (word == "join") std::thread(loop).join();
    while (word == "babble") puts("output");
    if (word == "threads") {
      std::thread threads[8];
      for (std::thread& thread : threads) thread = std::thread(launch, overrun);
      for (std::thread& thread : threads) thread.join();
    }
  }
}
