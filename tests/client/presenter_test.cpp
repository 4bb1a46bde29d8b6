#include <catch2/catch.hpp>
#include <csignal>

#include "client/commands/json_presenter.h"
#include "client/commands/stop_feed.h"
#include "client/commands/text_presenter.h"
#include "tests/support/temporary_folder.h"

namespace lockstep {
namespace {

using Catch::Contains;

RankSet ranks(std::string_view text) { return RankSet::parse(text).value(); }

template <typename T>
Merged<T> merged(std::initializer_list<std::pair<std::string_view, T>> entries) {
  Merged<T> all;
  for (const auto& [text, value] : entries) all.add(ranks(text), value);
  return all;
}

Frame user(std::string function, int line) {
  return {std::move(function), "/src/ring.c", line, "ring"};
}

Frame library(std::string function, CodeOwner owner = CodeOwner::Mpi) {
  return {.function = std::move(function), .module = "lib.so", .owner = owner};
}

RankState stop(StopReason reason, int line) {
  return {.status = Status::Stopped,
          .reason = reason,
          .place = user("main", line),
          .breakpoint = reason == StopReason::Breakpoint ? 1 : 0,
          .signal = reason == StopReason::Signal ? SIGSEGV : 0};
}

struct Screen {
  testing::TemporaryFolder folder;
  SourceFiles sources{{folder.path()}};
  std::string out;
  std::string err;
  Writer writer = [this](OutputStream stream, std::string_view bytes) {
    (stream == OutputStream::Stdout ? out : err) += bytes;
  };
  TextPresenter text{writer, sources, {}};
  JsonPresenter json{writer};

  Screen() { folder.write("ring.c", "first();\nsecond();\nthird(\"\x1b[2J\");\n"); }
  std::string taken() { return std::exchange(out, {}); }
};

TEST_CASE_METHOD(Screen, "JSON answers have the documented form") {
  const auto states = merged<RankState>({{"0-2", stop(StopReason::Step, 2)},
                                         {"3", {Status::Running}},
                                         {"4", {.status = Status::Exited, .code = 3}}});
  json.answer({.body = RunResult{{states}}, .command = "next", .elapsed_ms = 41.5});
  CHECK(
      taken() ==
      R"({"command":"next","ok":true,"elapsed_ms":41.5,"groups":[{"ranks":"0-2","state":"stopped",)"
      R"("reason":"step","function":"main","file":"/src/ring.c","line":2},)"
      R"({"ranks":"3","state":"running"},{"ranks":"4","state":"exited","code":3}]})"
      "\n");

  json.answer({Values{
      {}, merged<Answer>({{"0-2", Text{"7"}}, {"3", Failure::unavailable(Status::Running)}})}});
  CHECK_THAT(taken(),
             Contains(R"("groups":[{"ranks":"0-2","value":"7"},{"ranks":"3","error":"running"}])"));

  json.answer({Stacks{merged<Answer>({{"0-3", Stack{1, {library("recv"), user("main", 1)}}}})}});
  CHECK_THAT(
      taken(),
      Contains(R"({"ranks":"0-3","thread":1,"frames":[{"function":"recv","module":"lib.so"},)"
               R"({"function":"main","file":"/src/ring.c","line":1,"module":"ring"}]})"));

  json.answer(failed("no such thing", "Try another."));
  CHECK_THAT(taken(), Contains(R"("ok":false,"error":"no such thing","remedy":"Try another.")"));
}

TEST_CASE_METHOD(Screen, "JSON survives bytes that are not UTF-8") {
  json.output({ranks("2"), OutputStream::Stderr, "a\xff\x1b\n"});
  CHECK(taken() ==
        "{\"event\":\"output\",\"ranks\":\"2\",\"stream\":\"stderr\",\"text\":"
        "\"a\uFFFD\\u001b\\n\"}\n");
}

TEST_CASE_METHOD(Screen, "a crash during start-up is also a stopped event") {
  json.ready(2, merged<RankState>(
                    {{"0", stop(StopReason::Pause, 1)}, {"1", stop(StopReason::Signal, 2)}}));
  CHECK_THAT(taken(), Catch::StartsWith(R"({"event":"ready","size":2,)") &&
                          Contains(R"({"event":"stopped","groups":[{"ranks":"1","state":"stopped",)"
                                   R"("reason":"signal","signal":"SIGSEGV",)"));
}

TEST_CASE_METHOD(Screen, "a start-up error is JSON on one stream and text on the other") {
  json.fatal({"cannot start", "Try again."});
  CHECK(out == "{\"event\":\"error\",\"error\":\"cannot start\",\"remedy\":\"Try again.\"}\n");
  CHECK(err == "ddt: cannot start.\n     Try again.\n");
}

TEST_CASE("a command fails only when no rank carried it out") {
  const auto running = Failure::unavailable(Status::Running);
  CHECK_FALSE(overall_error(merged<Answer>({{"0", running}, {"1", Done{}}})));
  CHECK(overall_error(merged<Answer>({{"0", running}, {"1", Failure::rejected("bad")}}))->text() ==
        "bad");
  CHECK(
      overall_error(merged<Answer>({{"0", running}, {"1-2", Failure::unavailable(Status::Exited)}}))
          ->text() == "rank 0 is running, and ranks 1-2 have exited. Use pause first.");
}

TEST_CASE_METHOD(Screen, "values beyond the limit are summarised by number") {
  Values values{{},
                merged<Answer>({{"0", Text{"5"}},
                                {"1", Text{"100"}},
                                {"2", Failure::rejected("bad")},
                                {"3-4", Text{"9"}}})};
  summarise(values, 1);
  json.answer({values});
  CHECK_THAT(taken(),
             Contains(R"([{"ranks":"0","value":"5"},{"ranks":"2","error":"bad"},)"
                      R"({"ranks":"1,3-4","summary":{"distinct":2,"min":"9","max":"100"}}])"));
}

TEST_CASE("nothing that a terminal would obey gets through") {
  CHECK(printable("a\tb\n\u00e9\u20ac\U0001F600") == "a\tb\n\u00e9\u20ac\U0001F600");
  CHECK(printable("\x1b[2J\r\a\x7f") == R"(\x1b[2J\x0d\x07\x7f)");
  CHECK(printable("\xc2\x9b \x9b \xc0\x9b \xe2\x82") == R"(\xc2\x9b \x9b \xc0\x9b \xe2\x82)");
}

TEST_CASE_METHOD(Screen, "a stop shows its source line, once") {
  const Stops stops{
      merged<RankState>({{"0", stop(StopReason::Signal, 3)}, {"1-2", {Status::Running}}})};
  text.answer({RunResult{stops}});
  CHECK(taken() ==
        "[0] stopped by SIGSEGV in main at ring.c:3\n"
        "     3  third(\"\\x1b[2J\");\n"
        "[1-2] running\n");
  text.answer({RunResult{.stops = stops, .announced = ranks("0")}});
  CHECK(taken() == "[1-2] running\n");
}

TEST_CASE_METHOD(Screen, "a missing source file is mentioned once") {
  RankState state = stop(StopReason::Step, 1);
  state.place.file = "/src/gone.c";
  text.stopped({merged<RankState>({{"0", state}})});
  CHECK_THAT(taken(), Contains("/src/gone.c") && Contains("--source-dirs"));
  text.stopped({merged<RankState>({{"0", state}})});
  CHECK(taken() == "[0] stopped in main at gone.c:1\n");
}

TEST_CASE_METHOD(Screen, "program output is labelled, and partial lines do not mix") {
  text.output({ranks("0"), OutputStream::Stdout, "Enter"});
  text.output({ranks("0"), OutputStream::Stdout, " n: "});
  text.output({ranks("1-3"), OutputStream::Stdout, "a\r\n\n\r1%\r2%\n"});
  text.output({{}, OutputStream::Stdout, "launcher\x1b"});
  text.hint("Hint.");
  CHECK(taken() == "0| Enter n: \n1-3| a\n1-3| \n1-3| 1%\n1-3| 2%\nlauncher\\x1b\nHint.\n");
}

TEST_CASE_METHOD(Screen, "where is a tree that hides the inside of libraries") {
  const Frame start = library("_start", CodeOwner::Runtime);
  const auto stacks = merged<Answer>({
      {"0", Stack{1, {library("poll"), library("Recv"), user("swap", 1), user("main", 2), start}}},
      {"1", Stack{1, {library("spin"), library("Recv"), user("swap", 1), user("main", 2), start}}},
      {"2", Stack{1, {user("swap", 3), user("main", 2), start}}},
      {"3", Failure::unavailable(Status::Running)},
  });
  text.answer({Stacks{stacks}});
  CHECK(taken() ==
        "[0-2] main at ring.c:2\n"
        "      [0-1] swap at ring.c:1  #2\n"
        "            Recv in lib.so  #1\n"
        "      [2] swap at ring.c:3  #0\n"
        "[3] (running)\n");
  text.answer({Stacks{stacks, true}});
  CHECK_THAT(taken(), Contains("_start") && Contains("[1] spin in lib.so  #0"));
  text.answer({Stacks{merged<Answer>({{"0-40:5", Stack{1, {user("main", 2)}}}})}});
  CHECK(taken() == "[0,5,10,15,20,25,30,35,40] (9 ranks)\n    main at ring.c:2  #0\n");
}

TEST_CASE_METHOD(Screen, "locals line up, in the order of the frame") {
  Reply reply{merged<Answer>({{"0-10", Done{}}})};
  reply.add_variable("size", {0, merged<Answer>({{"0-10", Text{"11"}}})});
  reply.add_variable("p",
                     {1, merged<Answer>({{"0", Text{"0x0"}}, {"1-10", Failure::rejected("bad")}})});
  text.answer({Locals{reply}});
  CHECK(taken() ==
        "size = [0-10] 11\n"
        "p    = [0]    0x0\n"
        "       [1-10] error: bad\n");
}

TEST_CASE_METHOD(Screen, "stops that come close together are announced as one") {
  EventLoop loop;
  bool quiet = false;
  SessionObserver nobody;
  const Session session(loop, nobody);
  StopFeed feed(loop, session, text, [&] { quiet = true; });
  for (Rank rank = 0; rank < 128; ++rank) {
    feed.add(merged<RankState>({{std::to_string(rank), stop(StopReason::Breakpoint, 1)}}));
  }
  CHECK(out.empty());
  loop.run_until([&] { return quiet; });
  CHECK(taken() == "[0-127] stopped at breakpoint 1 in main at ring.c:1\n     1  first();\n");
  CHECK(feed.announced() == ranks("0-127"));
}

TEST_CASE_METHOD(Screen, "a command's answer takes over routine stops only") {
  EventLoop loop;
  SessionObserver nobody;
  const Session session(loop, nobody);
  StopFeed feed(loop, session, json, [] {});
  feed.add(merged<RankState>(
      {{"0-1", stop(StopReason::Step, 1)}, {"2", stop(StopReason::Breakpoint, 2)}}));
  feed.hand_over(ranks("1-2"));
  CHECK(feed.announced() == ranks("0,2"));
  CHECK_THAT(taken(), Contains(R"("ranks":"0",)") && Contains(R"("reason":"breakpoint")"));
}

TEST_CASE_METHOD(Screen, "a stop is not lost behind the rank's exit") {
  EventLoop loop;
  SessionObserver nobody;
  const Session session(loop, nobody);
  StopFeed feed(loop, session, text, [] {});
  feed.add(merged<RankState>({{"0", stop(StopReason::Abort, 1)}}));
  feed.add(merged<RankState>({{"0", {.status = Status::Exited, .code = 1}}}));
  feed.flush();
  CHECK_THAT(taken(), Catch::StartsWith("[0] stopped by MPI_Abort") &&
                          Catch::EndsWith("[0] exited with code 1\n"));
}

}  // namespace
}  // namespace lockstep
