#include "app/core/team/messages.hpp"

#include <fmt/ranges.h>

#include "io/mpi/launch.hpp"
#include "io/scan/settings_json.hpp"

namespace recon::app {
namespace {

using io::Json;

/// Only the values: rank 0 reports the rest.
Json pack_findings(const Findings& findings) {
  Json packed = Json::object();
  if (findings.geometry) {
    packed["turning"] = pack_plain(findings.geometry->turning);
    Json& items = packed["items"] = Json::object();
    for (const auto& [key, found] : findings.geometry->items) items[key] = pack_plain(found);
  }
  if (findings.hardening) packed["polynomial"] = findings.hardening->polynomial;
  packed["hounsfield"] = pack_plain(findings.hounsfield);
  return packed;
}

Findings unpack_findings(const Json& packed) {
  Findings findings;
  if (packed.contains("items")) {
    GeometryFindings& geometry = findings.geometry.emplace();
    geometry.turning = unpack_plain<decltype(geometry.turning)>(packed.at("turning"));
    for (const auto& [key, found] : packed.at("items").items())
      geometry.items.push_back({key, unpack_plain<std::optional<Measured>>(found)});
  }
  if (packed.contains("polynomial"))
    findings.hardening = HardeningFit{packed.at("polynomial").get<std::vector<double>>(), 0, 0, {}};
  findings.hounsfield = unpack_plain<decltype(findings.hounsfield)>(packed.at("hounsfield"));
  return findings;
}

}  // namespace

void tell(mpi::Link& link, int rank, Say what, Json body) {
  // Unlike text, CBOR keeps every bit of a number and every byte of a file's name.
  const std::vector<std::uint8_t> packed = Json::to_cbor(Json::array({what, std::move(body)}));
  const auto bytes = std::as_bytes(std::span(packed));
  link.send(rank, {bytes.begin(), bytes.end()});
}

std::optional<Message> hear(mpi::Link& link, const std::stop_token& stop) {
  const std::optional<mpi::Packet> packet = link.receive(stop);
  if (!packet) return std::nullopt;
  const auto* first = reinterpret_cast<const std::uint8_t*>(packet->bytes.data());
  Json parts = Json::from_cbor(first, first + packet->bytes.size());
  return Message{packet->peer, parts.at(0).get<Say>(), std::move(parts.at(1))};
}

std::string mark_of(const Acquisition& scan, const VolumeGrid& grid) {
  const SourceInfo& info = scan.projections->info();
  const Index row = info.size.rows / 2;
  return fmt::format("{} {} {} {}", fmt::join(grid.size, " "), info.views, info.size.rows,
                     hex_text(slice_digest(read_floats(*scan.projections, 0, {row, row + 1}))));
}

Json pack(const Member& m) {
  return {m.rank,    m.node,      m.device, m.kind,          m.card,
          m.granule, m.alignment, m.cores,  m.cores_of_node, m.threads_asked};
}

Member unpack_member(const Json& p) {
  return {p.at(0), p.at(1), p.at(2), p.at(3), p.at(4), p.at(5), p.at(6), p.at(7), p.at(8), p.at(9)};
}

Json pack(const Order& order) {
  const io::ScanSettings& settings = order.settings;
  return {{"settings", io::given_keys(settings)},
          {"scan_file", settings.file.native()},
          {"folder", absolute(settings.folder / ".").native()},
          {"findings", pack_findings(order.findings)},
          {"scan_mark", order.scan_mark},
          {"file", order.file.path.native()},
          {"first_byte", order.file.first_byte},
          {"slice_voxels", order.file.slice_voxels},
          {"file_stays", order.file_stays},
          {"compares", order.compares},
          {"across_nodes", order.across_nodes},
          {"poison", pack_plain(order.poison)},
          {"portion_depth", order.portion_depth},
          {"share", pack_plain(order.share)}};
}

Order unpack_order(const Json& packed) {
  Order order{
      .settings = io::settings_from_json(packed.at("settings")),
      .findings = unpack_findings(packed.at("findings")),
      .scan_mark = packed.at("scan_mark"),
      .file = {packed.at("file").get<std::string>(), packed.at("first_byte"), packed.at("slice_voxels")},
      .file_stays = packed.at("file_stays"),
      .compares = packed.at("compares"),
      .across_nodes = packed.at("across_nodes"),
      .poison = unpack_plain<std::optional<std::uint8_t>>(packed.at("poison")),
      .portion_depth = packed.at("portion_depth"),
      .share = unpack_plain<Share>(packed.at("share"))};
  order.settings.file = packed.at("scan_file").get<std::string>();
  order.settings.folder = std::filesystem::path(packed.at("folder").get<std::string>()).parent_path();
  return order;
}

Json pack(const WorkTotals& totals) {
  const Statistics& statistics = totals.statistics;
  return {{"extremes", pack_plain(std::array{statistics.min, statistics.max})},
          {"not_finite", statistics.not_finite},
          {"histogram", statistics.histogram},
          {"tallies", pack_list<ViewTally>(totals.tallies)},
          {"all_zero", totals.all_zero},
          {"slices", totals.slices},
          {"updates", totals.updates},
          {"seconds", pack_plain(totals.seconds)}};
}

WorkTotals unpack_totals(const Json& packed) {
  const auto [min, max] = unpack_plain<std::array<float, 2>>(packed.at("extremes"));
  return {.statistics = {min, max, packed.at("not_finite"), packed.at("histogram")},
          .tallies = unpack_list<ViewTally>(packed.at("tallies")),
          .all_zero = packed.at("all_zero"),
          .slices = packed.at("slices"),
          .updates = packed.at("updates"),
          .seconds = unpack_plain<StageSeconds>(packed.at("seconds"))};
}

Json pack(const Survey& survey) {
  return {{"response", pack_plain(survey.response)},
          {"factors", pack_list<ViewFactors>(survey.factors)},
          {"map_sizes", pack_plain(survey.maps.transformed([](const auto& map) { return map.size(); }))}};
}

Survey unpack_survey(const Json& packed) {
  Survey survey;
  survey.response = unpack_plain<DetectorResponse>(packed.at("response"));
  survey.factors = unpack_list<ViewFactors>(packed.at("factors"));
  survey.maps =
      unpack_plain<DetectorMaps<std::size_t>>(packed.at("map_sizes")).transformed([](std::size_t size) {
        return std::vector<float>(size);
      });
  return survey;
}

Json pack(const std::exception& error) {
  return {{"message", message_of(error)},
          {"is_input", dynamic_cast<const InputError*>(&error) != nullptr},
          {"node", mpi::node_name()}};
}

void throw_failure(const Message& failed) {
  const std::string text =
      fmt::format("rank {} on {}: {}", failed.from, failed.body.at("node").get<std::string>(),
                  failed.body.at("message").get<std::string>());
  if (failed.body.at("is_input").get<bool>()) throw InputError("{}", text);
  throw ResourceError("{}", text);
}

}  // namespace recon::app
