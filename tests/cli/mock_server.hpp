// A web server on this machine's loopback interface, which gives each path a prepared answer.
#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace warpbook::test {

class MockServer {
 public:
  /// An answer is all that is sent. Any other path is not found.
  explicit MockServer(std::map<std::string, std::string> answers) : answers_(std::move(answers)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(socket_, generic, size) != 0 || listen(socket_, 1) != 0 ||
        getsockname(socket_, generic, &size) != 0) {
      throw std::runtime_error("the mock server cannot listen");
    }
    url_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client))
        serve(client);
    });
  }
  ~MockServer() {
    stop();
    close(socket_);
  }
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;

  const std::string& url() const { return url_; }
  /// From now on it refuses connections.
  void stop() {
    shutdown(socket_, SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
  }

  static std::string answer(const std::string& body, const std::string& status = "200 OK") {
    return "HTTP/1.1 " + status +
           "\r\nConnection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
           body;
  }
  static std::string redirect(const std::string& path) {
    return answer("", "302 Found\r\nLocation: " + path);
  }

 private:
  void serve(int client) const {
    std::array<char, 4096> request{};
    recv(client, request.data(), request.size() - 1, 0);
    std::string method, path;
    std::istringstream(request.data()) >> method >> path;
    const std::string reply = answers_.contains(path) ? answers_.at(path) : answer("", "404 No");
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  std::map<std::string, std::string> answers_;
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string url_;
  std::thread thread_;
};

}  // namespace warpbook::test
