#include "gui/session_bridge.h"

#include <csignal>
#include <mutex>
#include <utility>

#include "client/hangs/hang_finder.h"
#include "client/session.h"
#include "common/io/event_loop.h"

namespace lockstep::gui {
namespace {

constexpr int kPaceMilliseconds = 20;

}  // namespace

/// Lives on the session's thread, but for `post` and `take_news`.
class SessionBridge::Worker : public SessionObserver {
 public:
  explicit Worker(Callback on_first_news) : on_first_news_(std::move(on_first_news)) {}

  void run() { loop_.run(); }
  void post(Callback task) { loop_.post(std::move(task)); }
  Session& session() { return *session_; }

  HangFinder& hang_finder() {
    if (!hang_finder_) hang_finder_.emplace(loop_, *session_);
    return *hang_finder_;
  }

  void close(Callback closed) {
    hang_finder_.reset();
    session_->close(std::move(closed));
  }

  std::optional<News> take_news() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(mailbox_, std::nullopt);
  }

  Session& new_session() {
    hang_finder_.reset();
    session_ = std::make_unique<Session>(loop_, *this);
    return *session_;
  }

  void tell_start(const Result<>& ready) {
    tell([&](News& news) {
      news.started = ready.map([this] { return session_->size(); });
      if (ready) news.states = session_->states();
    });
  }

  void finish() {
    close([this] { loop_.stop(); });
  }

  void tell_groups() {
    tell([this](News& news) { news.groups = session_->groups(); });
  }

  void on_progress(Rank size, Rank started, Rank arrived) override {
    tell([&](News& news) { news.progress = {size, started, arrived}; });
  }
  void on_states_changed(const Merged<RankState>& changed) override {
    tell([&](News& news) { news.states.overwrite(changed); });
  }
  void on_output(const Output& output) override {
    tell([&](News& news) {
      news.output.push_back(output);
      if (news.output.size() <= kOutputLines) return;
      news.output.pop_front();
      ++news.dropped_output;
    });
  }
  void on_notice(const RankSet& ranks, const Notice& notice) override {
    tell([&](News& news) { news.notices.push_back({ranks, notice}); });
  }
  void on_breakpoints_changed() override {
    tell([this](News& news) { news.breakpoints = session_->breakpoints(); });
  }
  void on_trace(const TraceHit& hit) override {
    tell([&](News& news) { news.hits.push_back(hit); });
  }
  void on_job_ended(int status) override {
    tell([&](News& news) { news.exit_status = status; });
  }

 private:
  template <typename Change>
  void tell(Change change) {
    const std::scoped_lock lock(mutex_);
    if (!mailbox_) {
      mailbox_ = News{};
      on_first_news_();
    }
    change(*mailbox_);
  }

  Callback interrupter() {
    return [this] { tell([](News& news) { news.interrupted = true; }); };
  }

  Callback on_first_news_;
  std::mutex mutex_;
  std::optional<News> mailbox_;
  EventLoop loop_;
  std::unique_ptr<Session> session_ = std::make_unique<Session>(loop_, *this);
  std::optional<HangFinder> hang_finder_;
  SignalWatch interrupt_{loop_, SIGINT, interrupter()};
  SignalWatch terminate_{loop_, SIGTERM, interrupter()};
  SignalWatch hang_up_{loop_, SIGHUP, interrupter()};
};

SessionBridge::SessionBridge(Then<News> on_news)
    : on_news_(std::move(on_news)),
      worker_(std::make_unique<Worker>([this] { on_window_thread([this] { pace_.start(); }); })) {
  pace_.setSingleShot(true);
  pace_.setInterval(kPaceMilliseconds);
  pace_.callOnTimeout([this] { deliver_news(); });
  thread_ = std::thread([this] { worker_->run(); });
}

SessionBridge::~SessionBridge() {
  worker_->post([this] { worker_->finish(); });
  thread_.join();
}

void SessionBridge::on_window_thread(std::function<void()> task) {
  QMetaObject::invokeMethod(&pace_, std::move(task), Qt::QueuedConnection);
}

template <typename T>
SessionBridge::Then<T> SessionBridge::returning(Then<T> done) {
  return [this, done = std::move(done)](T value) {
    on_window_thread([this, done, value = std::move(value)]() mutable {
      deliver_news();
      done(std::move(value));
    });
  };
}

void SessionBridge::deliver_news() {
  if (auto news = worker_->take_news()) on_news_(std::move(*news));
}

void SessionBridge::launch(LaunchSpec spec) {
  worker_->post([this, spec = std::move(spec)] {
    worker_->new_session().launch(spec,
                                  [this](const Result<>& ready) { worker_->tell_start(ready); });
  });
}

void SessionBridge::attach(AttachSpec spec) {
  worker_->post([this, spec = std::move(spec)] {
    worker_->new_session().attach(spec,
                                  [this](const Result<>& ready) { worker_->tell_start(ready); });
  });
}

void SessionBridge::open_cores(CoreSpec spec) {
  worker_->post([this, spec = std::move(spec)] {
    worker_->new_session().open_cores(
        spec, [this](const Result<>& ready) { worker_->tell_start(ready); });
  });
}

void SessionBridge::close(std::function<void()> closed) {
  worker_->post([this, closed = std::move(closed)] {
    worker_->close([this, closed] { on_window_thread(closed); });
  });
}

void SessionBridge::request(RankSet ranks, Action action, Then<Reply> done) {
  worker_->post(
      [this, ranks = std::move(ranks), action = std::move(action),
       reply = returning(std::move(done))] { worker_->session().request(ranks, action, reply); });
}

void SessionBridge::add_ranks(RankSet ranks, Then<Result<>> done) {
  worker_->post([this, ranks = std::move(ranks), reply = returning(std::move(done))] {
    worker_->session().add_ranks(ranks, reply);
  });
}

void SessionBridge::explain_waiting(RankSet ranks, Then<std::string> done) {
  worker_->post([this, ranks = std::move(ranks), reply = returning(std::move(done))] {
    worker_->session().explain_waiting(ranks, reply);
  });
}

void SessionBridge::add_breakpoint(RankSet ranks, BreakpointSpec spec,
                                   Then<Result<Breakpoint>> done) {
  worker_->post(
      [this, ranks = std::move(ranks), spec = std::move(spec), reply = returning(std::move(done))] {
        worker_->session().add_breakpoint(ranks, spec, reply);
      });
}

void SessionBridge::change_breakpoint(int id, ChangeBreakpoint::Change change,
                                      Then<Result<>> done) {
  worker_->post([this, id, change, reply = returning(std::move(done))] {
    worker_->session().change_breakpoint(id, change, reply);
  });
}

void SessionBridge::resolve_ranks(std::string text, Then<Result<RankSet>> done) {
  worker_->post([this, text = std::move(text), reply = returning(std::move(done))] {
    reply(worker_->session().resolve_ranks(text));
  });
}

void SessionBridge::define_group(std::string name, std::string ranks, Then<Result<RankSet>> done) {
  worker_->post(
      [this, name = std::move(name), text = std::move(ranks), reply = returning(std::move(done))] {
        Session& session = worker_->session();
        auto defined = session.resolve_ranks(text).and_then([&](const RankSet& members) {
          return session.define_group(name, members).map([&] { return members; });
        });
        worker_->tell_groups();
        reply(std::move(defined));
      });
}

void SessionBridge::remove_group(std::string name, Then<Result<>> done) {
  worker_->post([this, name = std::move(name), reply = returning(std::move(done))] {
    auto removed = worker_->session().remove_group(name);
    worker_->tell_groups();
    reply(std::move(removed));
  });
}

void SessionBridge::send_input(std::string text, Then<Result<>> done) {
  worker_->post([this, text = std::move(text), reply = returning(std::move(done))] {
    reply(worker_->session().send_input(text));
  });
}

void SessionBridge::end_input(Then<Result<>> done) {
  worker_->post(
      [this, reply = returning(std::move(done))] { reply(worker_->session().end_input()); });
}

void SessionBridge::diagnose(Then<Diagnosis> done) {
  worker_->post(
      [this, reply = returning(std::move(done))] { worker_->hang_finder().diagnose(reply); });
}

}  // namespace lockstep::gui
