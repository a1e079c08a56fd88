#include "app/cli/arguments.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <ranges>

#include "app/core/previews/worker.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/volume_name.hpp"
#include "recon/core/math.hpp"

namespace recon::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  recon --batch data/demo -o demo.nrrd --preview demo.png
  recon --batch scan.toml -o out.nrrd --repeat 3 --report out.json
  recon --batch scan.toml -o small.nrrd --set volume.voxel_mm=0.5 --set reconstruction.filter=hann
  recon --batch scan.toml -o clean.nrrd --set geometry.axis_column_px=auto --set corrections.rings=true
  recon --batch few-views -o smooth.nrrd --set reconstruction.method=tv
  recon --batch nikon-folder -o slices/s_%04d.tif --set output.type=uint16
  recon --batch low middle high --join -o tall.nrrd
  recon --batch monday/* -o volumes --settings study.toml --skip-done
  recon --batch --watch incoming -o volumes
  mpirun -n 8 --bind-to none recon --batch scan.toml -o large.nrrd --mpi --resume
  recon info nikon-folder -o scan.toml
  recon calibrate scan.toml -o calibrated.toml
  recon diff monday.nrrd tuesday.nrrd
  recon devices --test
  recon bench
  recon simulate -o big --views 1024 --columns 1024 --rows 1024

'recon COMMAND --help' explains a command.
Exit status: 0 done; 1 volumes or runs differ; 2 bad usage or input; 3 device, memory or disk failure, or an empty result.)";

constexpr const char* kScanHelp = "A scan file, a scanner's own file, or a folder that holds one";
constexpr const char* kBatchGroup = "Options of --batch";

/// The help shows `kind` after the option's name.
CLI::Option* add_value(CLI::App& command, const char* name, const char* kind, auto& target,
                       const std::string& help) {
  return command.add_option(name, target, help)->type_name(kind);
}

template <class Bound>
CLI::Option* add_number(CLI::App& command, const char* name, const char* kind, auto& target, Bound least,
                        Bound most, const char* help) {
  return add_value(command, name, kind, target, help)->check(CLI::Range(least, most).description(""));
}

template <class Choice>
CLI::Option* add_choice(CLI::App& command, const char* name, Choice& target,
                        const std::map<std::string, Choice>& choices, const char* help) {
  return command
      .add_option_function<std::string>(
          name, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(choices).description(""))
      ->type_name(fmt::format("{}", fmt::join(std::views::keys(choices), "|")));
}

CLI::Option* add_size(CLI::App& command, const char* name, std::optional<Index>& target, const char* help) {
  std::map<std::string, double> units{{"b", 1}};
  for (int power = 1; const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "ib"] = math::pow(1024, power);
    units[prefix + "b"] = math::pow(1000, power++);
  }
  const auto store = [&target, name](double bytes) {
    if (!(bytes >= 1 && bytes < 1e18)) throw CLI::ValidationError(name, "give a size such as 2GiB");
    target = static_cast<Index>(bytes);
  };
  return command.add_option_function<double>(name, store, help)
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->type_name("SIZE");
}

void add_overrides(CLI::App& command, std::vector<std::string>& overrides) {
  add_value(command, "--set", "SECTION.KEY=VALUE", overrides, "Overrides a key of the scan file; repeatable")
      ->allow_extra_args(false);
}

void add_host_resources(CLI::App& command, Arguments& a) {
  add_value(command, "--settings", "FILE.toml", a.presets,
            "Lays a partial scan file over the scan, before any --set; repeatable")
      ->allow_extra_args(false);
  add_overrides(command, a.overrides);
  add_number(command, "--threads", "N", a.job.resources.threads, 1, app::Resources::kMostThreads,
             "CPU threads; the default is all cores");
  add_size(command, "--memory-limit", a.job.resources.memory_limit,
           "Working memory on the host and on the GPU, such as 2GiB; the default is what is free");
}

void add_resources(CLI::App& command, Arguments& a) {
  add_value(command, "--device", "NAME", a.job.device,
            "auto (the default), cpu, cpu:avx2, cuda or cuda:N; or to share the slabs, cuda:all or "
            "cuda:0,cuda:1");
  add_host_resources(command, a);
  add_size(command, "--device-memory-limit", a.job.resources.device_memory_limit,
           "Overrides that on the GPU");
}

void add_progress(CLI::App& command, Arguments& a) {
  using enum ProgressStyle;
  add_choice(command, "--progress", a.progress,
             {{"auto", automatic}, {"bar", bar}, {"plain", plain}, {"json", json}},
             "How progress is shown; json is one event a line");
  command.add_flag("-q,--quiet", a.quiet, "Prints warnings and errors only");
}

void add_batch(CLI::App& program, Arguments& a) {
  add_value(program, "SCAN", "", a.scans, kScanHelp);
  program.add_flag_callback(
      "--batch", [&] { a.command = Command::batch; }, "Reconstructs each SCAN, with no display");
  program.option_defaults()->group(kBatchGroup);
  add_value(program, "-o,--output", "FILE|FOLDER", a.job.output,
            "The volume: " + io::list_endings() +
                ". Or a folder, where each scan gets a volume, a report and a preview");
  add_resources(program, a);
  add_number(program, "--repeat", "N", a.job.runs, 1, 1000,
             "Reconstructs N times, and writes the volume only if all runs give the same bits");
  add_value(program, "--repeat-device", "NAME", a.job.repeat_device,
            "Makes the later runs on this device, such as cpu");
  add_number(program, "--repeat-slices", "N", a.job.repeat_slices, Index{1}, kLongestEdge,
             "Repeats only the N middle slices, for a quick answer");
  program.add_flag("--quality", a.job.quality, "Measures the noise and the resolution, from two half scans");
  add_value(program, "--report", "FILE.json", a.job.report, "Writes the settings, hash, device and times");
  add_value(program, "--preview", "FILE.png", a.job.preview, "Writes a picture of three slices");
  add_value(program, "--snapshot", "FILE.nrrd", a.job.snapshot,
            "Keeps the middle slice there while an iterative method runs");
  program.add_flag("--join", a.join, "Makes one volume of stacked scans");
  program.add_flag("--force", a.job.replace, "Replaces files that exist");
  program.add_flag("--skip-done", a.skip_done,
                   "Skips a scan whose report records the same inputs and settings");
  program.add_flag("--resume", a.job.resume, "Keeps the work of an interrupted run, and goes on with it");
  CLI::Option* mpi =
      program.add_flag("--mpi", a.mpi, "Shares the slabs among the ranks that mpirun or srun has started");
  add_number(program, "--mpi-timeout", "SECONDS", a.mpi_timeout, 0.5, 1e6,
             "Ends the job if a rank is silent for so long")
      ->capture_default_str()
      ->needs(mpi);
  program
      .add_option_function<std::string>(
          "--sweep", [&a](const std::string& text) { a.sweep = app::Sweep::parse(text); },
          "Writes a stack: the volume's middle slice at each value of a setting")
      ->type_name("geometry.KEY=FIRST:LAST:STEP")
      ->excludes("--repeat", "--repeat-device", "--repeat-slices", "--preview", "--resume", "--skip-done",
                 "--snapshot", "--mpi", "--quality");
  program
      .add_flag("--watch", a.watch, "Takes SCAN for a folder, and reconstructs each scan that appears in it")
      ->excludes("--force", "--join", "--mpi", "--sweep");
  add_progress(program, a);
  program.option_defaults()->group("OPTIONS");
}

CLI::App& add_command(CLI::App& program, Arguments& a, Command which, const char* name, const char* help) {
  return *program.add_subcommand(name, help)
              ->excludes(program.get_option("--batch"))
              ->footer("")
              ->callback([&a, which] { a.command = which; });
}

void add_scan_output(CLI::App& command, std::filesystem::path& output, bool& replace) {
  add_value(command, "-o,--output", "FILE", output,
            "Writes a complete scan file (.toml), RTK's geometry (.xml) or ASTRA's vectors (.geom)");
  command.add_flag("--force", replace, "Replaces that file if it exists");
}

void add_info(CLI::App& program, Arguments& a) {
  CLI::App& command = add_command(program, a, Command::info, "info",
                                  "Shows a scan and its memory plan, or how a volume was made");
  add_value(command, "SCAN", "", a.scan, kScanHelp)->required();
  add_scan_output(command, a.job.output, a.job.replace);
  add_resources(command, a);
  command.add_flag("--json", a.json, "Prints every setting as JSON");
}

void add_calibrate(CLI::App& program, Arguments& a) {
  CLI::App& command = add_command(program, a, Command::calibrate, "calibrate",
                                  "Measures the axis and its tilt, and checks the direction of rotation");
  app::CalibrationRequest& request = a.calibration;
  add_value(command, "SCAN", "", a.scan, kScanHelp)->required();
  add_scan_output(command, request.output, request.replace);
  CLI::Option* beads =
      command.add_flag("--beads", request.beads,
                       "Fits the detector's distance, piercing point and three tilts to a scan of beads");
  CLI::Option* spacing = add_number(command, "--spacing", "MM", request.spacing_mm, 1e-6, 1e6,
                                    "From one bead's centre to another's; sets the scale")
                             ->needs(beads);
  add_number(command, "--between", "A B", request.between, 1, 1000,
             "Those beads, counted from the top; the default is 1 2")
      ->needs(spacing);
  add_host_resources(command, a);
  command.add_flag("--json", a.json, "Prints every setting as JSON, with the uncertainties");
}

void add_project(CLI::App& program, Arguments& a) {
  CLI::App& command = add_command(program, a, Command::project, "project",
                                  "Writes the line integrals that a scan would give of a volume");
  add_value(command, "VOLUME", "", a.volume, "A volume in any format that recon writes")->required();
  add_value(command, "SCAN", "", a.scan, kScanHelp)->required();
  add_value(command, "-o,--output", "FILE", a.job.output,
            "A stack, or a series such as p_%04d.tif; the default is projections.nrrd");
  command.add_flag("--force", a.job.replace, "Replaces files that exist");
  add_resources(command, a);
  command.add_flag("--json", a.json, "Prints JSON, with the times");
  add_progress(command, a);
}

void add_diff(CLI::App& program, Arguments& a) {
  CLI::App& command = add_command(program, a, Command::diff, "diff", "Compares two volumes, bit for bit");
  add_value(command, "A", "", a.comparison.a, "A volume in any format that recon writes")->required();
  add_value(command, "B", "", a.comparison.b, "Another")->required();
  command.add_option("--tolerance", a.comparison.tolerance, "Lets differences up to this size pass")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("X");
  add_value(command, "-o,--output", "FILE.nrrd", a.comparison.output, "Writes A - B");
  command.add_flag("--force", a.comparison.replace, "Replaces that file if it exists");
  command.add_flag("--json", a.json, "Prints JSON, with the figures of every slice");
}

void add_devices(CLI::App& program, Arguments& a) {
  CLI::App& command = add_command(program, a, Command::devices, "devices", "Lists the CPU and the GPUs");
  command.add_flag(
      "--test", a.test_devices,
      "Reconstructs generated scans on each, and compares them with the truth and their known hashes");
  add_value(command, "--device", "NAME", a.job.device, "Only these, such as cuda:1 or cpu:sse2,cpu:avx2");
  command.add_flag("--json", a.json, "Prints JSON");
}

void add_simulate(CLI::App& program, Arguments& a) {
  CLI::App& command =
      add_command(program, a, Command::simulate, "simulate", "Makes a scan of an analytic phantom");
  app::Simulation& s = a.simulation;
  const auto add_amount = [&](const char* name, auto& target, double least, double most, const char* help) {
    command.add_option(name, target, help)
        ->check(CLI::Range(least, most).description(""))
        ->capture_default_str();
  };
  add_value(command, "-o,--output", "FOLDER", a.simulation_folder, "A new or empty folder")->required();
  add_choice(command, "--phantom", s.phantom,
             {{"bearing", app::PhantomName::bearing},
              {"balls", app::PhantomName::balls},
              {"rod", app::PhantomName::rod},
              {"pins", app::PhantomName::pins},
              {"inserts", app::PhantomName::inserts},
              {"discs", app::PhantomName::discs}},
             "The object; bearing is the slowest");
  add_amount("--views", s.views, 1, io::kMostPages, "The number of projections");
  add_amount("--columns", s.size.columns, 1, kLongestEdge, "The detector's width in pixels");
  add_amount("--rows", s.size.rows, 1, kLongestEdge, "The detector's height in pixels");
  add_amount("--arc", s.arc_deg, -1e5, 1e5, "The degrees that the views cover");
  add_amount("--photons", s.detector.photons, 1, SimulatedDetector::kMostPhotons,
             "The count in a pixel of the open beam");
  add_amount("--rays", s.rays, 1, 16, "Rays along each edge of a pixel");
  command.add_flag("--spectrum", s.flaws.spectrum, "Gives the beam a tube's spectrum, so that it hardens");
  add_amount("--scatter", s.flaws.scatter, 0, 1, "Adds a halo of scatter; 0.2 is strong");
  add_amount("--motion", s.flaws.motion_px, 0, 100, "The pixels by which the sample creeps during the scan");
  command.add_option("--seed", s.detector.seed, "Chooses the noise")->capture_default_str();
  command.add_flag("--no-noise", [&s](std::int64_t) { s.detector.noisy = false; }, "Leaves the noise out");
  command.add_flag("--line-integrals", s.line_integrals,
                   "Writes exact line integrals as floats, with no flat or dark");
  command.add_flag("--compress", s.compress, "Compresses the TIFF files");
  add_overrides(command, s.overrides);
  add_progress(command, a);
}

void add_bench(CLI::App& program, Arguments& a) {
  CLI::App& command =
      add_command(program, a, Command::bench, "bench", "Times each stage, from memory to memory");
  CLI::Option* scan = add_value(command, "SCAN", "", a.scan, "The scan to time; by default a simulated one");
  const auto add_for_simulation = [&](const char* name, auto& target, double least, double most,
                                      const char* help) {
    add_number(command, name, "N", target, least, most, help)->excludes(scan);
  };
  add_for_simulation("--columns", a.bench.size.columns, 32, kLongestEdge,
                     "Of the simulated scan; 512 on a GPU, 256 on the CPU");
  add_for_simulation("--rows", a.bench.size.rows, 1, kLongestEdge, "The default is as many as columns");
  add_for_simulation("--views", a.bench.views, 1, io::kMostPages, "The default is as many as columns");
  add_for_simulation("--arc", a.bench.arc_deg, -1e5, 1e5, "The degrees that the views cover");
  add_number(command, "--runs", "N", a.bench.runs, 1.0, 1000.0, "Timed runs, after one that warms up")
      ->capture_default_str();
  command.add_flag("--previews", a.bench_previews, "Times the app's previews of SCAN instead")->needs(scan);
  add_resources(command, a);
  command.add_flag("--json", a.json, "Prints JSON");
  add_progress(command, a);
}

/// Only the app starts this, so the help leaves it out.
void add_preview_worker(CLI::App& program, Arguments& a) {
  CLI::App& command = add_command(program, a, Command::preview_worker, app::kPreviewWorkerCommand, "");
  command.group("")->add_option("--device", a.job.device);
}

/// A shell completes the name of a volume that is a folder with a slash.
std::filesystem::path without_completed_slash(const std::filesystem::path& output) {
  return !output.has_filename() && io::extension_of(output.parent_path()) == ".zarr" ? output.parent_path()
                                                                                     : output;
}

/// Returns whether a recorded run is repeated only for its hash. Options that need a new volume are refused.
bool only_compares_hash(const CLI::App& program, const Arguments& a) {
  if (!a.job.output.empty() || a.scans.size() != 1 || !app::RecordedRun::of(a.scan)) return false;
  for (const char* name :
       {"--set", "--settings", "--repeat", "--repeat-device", "--repeat-slices", "--report", "--preview",
        "--snapshot", "--join", "--skip-done", "--resume", "--mpi", "--sweep", "--watch"}) {
    if (program.count(name) > 0) throw InputError("{} needs a new volume, such as -o again.nrrd", name);
  }
  return true;
}

/// Decides between one job and a study.
void settle_batch(Arguments& a) {
  const std::filesystem::path& output = a.job.output = without_completed_slash(a.job.output);
  if (a.scans.empty() || output.empty())
    throw InputError("--batch needs a scan and an output: recon --batch SCAN -o FILE.nrrd");
  std::error_code ignored;
  const bool names_volume = io::VolumeName::is_known(output);
  if (a.watch && (a.scans.size() > 1 || names_volume))
    throw InputError(
        "--watch takes one folder, and writes to another: recon --batch --watch FOLDER -o FOLDER");
  if (a.join && a.scans.size() < 2) throw InputError("--join needs two or more scans");
  if (a.join && !names_volume)
    throw InputError("--join makes one volume, so -o must name one, such as tall.nrrd");
  if (a.join || (!a.watch && a.scans.size() == 1 &&
                 (names_volume || (output.has_extension() && !is_directory(output, ignored))))) {
    if (a.skip_done && a.job.report.empty())
      a.job.report = output.parent_path() / (io::VolumeName(output, false).title() + ".json");
    return;
  }
  if (names_volume)
    throw InputError(
        "{} scans need a folder after -o, and {} names one volume. If they are stacked scans of one sample, "
        "give --join",
        a.scans.size(), output.string());
  if (a.sweep || !a.job.snapshot.empty())
    throw InputError("--{} takes one scan, and -o FILE.nrrd", a.sweep ? "sweep" : "snapshot");
  if (!a.job.report.empty() || !a.job.preview.empty())
    throw InputError(
        "in a folder, each scan's report and preview are named after it. Leave out --report and --preview, "
        "or give -o FILE.nrrd");
  a.command = Command::study;
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App program("Cone-beam CT reconstruction on the GPU or the CPU, with the same bits every time.",
                   "recon");
  program.usage(
      "Usage: recon [SCAN or VOLUME]      opens the desktop app\n       recon --batch SCAN -o FILE.nrrd "
      "[OPTIONS]\n       recon --batch SCAN... -o FOLDER [OPTIONS]\n       recon --batch VOLUME or REPORT "
      "[-o FILE.nrrd] [OPTIONS]\n       recon COMMAND ...");
  program.footer(kExamples)->require_subcommand(0, 1);
  program.get_formatter()->column_width(40);
  program.get_formatter()->right_column_width(60);
  program.get_formatter()->enable_footer_formatting(false);
  program.set_version_flag("--version", fmt::format("recon {}", app::version()), "Prints the version");
  for (const auto add : {add_batch, add_info, add_calibrate, add_project, add_diff, add_devices, add_simulate,
                         add_bench, add_preview_worker})
    add(program, arguments);
  for (CLI::App* command : program.get_subcommands({})) command->usage("");

  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}. See 'recon --help'", error.what());
  }
  for (const CLI::Option* option : program.get_options()) {
    if (arguments.command != Command::batch && option->get_group() == kBatchGroup && option->count() > 0) {
      throw InputError("{} is an option of --batch: recon --batch SCAN -o FILE.nrrd", option->get_name());
    }
  }
  if (!arguments.scans.empty() && arguments.command > Command::batch)
    throw InputError("{} was not expected. See 'recon --help'", arguments.scans.front().string());
  if (arguments.scans.size() > 1 && arguments.command == Command::desktop)
    throw InputError("the app opens one scan or volume, and {} is no command. See 'recon --help'",
                     arguments.scans.front().string());
  if (!arguments.scans.empty()) arguments.scan = arguments.scans.front();
  if (arguments.command == Command::batch && !only_compares_hash(program, arguments)) settle_batch(arguments);
  return arguments;
}

}  // namespace recon::cli
