#include "host/thread_order.h"

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "host/events.h"
#include "support/own_process.h"

namespace warpgrind::host {

// Never freed, since nothing tells when a detached thread ends.
struct Thread {
  Stamp last_work;
  StreamClock knows;
  bool is_followed = true;
};

namespace {

struct Books {
  Books() {
    pthread_atfork([] { instance().mutex.lock(); }, [] { instance().mutex.unlock(); },
                   [] { instance().mutex.unlock(); });
  }
  static Books& instance() {
    static auto* const books = new Books;
    return *books;
  }

  std::mutex mutex;
  uint64_t threads = 0;
  std::unordered_map<const void*, StreamClock> released;
  StreamClock known_to_all;
  std::unordered_map<pthread_t, Thread*> by_name;
};

// Until then, everything comes before all that other threads will do.
std::atomic<bool> has_threads = false;
std::atomic<bool> follows_threads = true;
[[gnu::tls_model("initial-exec")]] thread_local Thread* current = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local bool slept = false;

// While it lives, a signal handler that posts a semaphore keeps out.
class OpenBooks {
 public:
  Books* operator->() const { return &books_; }
  Thread* new_thread() const { return new Thread{{++books_.threads, 0}}; }

  Thread& self() const {
    if (current != nullptr) return *current;
    current = new_thread();
    current->is_followed = is_main_thread();
    return *current;
  }

 private:
  Running scope_{Running::ours};
  Books& books_ = Books::instance();
  std::scoped_lock<std::mutex> lock_{books_.mutex};
};

bool is_worth_noting() { return has_threads.load(std::memory_order_relaxed) && Running::now() == Running::program; }

}  // namespace

Issuer issue_work() {
  if (!has_threads && is_main_thread()) return {};
  has_threads = true;
  ++OpenBooks().self().last_work.serial;
  return this_issuer();
}

Issuer this_issuer() {
  const OpenBooks books;
  Thread& self = books.self();
  self.knows.add(self.last_work);
  self.knows.add(books->known_to_all);
  return {self.last_work, self.knows, self.is_followed && follows_threads};
}

void release(const void* object) {
  if (!is_worth_noting()) return;
  const OpenBooks books;
  if (const StreamClock& knows = books.self().knows; !knows.empty()) books->released[object].add(knows);
}

void acquire(const void* object) {
  if (!is_worth_noting()) return;
  const OpenBooks books;
  if (const auto found = books->released.find(object); found != books->released.end())
    books.self().knows.add(found->second);
}

void release_to_all() {
  if (!is_worth_noting()) return;
  const OpenBooks books;
  books->known_to_all.add(books.self().knows);
}

Thread* prepare_thread() {
  has_threads = true;
  const OpenBooks books;
  Thread* thread = books.new_thread();
  thread->knows = books.self().knows;
  return thread;
}

void name_thread(Thread* thread, pthread_t name) { OpenBooks()->by_name[name] = thread; }

void become(Thread* thread) { current = thread; }

Thread* thread_named(pthread_t name) {
  const OpenBooks books;
  const auto found = books->by_name.find(name);
  return found != books->by_name.end() ? found->second : nullptr;
}

void on_joined(Thread* thread) {
  if (thread != nullptr) OpenBooks().self().knows.add(std::exchange(thread->knows, {}));
}

bool follow_this_thread(bool follows) {
  has_threads = true;
  return std::exchange(OpenBooks().self().is_followed, follows);
}

void stop_following_threads() { follows_threads = false; }

void learn_from(const Issuer& issuer) { OpenBooks().self().knows = issuer.knows; }

void note_sleep(bool has_slept) { slept = has_slept; }
bool has_slept() { return slept; }

}  // namespace warpgrind::host
