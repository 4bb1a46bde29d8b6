#include "backend/daemon/turnstile.h"

#include <ctime>
#include <utility>

namespace lockstep {
namespace {

constexpr std::chrono::microseconds kPatience{500};

std::chrono::microseconds own_processor_time() {
  static_assert(CLOCKS_PER_SEC == 1000000);
  return std::chrono::microseconds(std::clock());
}

}  // namespace

void Turnstile::enter(std::function<void(Pass)> admitted) {
  line_.push_back(std::move(admitted));
  if (!timer_.pending()) timer_.start({}, [this] { admit(); });
}

void Turnstile::admit() {
  if (line_.empty()) return;
  const auto admitted = std::move(line_.front());
  line_.pop_front();
  auto pass = Pass(this, [this, turn = ++turns_](void*) {
    if (turn == turns_) timer_.start({}, [this] { admit(); });
  });
  wait();
  admitted(std::move(pass));
}

void Turnstile::wait() {
  timer_.start(kPatience, [this, before = own_processor_time()] {
    // If the daemon itself was busy, the rank inside is not the slow one.
    own_processor_time() - before < kPatience / 2 ? admit() : wait();
  });
}

}  // namespace lockstep
