#include "app/core/setup/join.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/calibration/overlap.hpp"
#include "recon/geometry/axis_change.hpp"

namespace recon::app {
namespace {

struct Part {
  std::string name;
  StackedScan placed;
  double height_mm;  // This is stated, and is that of the middle of its beam.
  io::OpenScan open;
  Index named = 0;  // This is its place in the order in which the scans were named, the own one first.
};

Part stack_part(const io::OpenScan& open, const Scan& scan) {
  const std::filesystem::path file = absolute(open.settings.file).lexically_normal();
  const bool by_folder = !file.has_filename() || file.filename() == "scan.toml";
  double height = 0;
  for (const View& view : scan.geometry().views)
    height += dot(axis_point_in_beam(view, scan.orbit()), scan.orbit().axis) /
              static_cast<double>(scan.geometry().view_count());
  return {(by_folder ? file.parent_path() : file).filename().string(), {scan, {}}, height, open};
}

/// Takes another scan through the steps that its own images need. Its findings and warnings get its name.
Part inspected_part(Resolved& resolved, const io::OpenScan& open, const Context& context) {
  Resolved other(open);
  const std::string name = stack_part(open, other.scan).name;
  const auto cache =
      resolved.scan.cache().get("images of " + open.settings.file.string(), "", {},
                                [](const Context& /*own*/) { return std::make_shared<MeasurementCache>(); });
  try {
    resolve_readings(other, context.muted(), *cache);
    resolve_geometry(other, context.muted());
    resolve_motion(other, context.muted());
    if (other.contradiction) throw Contradiction(*other.contradiction);
  } catch (const Contradiction& error) {
    throw InputError("{}: {}. Set {} in that scan's own file", name, error.cause(),
                     error.remedy().empty() ? "what is right" : error.remedy());
  } catch (const InputError& error) {
    throw InputError("{}: {}", name, error.what());
  }
  for (Finding& finding : other.findings) {
    finding.subject += " of " + name;
    resolved.findings.push_back(std::move(finding));
  }
  for (const std::string& warning : other.open.warnings) {
    if (std::ranges::count(resolved.open.warnings, warning) == 0)
      context.warn(fmt::format("{}: {}", name, warning));
  }
  return stack_part(other.open, other.scan);
}

void sort_by_height(std::vector<Part>& parts) {
  std::ranges::stable_sort(parts, {}, &Part::height_mm);
  const auto level = std::ranges::adjacent_find(
      parts, [](const Part& a, const Part& b) { return b.height_mm - a.height_mm < 1e-6; });
  if (level != parts.end()) {
    throw InputError(
        "{} and {} lie at the same height, so they cannot be joined. Give each its "
        "geometry.source_height_mm, or all "
        "of them in stack.heights_mm",
        level->name, level[1].name);
  }
}

/// Gives how each scan must change to agree with its neighbour towards the middle one, as both are stated.
std::vector<OverlapMatch> match_neighbours(const std::vector<Part>& parts, MeasurementCache& cache,
                                           const Context& context) {
  const Index middle = (std::ssize(parts) - 1) / 2;
  std::vector<OverlapMatch> matches(parts.size(), {true, true, {}});
  for (Index n = 0; n < std::ssize(parts); ++n) {
    if (n == middle) continue;
    const Part& inner = parts[n < middle ? n + 1 : n - 1];
    const Scan fixed = inner.placed.scan.translated(inner.placed.shift);
    const Scan moved = parts[n].placed.scan.translated(parts[n].placed.shift);
    matches[n] =
        *cache.get(fmt::format("overlap {} {}", n, parts[n].name), fixed.fingerprint() + moved.fingerprint(),
                   context, [&](const Context& own) {
                     own.begin_measuring("the overlap of " + parts[n].name, match_overlap_bytes(moved));
                     return match_overlap(fixed, moved, own);
                   });
  }
  return matches;
}

Index count_placed(const std::vector<OverlapMatch>& matches) {
  return std::ranges::count_if(matches, [](const OverlapMatch& match) { return match.shift.has_value(); });
}

/// Gives the stack that the heights would make if they counted downwards.
std::vector<Part> upside_down(std::vector<Part> parts) {
  const double middle_mm = parts[(parts.size() - 1) / 2].height_mm;
  for (Part& part : parts) {
    part.placed.shift = 2 * (middle_mm - part.height_mm) * part.placed.scan.orbit().axis;
    part.height_mm = 2 * middle_mm - part.height_mm;
  }
  std::ranges::reverse(parts);
  return parts;
}

void refine(std::vector<Part>& parts, Resolved& resolved, const Context& context) {
  std::vector<OverlapMatch> matches = match_neighbours(parts, resolved.scan.cache(), context);
  if (count_placed(matches) == 0) {
    std::vector<Part> other_way = upside_down(parts);
    std::vector<OverlapMatch> others = match_neighbours(other_way, resolved.scan.cache(), context);
    if (2 * count_placed(others) >= std::ssize(parts)) {
      if (resolved.open.settings.stack.refinement != io::Use::automatic) {
        throw InputError(
            "the stacked scans agree only in the opposite order. Change the sign of their heights, which "
            "count how "
            "far up the sample the beam is, or set stack.refinement = \"auto\"");
      }
      resolved.findings.push_back(
          {Finding::Kind::measured, "order of the stacked scans", "as stated", "reversed"});
      std::tie(parts, matches) = std::pair(std::move(other_way), std::move(others));
    }
  }

  const Index middle = (std::ssize(parts) - 1) / 2;
  for (const Index outwards : {-1, 1}) {
    Vec3 shift;
    double gain = 1;
    for (Index n = middle + outwards; n >= 0 && n < std::ssize(parts); n += outwards) {
      Part& part = parts[n];
      const OverlapMatch& match = matches[n];
      const std::string pair = fmt::format("{} and {}", parts[n - outwards].name, part.name);
      if (!match.overlaps)
        context.warn(pair + " do not overlap, so slices between them may be missing. Check their heights");
      if (match.overlaps && !match.agrees)
        context.warn(
            pair +
            " disagree where they overlap, so a seam may show. Check their heights and their first angles");
      shift = shift + match.shift.value_or(Vec3{});
      gain *= match.gain;
      part.placed.shift = part.placed.shift + shift;
      part.placed.gain = gain;
      const Vec3 axis = part.placed.scan.orbit().axis;
      resolved.findings.push_back(
          {Finding::Kind::measured, "place of " + part.name, fmt::format("{:.6g} mm high", part.height_mm),
           fmt::format("{:.6g} mm high and {:.3g} mm aside{}, with its values times {:.4f}",
                       part.height_mm + dot(shift, axis), norm(flattened(shift, axis)),
                       match.shift ? "" : " (its overlap shows no height)", gain)});
    }
  }
}

}  // namespace

void join_scans(Resolved& resolved, bool measures, const Context& context) {
  std::vector<Part> parts{stack_part(resolved.open, resolved.scan)};
  for (const io::OpenScan& open : *resolved.open.stacked)
    parts.push_back(measures ? inspected_part(resolved, open, context)
                             : stack_part(open, Resolved(open).scan));
  for (Index n = 0; Part& part : parts) {
    part.named = n++;
    part.placed.scan = part.placed.scan.with(resolved.scan.corrections());
  }
  sort_by_height(parts);
  const auto is_analytic = [](const Part& part) {
    return Fdk(FdkOptions{.allow_short_arc = true}).can_reconstruct(part.placed.scan);
  };
  if (measures && resolved.open.settings.stack.refinement != io::Use::ignored &&
      std::ranges::all_of(parts, is_analytic))
    refine(parts, resolved, context);

  resolved.place_in_stack = std::ranges::find(parts, 0, &Part::named) - parts.begin();
  // Hounsfield units are defined by the values of the scan's own volume.
  const double unit =
      resolved.scan.outline().scale.converts() ? parts[resolved.place_in_stack].placed.gain : 1;
  resolved.stack.clear();
  resolved.joined.resize(parts.size());
  for (const Part& part : parts) {
    resolved.stack.push_back({part.placed.scan, part.placed.shift, part.placed.gain / unit});
    resolved.joined[part.named] = {part.open, part.placed.shift};
  }
}

}  // namespace recon::app
