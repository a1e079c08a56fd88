#include "recon/artefacts/quality.hpp"

#include <complex>
#include <numeric>

#include "recon/artefacts/half_scans.hpp"
#include "recon/core/rounding.hpp"

namespace recon {
namespace {

using Spectrum = std::vector<std::complex<float>>;

std::array<Index, 3> place_in(const VolumeGrid& box, Index n) {
  return {n % box.size[0], n / box.size[0] % box.size[1], n / box.slice_voxels()};
}

/// Transforms lines of so many values, which lie `step` apart. A box may have any size, and is so small that
/// the plain sums are quick enough.
void transform_lines(Spectrum& values, Index step, Index count, const Threads& threads) {
  std::vector<float> cosines(count * count);
  std::vector<float> sines(count * count);
  for (Index n = 0; n < count * count; ++n) {
    const double angle =
        -2 * kPi * static_cast<double>(n / count * (n % count) % count) / static_cast<double>(count);
    cosines[n] = static_cast<float>(math::cos(angle));
    sines[n] = static_cast<float>(math::sin(angle));
  }
  threads.for_each(std::ssize(values) / count, [&](Index number) {
    std::complex<float>* first = &values[number / step * step * count + number % step];
    std::vector<float> real(count);
    std::vector<float> imaginary(count);
    for (Index n = 0; n < count; ++n) {
      const std::complex<float> value = first[n * step];
      for (Index k = 0; k < count; ++k) {
        real[k] += value.real() * cosines[n * count + k] - value.imag() * sines[n * count + k];
        imaginary[k] += value.real() * sines[n * count + k] + value.imag() * cosines[n * count + k];
      }
    }
    for (Index k = 0; k < count; ++k) first[k * step] = {real[k], imaginary[k]};
  });
}

/// Gives the transform of the even half plus i times the odd one. They fade towards the box's faces, which
/// would otherwise correlate at every frequency.
Spectrum transform(const HalfScans& halves, const Threads& threads) {
  const VolumeGrid& box = halves.box;
  std::array<std::vector<float>, 3> fades;
  for (int axis = 0; axis < 3; ++axis) {
    const auto count = static_cast<double>(box.size[axis]);
    for (Index n = 0; n < box.size[axis]; ++n) {
      const double from_face =
          std::min(static_cast<double>(std::min(n, box.size[axis] - 1 - n)) + 0.5, count / 4);
      fades[axis].push_back(static_cast<float>(math::pow(math::sin(2 * kPi * from_face / count), 2)));
    }
  }
  const auto level = static_cast<float>(std::accumulate(halves.mean.begin(), halves.mean.end(), 0.0) /
                                        static_cast<double>(box.voxels()));
  Spectrum values(box.voxels());
  for (Index n = 0; n < box.voxels(); ++n) {
    const auto [i, j, k] = place_in(box, n);
    const float mean = halves.mean[n] - level;
    values[n] = fades[0][i] * fades[1][j] * fades[2][k] *
                std::complex(mean + halves.noise[n], mean - halves.noise[n]);
  }
  Index step = 1;
  for (const Index count : box.size) {
    transform_lines(values, step, count, threads);
    step *= count;
  }
  return values;
}

void correlate_shells(const HalfScans& halves, const Threads& threads, Quality& quality) {
  const VolumeGrid& box = halves.box;
  const double voxel_mm = std::max({box.voxel_mm[0], box.voxel_mm[1], box.size[2] > 1 ? box.voxel_mm[2] : 0});
  const Index shells = std::clamp<Index>(std::ranges::max(box.size) / 2, 1, 40);
  const double spacing = 0.5 / voxel_mm / static_cast<double>(shells);
  struct Shell {
    double both = 0;
    double even = 0;
    double odd = 0;
    double count = 0;
  };
  std::vector<Shell> sums(shells + 1);
  const Spectrum values = transform(halves, threads);
  for (Index n = 0; n < box.voxels(); ++n) {
    const std::array<Index, 3> place = place_in(box, n);
    double squares = 0;
    Index mirror = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const Index count = box.size[axis];
      squares += math::pow(static_cast<double>(std::min(place[axis], count - place[axis])) /
                               static_cast<double>(count) / box.voxel_mm[axis],
                           2);
      mirror = mirror * count + (count - place[axis]) % count;
    }
    const Index shell = std::lround(std::sqrt(squares) / spacing);
    if (shell > shells) continue;
    const std::complex<double> even = values[n] + std::conj(values[mirror]);
    const std::complex<double> odd = values[n] - std::conj(values[mirror]);
    sums[shell].both += (odd * std::conj(even)).imag();
    sums[shell].even += std::norm(even);
    sums[shell].odd += std::norm(odd);
    ++sums[shell].count;
  }
  quality.resolution_mm = 2 * voxel_mm;
  quality.limited_by_voxels = true;
  for (Index shell = 1; shell <= shells; ++shell) {
    const auto [both, even, odd, count] = sums[shell];
    if (!(even * odd > 0)) continue;
    // The half-bit line is that of van Heel and Schatz. A frequency and its mirror image count as one.
    const double root = std::sqrt(count / 2);
    quality.cycles_per_mm.push_back(with_digits(static_cast<double>(shell) * spacing, 5));
    quality.correlation.push_back(rounded(both / std::sqrt(even * odd), 4));
    quality.half_bit.push_back(rounded((0.2071 + 1.9102 / root) / (1.2071 + 0.9102 / root), 4));
  }
  const auto above = [&](Index n) { return quality.correlation[n] - quality.half_bit[n]; };
  const Index count = std::ssize(quality.correlation);
  for (Index n = 1; n < count; ++n) {
    // A regular sample may have next to nothing in a single shell.
    if (above(n) >= 0 || (n + 1 < count && above(n + 1) >= 0)) continue;
    const double share = above(n - 1) > 0 ? above(n - 1) / (above(n - 1) - above(n)) : 0;
    quality.resolution_mm = 1 / std::lerp(quality.cycles_per_mm[n - 1], quality.cycles_per_mm[n], share);
    quality.limited_by_voxels = false;
    break;
  }
  quality.resolution_mm = with_digits(quality.resolution_mm, 4);
}

}  // namespace

std::optional<Quality> measure_quality(const Scan& scan, const MethodOptions& options, const VolumeGrid& grid,
                                       const Context& context) {
  const auto held = reconstruct_halves(scan, options, grid, context);
  const std::optional<HalfScans>& halves = *held;
  if (!halves) {
    context.warn("the quality was not measured, since every second view is too few to reconstruct");
    return std::nullopt;
  }
  Quality quality;
  quality.box = halves->box;
  correlate_shells(*halves, Threads(context.threads), quality);
  if (quality.correlation.size() > 3 && std::ranges::max(quality.correlation) < 0.5) {
    context.warn("the quality was not measured, since the two half scans show nothing but noise");
    return std::nullopt;
  }
  const Voxels noise = halves->noise_after(scan.corrected(context.muted()).filters(), context.threads);
  quality.noise = with_digits(halves->deviation(noise) * scan.outline().scale.gain, 4);
  return quality;
}

}  // namespace recon
