#include "app/core/setup/inspect_images.hpp"

#include <fmt/ranges.h>

#include "io/scan/arrange.hpp"
#include "recon/inspection/images.hpp"
#include "recon/projections/decoded_source.hpp"

namespace recon::app {
namespace {

std::string names_of(const io::OpenScan& scan, const std::vector<Index>& views) {
  constexpr std::size_t kMostNames = 5;
  std::vector<std::string> names;
  for (const Index view : std::span(views).first(std::min(views.size(), kMostNames)))
    names.push_back(scan.unmended.projections->name(view));
  return fmt::format("{}{}", fmt::join(names, ", "),
                     views.size() > kMostNames ? fmt::format(" and {} more", views.size() - kMostNames) : "");
}

/// Returns projections.skip_views with these views of the acquisition added.
std::vector<Index> skipping(const io::OpenScan& scan, const std::vector<Index>& views) {
  std::vector<Index> skipped = scan.settings.projections.skip_views;
  for (const Index view : views) skipped.push_back(scan.kept_views[view]);
  std::ranges::sort(skipped);
  return skipped;
}

std::optional<Contradiction> misplaced_views(const io::OpenScan& scan, const ImageInspection& found) {
  const auto remedy = [&](const std::vector<Index>& views) {
    // If the others make a turn by themselves, these are surplus, and skipping them would shift all later
    // angles.
    const double others_deg = scan.settings.geometry.angle_step_deg.value_or(0) *
                              static_cast<double>(scan.views - std::ssize(views));
    if (others_deg != 0 && std::abs(std::remainder(others_deg, 180)) < 1e-3) return std::string();
    return fmt::format("projections.skip_views=[{}]", fmt::join(skipping(scan, views), ","));
  };
  if (!found.stray_views.empty()) {
    return Contradiction(
        fmt::format("these views are unlike the ones before and after them: {}. Move away any that is "
                    "no part of the scan, and skip any that has taken a view's place",
                    names_of(scan, found.stray_views)),
        remedy(found.stray_views));
  }
  // A scanner may well save a view twice under one angle.
  const std::vector<View>& views = scan.unmended.geometry.views;
  std::vector<Index> doubled = found.doubled_views;
  std::erase_if(doubled, [&](Index n) { return norm(views[n].source - views[n - 1].source) == 0; });
  if (doubled.empty()) return std::nullopt;
  return Contradiction(
      fmt::format("these views are doubled frames, and repeat the one before them bit for bit: {}. "
                  "Move away any that is a copy, and skip any that has taken a view's place",
                  names_of(scan, doubled)),
      remedy(doubled));
}

/// Returns the source as it is, if the disk has no room for its decoded images.
std::shared_ptr<const ProjectionSource> kept_on_disk(std::shared_ptr<const ProjectionSource> images,
                                                     const Context& context) {
  const SourceInfo& info = images->info();
  try {
    // The file must not take the place of the volume, which is not yet known. This is the usual one.
    const auto room_for_volume = context.map_on_disk(info.size.columns * info.size.pixels());
    return std::make_shared<DecodedSource>(
        images, true, context.map_on_disk(DecodedSource::file_floats(info)), context.stop);
  } catch (const ResourceError&) {
    return images;
  }
}

bool fits_in_memory(const SourceInfo& views, const Context& context) {
  // Under a tight limit of the user's, this could take the room that the run needs.
  const bool tight = context.memory.set_by_user && context.memory.bytes < 1024 * kMiB;
  return !tight && 4 * views.views * views.view_bytes() <= context.spare_bytes();
}

/// A source that has room for all chunks of a view unpacks them once, even if the flats share them.
bool needs_bands(const SourceInfo& views, const Context& context) {
  constexpr Index kNearlyFullCache = 1000 * kMiB;
  return views.resident_bytes > kNearlyFullCache || !fits_in_memory(views, context);
}

std::shared_ptr<const ProjectionSource> kept_views(const std::shared_ptr<const ProjectionSource>& views,
                                                   bool inspects, const Context& context) {
  const SourceInfo& info = views->info();
  // Separate images are decoded on all cores, which is as quick as a disk. A stream, or a library that holds
  // chunks, has one thread.
  const bool worth_a_disk = context.map_on_disk && (info.sequential || info.resident_bytes > 0);
  // The app's views outlive the task that has asked for them, and its stop.
  if (fits_in_memory(info, context) && (inspects || worth_a_disk))
    return std::make_shared<DecodedSource>(views, needs_bands(info, context), nullptr,
                                           context.map_on_disk ? context.stop : std::stop_token());
  return worth_a_disk ? kept_on_disk(views, context) : views;
}

}  // namespace

InspectedScan inspect_images(io::OpenScan scan, MeasurementCache& cache, const Context& context) {
  io::ScanSettings settings = scan.settings;
  io::ProjectionSettings& p = settings.projections;
  const bool with_drift = !settings.corrections.at<bool>("drift");
  Findings findings;
  for (;; scan = io::with_settings(scan, settings)) {
    const std::string name = fmt::format("inspection {} {} {}", p.rotate_deg, p.crop_px, p.skip_views);
    const auto found = cache.get(name, fmt::to_string(with_drift), context, [&](const Context& own) {
      own.begin_measuring("the images", inspect_images_bytes(scan.unmended));
      return recon::inspect_images(scan.unmended, with_drift, own);
    });
    const auto [left, top, right, bottom] = found->border;
    if (left + top + right + bottom > 0) {
      const auto before = std::exchange(
          p.crop_px, {p.crop_px[0] + left, p.crop_px[1] + top, p.crop_px[2] + right, p.crop_px[3] + bottom});
      findings.push_back({Finding::Kind::mended, "projections.crop_px", fmt::to_string(before),
                          fmt::format("{}, to leave out a dark border", p.crop_px)});
    } else if (!found->without_beam.empty()) {
      p.skip_views = skipping(scan, found->without_beam);
      findings.push_back(
          {Finding::Kind::mended, "views without beam", names_of(scan, found->without_beam), "left out"});
    } else {
      std::ranges::copy(found->findings, back_inserter(findings));
      if (found->white_level) scan.settings.projections.white_level = found->white_level;
      std::optional<Contradiction> contradiction = misplaced_views(scan, *found);
      return {io::with_mends(std::move(scan), found->mends), std::move(findings), found->lying_sign,
              found->if_upright, std::move(contradiction)};
    }
  }
}

void keep_decoded_views(io::OpenScan& scan, const Context& context) {
  const SourceInfo& info = scan.stored.projections->info();
  if (!info.slow && !info.sequential) return;
  const bool in_bands = needs_bands(info, context);
  bool changed = false;
  for (auto* images : scan.stored.sources()) {
    const auto before = *images;
    if (images == &scan.stored.projections) {
      *images = kept_views(before, scan.settings.projections.inspect, context);
    } else if (in_bands && before && before->info().band_rows > 0 && context.map_on_disk) {
      *images = kept_on_disk(before, context);  // No plan counts the memory of flats and darks.
    }
    changed = changed || *images != before;
  }
  if (changed) io::arrange(scan);
}

}  // namespace recon::app
