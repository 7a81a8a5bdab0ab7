#include <sys/socket.h>

#include <filesystem>

#include "base/tcp.hpp"
#include "base/text.hpp"
#include "launch/listener.hpp"
#include "launch/node/pmi_server.hpp"
#include "launch/protocol/messages.hpp"
#include "launch/protocol/secret.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/server/requests.hpp"
#include "queue/server/starter_link.hpp"
#include "runtime/bootstrap/machines.hpp"
#include "runtime/transport/tcp/frame_stream.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace berth::fuzz {
namespace {

void pmi_server(const std::string& input) {
  launch::PmiServer server(2, "(vector,(0,1,2))", 1);
  for (const std::string_view line : split(input, '\n')) {
    const std::string reply = server.handle(line, {}).reply;
    require(reply.empty() || reply.find('\n') == reply.size() - 1);
    server.learn(server.take_published());
  }
}

// The input is the launcher's replies.
void pmi_client(const std::string& input) {
  std::array<int, 2> ends{};
  require(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()) == 0);
  const Fd launcher(ends[0]);
  const Fd rank(ends[1]);
  for (const std::string_view line : split(input, '\n')) {
    const std::string reply = std::string(line) + '\n';
    ::send(launcher.get(), reply.data(), reply.size(), 0);
  }
  ::setenv("PMI_FD", std::to_string(rank.get()).c_str(), 1);
  ::setenv("PMI_RANK", "1", 1);
  ::setenv("PMI_SIZE", "4", 1);
  try {
    require(std::ranges::count(runtime::find_machines(runtime::PmiClient()).here, 1) == 1);
  } catch (const std::exception&) {
    return;  // The library prints any exception's text, and ends the job.
  }
}

// Seeds are easier to read and to mutate as JSON. What is not JSON goes as it is.
Json message_in(std::string_view text) {
  const Json parsed = Json::parse(text, nullptr, false);
  return decode(parsed.is_discarded() ? text : encode(parsed));
}

// A stranger knows the start of the secret, and sends the input after it. Then the node calls.
void connect_back_port(const std::string& input) {
  EventLoop loop;
  launch::Listener listener(loop, "127.0.0.1");
  std::string first_words;
  const std::string secret = listener.expect([&](const Fd& line) {
    first_words = read_up_to(line.get(), 4, "the node");
    loop.stop();
  });
  const std::size_t known = input.size() % launch::secret_length;
  const std::string guess = secret.substr(0, known) + input;
  if (guess.starts_with(secret)) return;
  const auto call = [&](const std::string& bytes) {
    Fd line = connect_to(listener.address(), {});
    // Or the ports would run out.
    const linger at_once{1, 0};
    ::setsockopt(line.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    write_all(line.get(), bytes, "mpirun");
    return line;
  };
  const Fd stranger = call(guess);
  const Fd node = call(secret + "node");
  loop.run();
  require(first_words == "node");
}

template <class... Messages>
void read_as_each(const Json& message) {
  (launch::as<Messages>(message), ...);
}

void launcher_messages(const std::string& input) {
  using namespace launch;
  try {
    read_as_each<Setup, LaunchRequest, Barrier, Signal, StartDecision, OutputAck, SampleRequest, Shutdown,
                 Ready, RankInit, Output, ProgressSample, RankAbort, RankExit, LauncherError, LauncherDone,
                 RankCrash, StackRequest, Stacks, KeyRequest, KeyAnswer>(message_in(input));
  } catch (const Json::exception&) {
    return;  // Its text names the member.
  }
}

bool is_harmless(const Json& request) {
  const auto is_digit = [](char a, char /*any*/) { return a >= '0' && a <= '9'; };
  const Json array = request.value(Json::json_pointer("/arguments/0/array"), Json(""));
  const std::string range = array.is_string() ? array.get<std::string>() : "";
  // No job may start, and a large array would only be slow.
  return request.at("verb") != "run" &&
         std::search_n(range.begin(), range.end(), 3, '0', is_digit) == range.end();
}

// A new queue, which starts no job.
class IdleQueue {
 public:
  IdleQueue() { service.configure({{.nodes = {"nodes", "n[1-2] np=4"}}, home_.root}); }

  // The input has a request on each line.
  void serve(const std::string& input) {
    for (const std::string_view line : split(input, '\n')) {
      try {
        const Json request = decode_request(encode(message_in(line)));
        if (is_harmless(request))
          perform_request(service, request.at("verb").get<std::string>(), request.at("arguments"));
      } catch (const std::exception&) {
        continue;  // The server replies with any exception's text.
      }
    }
  }

 private:
  static embedded::Home empty_home() {
    embedded::Home home{berth_home() / std::to_string(::getpid())};
    std::filesystem::remove_all(home.root);
    make_private_directory(home.root);
    return home;
  }

  embedded::Home home_ = empty_home();
  EventLoop loop_;
  embedded::Dispatcher dispatcher_{loop_, home_, [](const Job&) {}};

 public:
  embedded::Service service{dispatcher_};
};

// The input is what another job sends over TCP. It arrives a few bytes at a time, and the frames that are
// received must be exactly its start.
void frame_stream(const std::string& input) {
  constexpr std::size_t longest_frame = 1000;
  auto [sender, receiver] = socket_pair();
  runtime::tcp::FrameStream stream(runtime::Descriptor(receiver.release()));
  std::string received;
  const std::size_t piece = 1 + input.size() % 7;
  for (std::size_t start = 0; start < input.size() && !stream.is_broken(); start += piece) {
    write_all(sender.get(), std::string_view(input).substr(start, piece), "the stream");
    while (const auto frame = stream.receive(longest_frame)) {
      const auto length = static_cast<std::uint32_t>(frame->size());
      require(length <= longest_frame);
      received.append(reinterpret_cast<const char*>(&length), sizeof length);
      received.append(reinterpret_cast<const char*>(frame->data()), length);
    }
  }
  require(input.starts_with(received));
  require(stream.is_broken() || input.size() - received.size() < sizeof(std::uint32_t) + longest_frame);
}

void queue_requests(const std::string& input) { IdleQueue().serve(input); }

// Nothing that an ordinary user asks for may change another user's job, or the site.
void other_users_requests(const std::string& input) {
  IdleQueue queue;
  embedded::Service& service = queue.service;
  service.serve_as({account_named("nobody"), {}});
  const std::string theirs = service.submit({.script = "true"});
  const auto guarded = [&] {
    return Json{service.wait_for(theirs), service.attributes(), service.sources(),
                service.reservations().size(), service.nodes()};
  };
  const Json before = guarded();
  service.serve_as({account_named("daemon"), {}});
  queue.serve(input);
  require(guarded() == before);
}

void starter_request(const std::string& input) {
  try {
    embedded::decode_starter_request(encode(message_in(input)));
  } catch (const Json::exception&) {
    return;  // The starter logs its text, and refuses the request.
  }
}

}  // namespace

Targets protocol_targets() {
  return {{"connect_back_port", connect_back_port},
          {"frame_stream", frame_stream},
          {"launcher_messages", launcher_messages},
          {"other_users_requests", other_users_requests},
          {"pmi_client", pmi_client},
          {"pmi_server", pmi_server},
          {"queue_requests", queue_requests},
          {"starter_request", starter_request}};
}

}  // namespace berth::fuzz
