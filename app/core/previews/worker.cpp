// A request is one message in CBOR, which keeps the bytes of a file's name. It cancels the one before, and an
// empty message does only that. An answer is such a message and then the pixels.

#include "app/core/previews/worker.hpp"

#include <condition_variable>
#include <future>
#include <thread>

#include "app/core/setup/values_as_json.hpp"
#include "app/core/setup/workers.hpp"
#include "recon/cpu/cpu_device.hpp"

namespace recon::app {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SliceRequest, plane, position, coarse, surroundings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Picture, size, reduction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreviewSlice, picture, grid, volume, index, warnings)

namespace {

void send_json(const io::Channel& channel, const io::Json& message) {
  const std::vector<std::uint8_t> bytes = io::Json::to_cbor(message);
  channel.send(std::as_bytes(std::span(bytes)));
}

/// Listens all the while, and holds the latest request.
class Inbox {
 public:
  struct Request {
    std::vector<std::byte> message;
    std::stop_token superseded;
  };

  explicit Inbox(const io::Channel& channel)
      : listener_([this, &channel](const std::stop_token& closing) { listen(channel, closing); }) {}

  /// Returns nothing once the channel has closed, or the process is to end.
  std::optional<Request> take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait(lock, stop, [&] { return closed_ || !latest_.empty(); }) || closed_)
      return std::nullopt;
    return Request{std::exchange(latest_, {}), current_.get_token()};
  }

 private:
  void listen(const io::Channel& channel, const std::stop_token& closing) {
    try {
      while (post(channel.receive(closing))) arrived_.notify_one();
    } catch (const std::exception&) {
      post(std::nullopt);
    }
    arrived_.notify_one();
  }

  bool post(std::optional<std::vector<std::byte>> message) {
    const std::scoped_lock lock(mutex_);
    std::exchange(current_, {}).request_stop();
    closed_ = !message;
    latest_ = std::move(message).value_or(std::vector<std::byte>());
    return !closed_;
  }

  std::mutex mutex_;  // It guards the next three members.
  std::vector<std::byte> latest_;
  std::stop_source current_;
  bool closed_ = false;
  std::condition_variable_any arrived_;
  std::jthread listener_;
};

class Server {
 public:
  explicit Server(const std::string& device)
      : device_(std::async(std::launch::async, [device]() -> std::shared_ptr<const Device> {
          Warnings left_to_the_run;
          return std::move(choose_devices(device, left_to_the_run).front());
        })) {}

  void answer(const Inbox::Request& request, const io::Channel& channel) {
    const io::Json asked = io::Json::from_cbor(request.message);
    io::Json reply{{"number", asked.at("number")}};
    PreviewSlice made;
    try {
      made = slice(asked, host_context({}, request.superseded), reply["device"]);
      reply["slice"] = made;
    } catch (const Cancelled&) {
      return;
    } catch (const std::exception& error) {
      reply["error"] = message_of(error);
    }
    send_json(channel, reply);
    channel.send(std::as_bytes(std::span(made.picture.values)));
  }

 private:
  PreviewSlice slice(const io::Json& asked, const Context& context, io::Json& device_name) {
    const auto on = [&](const Context& own) {
      device_name = own.workers.front().device->name();
      return previewer_.slice(asked.at("scan"), asked.at("request"), own);
    };
    if (device_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return on(on_cpu(context));
    try {
      Context own = context;
      own.workers = {make_worker(device_.get(), {}, {context.threads, {}, {}})};
      return on(own);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error&) {
      return on(on_cpu(context));  // A run may have taken the GPU's memory, for one.
    }
  }

  std::shared_future<std::shared_ptr<const Device>> device_;
  Previewer previewer_;
};

}  // namespace

void serve_previews(const std::string& device, const std::stop_token& stop) {
  const io::Channel channel = io::Channel::to_parent();
  Server server(device);
  Inbox inbox(channel);
  while (const auto request = inbox.take(stop)) server.answer(*request, channel);
}

PreviewWorker::PreviewWorker(std::string program, std::string device)
    : program_(std::move(program)), device_(std::move(device)) {
  channel();
}

const io::Channel& PreviewWorker::channel() {
  if (!process_) {
    process_ = std::make_unique<io::ChildProcess>(
        program_, std::vector<std::string>{kPreviewWorkerCommand, "--device", device_});
  }
  return process_->channel();
}

PreviewSlice PreviewWorker::slice(const io::Json& scan, const SliceRequest& request,
                                  const std::stop_token& stop) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    throw_if_stopped(stop);
    try {
      if (std::optional<PreviewSlice> made = ask(scan, request, stop)) return std::move(*made);
    } catch (const Cancelled&) {
      channel().send({});
      throw;
    }
    process_.reset();
  }
  throw Error(
      "the preview's process has crashed or been killed, perhaps for want of memory. It starts again with "
      "the next "
      "change");
}

std::optional<PreviewSlice> PreviewWorker::ask(const io::Json& scan, const SliceRequest& request,
                                               const std::stop_token& stop) {
  send_json(channel(), {{"number", ++number_}, {"scan", scan}, {"request", request}});
  for (;;) {
    const auto message = channel().receive(stop);
    const auto pixels = channel().receive({});
    if (!message || !pixels) return std::nullopt;
    const io::Json reply = io::Json::from_cbor(*message);
    if (reply.at("number") != number_) continue;  // This was on its way when it was cancelled.
    if (reply.contains("error")) throw Error("{}", reply["error"].get<std::string>());
    last_device_ = reply.at("device");
    auto slice = reply.at("slice").get<PreviewSlice>();
    slice.picture.values.resize(pixels->size() / sizeof(float));
    std::ranges::copy(*pixels, std::as_writable_bytes(std::span(slice.picture.values)).begin());
    return slice;
  }
}

}  // namespace recon::app
