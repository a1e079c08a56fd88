#include "app/core/tools/golden_scans.hpp"

#include "io/scan/scan_file.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::app {
namespace {

float faint(float value, Index /*column*/, Index /*row*/, Index /*view*/) { return value * 1e-37F; }

float striped(float value, Index column, Index /*row*/, Index /*view*/) {
  return column % 7 == 3 ? 0.95F * value : value;
}

float hardened(float value, Index /*column*/, Index /*row*/, Index /*view*/) {
  return value - 0.15F * value * value;
}

/// The source fades, one pixel is stuck, one column is dead, and there are stray hits.
float worn(float value, Index column, Index row, Index view) {
  if (column == 9 && row == 7) return 20000;
  if (column == 30) return 0;
  if ((view * 131 + row * 17 + column) % 4099 == 0) return 2 * value;
  return value * (1 - 0.001F * static_cast<float>(view));
}

Simulation scan(Index views, ImageSize size, double arc_deg, std::vector<std::string> truth = {}) {
  return {.phantom = PhantomName::balls,
          .views = views,
          .size = size,
          .arc_deg = arc_deg,
          .rays = 1,
          .overrides = std::move(truth)};
}

Simulation flawed(PhantomName phantom, SimulatedFlaws flaws, Simulation simulation) {
  simulation.phantom = phantom;
  simulation.flaws = flaws;
  return simulation;
}

class FlawedSource final : public ProjectionSource {
 public:
  FlawedSource(std::shared_ptr<const ProjectionSource> sound, GoldenScan::Flaw flaw)
      : sound_(std::move(sound)), flaw_(flaw) {}

  [[nodiscard]] const SourceInfo& info() const override { return sound_->info(); }

  void read(Index view, Range rows, std::span<std::byte> out) const override {
    sound_->read(view, rows, out);
    with_pixel_type(info().type, [&]<class Pixel>(Pixel) {
      const Index columns = info().size.columns;
      for (Index n = 0; Pixel& pixel : bytes_as<Pixel>(out)) {
        pixel = static_cast<Pixel>(flaw_(pixel, n % columns, rows.begin + n / columns, view));
        ++n;
      }
    });
  }

 private:
  std::shared_ptr<const ProjectionSource> sound_;
  GoldenScan::Flaw flaw_;
};

Simulation exact(Simulation simulation) {
  simulation.line_integrals = true;
  return simulation;
}

Simulation rod(Simulation simulation) {
  simulation.phantom = PhantomName::rod;
  return simulation;
}

io::OpenScan opened(const GoldenScan& golden, const Simulation& simulation) {
  io::OpenScan open = simulate(simulation).scan;
  if (golden.flaw != nullptr)
    open.stored.projections = std::make_shared<FlawedSource>(open.stored.projections, golden.flaw);
  const io::ScanSettings asked = io::with_overrides(open.settings, golden.settings);
  open.left_open = {!asked.geometry.axis_column_px, !asked.geometry.axis_tilt_deg};
  return io::with_settings(open, asked);
}

}  // namespace

// A release that changes one of these hashes must say so in CHANGELOG.md.
const std::vector<GoldenScan>& golden_scans() {
  static const std::vector<GoldenScan> scans{
      // These are for the back-projectors of FDK.
      {"plain",
       "b60cc5a80d7f0c3cb47cbbaf17e157e1",
       scan(132, {40, 72}, 360),
       {"volume.size=[36,35,70]", "volume.mask=false"}},
      {"fine voxels",
       "673116cb105bb86bb64f7a888283859d",
       scan(60, {48, 40}, 360),
       {"volume.size=[40,33,66]", "volume.voxel_mm=[0.25,0.25,0.11]"}},
      {"finest voxels",
       "6201825d1fa603715aad9d8ff1270474",
       scan(60, {48, 40}, 360, {"geometry.axis_column_px=24.8", "geometry.axis_tilt_deg=1.2"}),
       {"volume.size=[20,20,140]", "volume.voxel_mm=0.05"}},
      {"coarse voxels",
       "52cfb70110784b7a8ebab1a26320cec9",
       scan(60, {48, 40}, 360, {"geometry.axis_column_px=24.8", "geometry.axis_tilt_deg=1.2"}),
       {"volume.voxel_mm=0.5"}},
      {"coarsest voxels",
       "d95dc63bdfc0a8e31abd8c173f4d11e5",
       scan(60, {160, 160}, 360),
       {"volume.voxel_mm=[1.5,1.5,1]", "volume.size=[34,34,50]", "volume.mask=false"}},
      {"round the source",
       "67dd9a26bd37ac04aa17795877b53e9f",
       scan(36, {48, 40}, 360),
       {"volume.size=[170,17,12]", "volume.voxel_mm=0.3", "volume.mask=false"}},
      {"thin volume",
       "ebcd5b2ce3205dc3cea5c769473d66de",
       scan(60, {48, 40}, 360, {"geometry.axis_column_px=24.8", "geometry.axis_tilt_deg=1.2"}),
       {"volume.size=[90,41,5]", "volume.voxel_mm=[0.6,0.25,0.25]", "volume.center_mm=[0,0,3]",
        "volume.mask=false"}},
      {"one row", "101c17673e9c88fd9ae6f70a02160748", scan(90, {66, 1}, 360)},
      // These are for the weights and the filter.
      {"short scan",
       "ef303984324a5fd3e3bb1f58f1259563",
       scan(70, {40, 24}, 230),
       {"reconstruction.filter=hann"}},
      {"half fan",
       "354cb89310beb6e2b7bf2d09217449fc",
       scan(90, {48, 24}, 360, {"geometry.axis_column_px=9.3"}),
       {"reconstruction.filter=shepp-logan"}},
      {"long rows",
       "54e615ff8e5723ed49ad47b8ab8bdd8b",
       scan(8, {5200, 2}, 360),
       {"projections.inspect=false", "volume.size=[24,24,1]"}},
      {"subnormal values",
       "7e5ad14ecc03021795efe815aadedba8",
       exact(scan(60, {48, 40}, 360)),
       {"projections.inspect=false"},
       faint},
      // These are for the paths.
      {"parallel beam", "f21155a57688af63113e1c6cbfa1bc88",
       scan(60, {48, 24}, 180, {"geometry.beam=parallel", "geometry.axis_column_px=24.8"})},
      {"curved detector", "26e11156051e76617f0d6d67f623b8bc",
       scan(60, {48, 24}, 360, {"geometry.detector=curved", "geometry.axis_tilt_deg=1"})},
      {"exact helix", "6525d2c6028a8e34fa114fe6bcf67f86",
       rod(scan(240, {48, 24}, 1440, {"geometry.feed_per_turn_mm=7"}))},
      {"curved helix",
       "03f5ac8f02dd7908a2022466baeef8e0",
       rod(scan(180, {48, 24}, -1080,
                {"geometry.feed_per_turn_mm=5", "geometry.detector=curved", "geometry.axis_column_px=24.8"})),
       {"geometry.axis_column_px=auto", "volume.voxel_mm=0.5"}},
      {"helix with long rows",
       "95dcf632e0d3f73917bb35d9a6d36cc4",
       rod(scan(24, {5200, 8}, 1080, {"geometry.feed_per_turn_mm=1"})),
       {"projections.inspect=false", "volume.size=[24,24,4]"}},
      {"leaning axis", "816f8417eb920ff23787f207e0c77e3e",
       scan(60, {48, 40}, 360, {"geometry.axis_lean_deg=50"})},
      {"turned grid",
       "bfb30f4282fd8d29ebdce77dc3ab06d6",
       scan(60, {48, 40}, 360),
       {"volume.turn_deg=[20,-30,10]"}},
      {"grid on its side",
       "ddd7ff84c02c971db52dcb08cbb3d90d",
       scan(60, {48, 40}, 360),
       {"volume.turn_deg=[90,0,0]"}},
      {"turned helix",
       "f5096ac56f50a04c302299038d24e177",
       rod(scan(180, {48, 24}, 1080, {"geometry.feed_per_turn_mm=7"})),
       {"volume.turn_deg=[15,0,0]"}},
      {"stack", "03b073ac8d6a2d31ef4e46367fa1984c", rod(scan(60, {48, 32}, 360)), {}, nullptr, 4.3},
      {"frame",
       "b6edb09f565b9fbe3ec4e29f868f6376",
       scan(120, {48, 24}, 720),
       {"frames.views=60", "frames.step=30", "frames.index=1"}},
      // These are for the corrections, and for what is measured.
      {"rings",
       "cfcf2b705055e93820256112d0c8c783",
       scan(60, {48, 40}, 360),
       {"corrections.rings=true"},
       striped},
      {"drift and outliers",
       "22b6be7453a05971ec126a947bcd1bd9",
       scan(60, {48, 40}, 360),
       {"corrections.drift=true", "corrections.outliers=true"},
       worn},
      {"scatter",
       "b183f9778be571b67e24f46c1489e668",
       scan(60, {48, 40}, 360),
       {"corrections.scatter=0.02", "corrections.beam_hardening=[0,1,0.1]"}},
      {"measured hardening",
       "69e803d3c7456c040e73544e3dc4dc3f",
       exact(scan(60, {48, 40}, 360)),
       {"corrections.beam_hardening=auto"},
       hardened},
      {"two materials",
       "fe4487d2f54152a817331d2fcfe709d2",
       flawed(PhantomName::inserts, {.spectrum = true}, scan(60, {56, 24}, 360)),
       {"corrections.beam_hardening=auto"}},
      {"measured scatter",
       "03490207c73da6bc009ecf66f3a062e8",
       flawed(PhantomName::balls, {.scatter = 0.3}, exact(scan(48, {40, 40}, 360))),
       {"corrections.scatter=auto", "projections.inspect=false"}},
      {"metal",
       "bf64bcf80ae41605d8afcc03a8c93b2b",
       flawed(PhantomName::pins, {.spectrum = true}, scan(90, {64, 24}, 360)),
       {"corrections.metal=true"}},
      {"motion",
       "a1a76dd8a873ca3fff289eaec7761f3d",
       flawed(PhantomName::balls, {.motion_px = 2}, scan(48, {40, 40}, 360)),
       {"corrections.motion=true"}},
      {"cone and noise",
       "0bbccbeede1fb8a3e556b262aebd903f",
       flawed(PhantomName::discs, {}, scan(60, {48, 48}, 360)),
       {"corrections.cone=true", "corrections.denoise=true"}},
      {"Paganin", "195ead9f1f229a5e46dc2298f9694274", scan(60, {48, 40}, 360), {"corrections.paganin=1e6"}},
      {"Hounsfield units",
       "859aaa3939e9ce4fe2c5f531c359cdf6",
       scan(60, {48, 40}, 360),
       {"corrections.water_region_mm=[0,0,0,1]"}},
      {"inspection",
       "cd7ff304fc20093476eadb5c927196f8",
       scan(90, {64, 48}, 360, {"geometry.axis_column_px=34.3", "geometry.axis_tilt_deg=1.2"}),
       {"geometry.axis_column_px=", "geometry.axis_tilt_deg="},
       worn},
      {"calibration",
       "efb225e6b77c1c3d23f8edb213f2b25e",
       scan(90, {64, 48}, 240, {"geometry.axis_column_px=29.6"}),
       {"geometry.axis_column_px=auto", "projections.bin=2"}},
      // These are for the iterative methods.
      {"SIRT",
       "1c381024da4f824dd5becfe3239f05f8",
       scan(20, {24, 70}, 360),
       {"reconstruction.method=sirt", "reconstruction.iterations=2"}},
      {"OS-SART, tilted",
       "eddcae8ed74def31de2b43f775f6194e",
       scan(20, {32, 24}, 360, {"geometry.axis_tilt_deg=2"}),
       {"reconstruction.method=os-sart", "reconstruction.iterations=2"}},
      {"SIRT, sheared",
       "ea31ed6cf1dfc4b8b8fc2ce97283a91a",
       scan(12, {30, 120}, 360, {"geometry.axis_tilt_deg=-2"}),
       {"reconstruction.method=sirt", "reconstruction.iterations=2"}},
      {"CGLS, thin",
       "0a36554fc1ba85d0ef7f6940bf94832a",
       scan(20, {40, 6}, 360),
       {"reconstruction.method=cgls", "reconstruction.iterations=2"}},
      {"TV",
       "bed280e650ee86ebeea588396743c996",
       scan(20, {32, 40}, 360),
       {"reconstruction.method=tv", "reconstruction.iterations=2"}},
      {"helix",
       "9fd209b3acf793b00e71e9f78fd6727e",
       scan(60, {32, 12}, 1080, {"geometry.feed_per_turn_mm=2"}),
       {"reconstruction.method=cgls", "reconstruction.iterations=2"}},
      {"laminography",
       "83819c63677351b874d7dee47b85c81d",
       scan(20, {32, 24}, 360, {"geometry.axis_lean_deg=50"}),
       {"reconstruction.method=sirt", "reconstruction.iterations=2", "volume.size=[24,24,10]"}},
      {"parallel iterations",
       "d88b469bd3a7a542ec99a30d19bd34ea",
       scan(20, {32, 24}, 180, {"geometry.beam=parallel"}),
       {"reconstruction.method=cgls", "reconstruction.iterations=2"}},
      {"curved, turned iterations",
       "8058712847777d0b4caf926298bf416e",
       scan(20, {32, 24}, 360, {"geometry.detector=curved"}),
       {"reconstruction.method=sirt", "reconstruction.iterations=2", "volume.turn_deg=[20,0,10]"}},
      {"iterations round the source",
       "8a9228effa00c79dc3bf9d44cbcd4b2d",
       scan(20, {32, 24}, 360),
       {"reconstruction.method=sirt", "reconstruction.iterations=2", "volume.size=[140,20,10]",
        "reconstruction.start=zero"}},
      {"tilted, round the source",
       "d0ceb9eef2f429aa2a9097c4aff780d2",
       scan(20, {32, 24}, 360, {"geometry.axis_tilt_deg=2"}),
       {"reconstruction.method=sirt", "reconstruction.iterations=2", "volume.size=[140,20,10]",
        "reconstruction.start=zero"}},
  };
  return scans;
}

Resolved resolve_golden_scan(const GoldenScan& golden, const Context& context) {
  io::OpenScan open = opened(golden, golden.simulation);
  if (golden.stacked_at_mm) {
    Simulation higher = golden.simulation;
    higher.overrides.push_back(fmt::format("geometry.source_height_mm={}", *golden.stacked_at_mm));
    open.stacked = std::make_shared<std::vector<io::OpenScan>>(1, opened(golden, higher));
  }
  return resolve(std::move(open), context);
}

std::string reconstruct_golden_scan(const GoldenScan& golden, const Context& context) {
  const Resolved resolved = resolve_golden_scan(golden, context);
  MemorySink volume(resolved.grid, context.threads);
  const RunResult result = reconstruct(resolved.scan, *resolved.method, resolved.grid, volume, context);
  result.require_plausible();
  return result.hash;
}

}  // namespace recon::app
