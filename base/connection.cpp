#include "base/connection.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <deque>

namespace berth {
namespace asio = boost::asio;
using boost::system::error_code;

class Connection::Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(EventLoop& loop, Fd socket, Handlers handlers, std::size_t longest)
      : socket_(loop.context(), socket.release()), handlers_(std::move(handlers)), longest_(longest) {}

  void read_line() {
    asio::async_read_until(socket_, asio::dynamic_buffer(input_, longest_line), '\n',
                           [self = shared_from_this()](error_code fault, std::size_t length) {
                             if (!self->still_open(fault)) return;
                             self->handlers_.received(std::string_view(self->input_).substr(0, length - 1));
                             self->input_.erase(0, length);
                             self->read_line();
                           });
  }

  void read_message() {
    read_exactly(frame_header_size, [this] {
      const std::size_t length = frame_length(input_);
      if (length > longest_) return (handlers_.too_long ? handlers_.too_long : handlers_.closed)();
      read_exactly(length, [this] {
        handlers_.received(input_);
        read_message();
      });
    });
  }

  void send(std::string bytes) {
    output_.push_back(std::move(bytes));
    if (output_.size() == 1) write_next();
  }

  std::size_t unsent() const { return output_.size(); }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  static constexpr std::size_t longest_line = 65536;

  bool still_open(error_code fault) {
    if (!socket_.is_open()) return false;
    if (fault) handlers_.closed();
    return !fault;
  }

  void read_exactly(std::size_t length, std::function<void()> then) {
    input_.resize(length);
    asio::async_read(socket_, asio::buffer(input_),
                     [self = shared_from_this(), then = std::move(then)](error_code fault, std::size_t) {
                       if (self->still_open(fault)) then();
                     });
  }

  // A failed write needs no report of its own: the pending read fails too.
  void write_next() {
    asio::async_write(socket_, asio::buffer(output_.front()),
                      [self = shared_from_this()](error_code, std::size_t) {
                        self->output_.pop_front();
                        if (!self->output_.empty()) self->write_next();
                      });
  }

  asio::posix::stream_descriptor socket_;
  Handlers handlers_;
  std::size_t longest_;
  std::string input_;
  std::deque<std::string> output_;
};

Connection::Connection(EventLoop& loop, Fd socket, Framing framing, Handlers handlers, std::size_t longest)
    : stream_(std::make_shared<Stream>(loop, std::move(socket), std::move(handlers), longest)) {
  framing == Framing::lines ? stream_->read_line() : stream_->read_message();
}

Connection::~Connection() { stream_->close(); }

void Connection::send(std::string bytes) { stream_->send(std::move(bytes)); }

std::size_t Connection::unsent() const { return stream_->unsent(); }

}  // namespace berth
