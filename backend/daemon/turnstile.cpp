#include "backend/daemon/turnstile.h"

#include <utility>

namespace lockstep {
namespace {

constexpr int kMostInside = 2;
constexpr std::chrono::microseconds kPatience{500};

}  // namespace

void Turnstile::enter(std::function<void(Pass)> admitted) {
  line_.push_back(std::move(admitted));
  loop_.post([this] { admit(kMostInside); });
}

void Turnstile::admit(int most_inside) {
  if (inside_ >= most_inside) return;
  while (inside_ < most_inside && !line_.empty()) {
    ++inside_;
    const auto admitted = std::move(line_.front());
    line_.pop_front();
    admitted(Pass(this, [this](void*) {
      --inside_;
      loop_.post([this] { admit(kMostInside); });
    }));
  }
  if (!line_.empty()) impatience_.start(kPatience, [this] { admit(2 * inside_ + 1); });
}

}  // namespace lockstep
