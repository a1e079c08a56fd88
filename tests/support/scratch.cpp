#include "tests/support/scratch.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "app/core/tools/simulate.hpp"
#include "io/system/pending_file.hpp"

namespace recon::test {

Scratch::Scratch() : path_(io::hidden_name_for(fs::temp_directory_path() / "scratch")) {
  fs::create_directory(path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view bytes) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

std::vector<std::string> Scratch::names() const {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_))
    found.push_back(entry.path().filename());
  std::ranges::sort(found);
  return found;
}

fs::path Scratch::small_scan() const {
  app::Simulation simulation;
  simulation.phantom = app::PhantomName::balls;
  simulation.views = 36;
  simulation.size = {40, 32};
  simulation.rays = 1;
  app::write_simulation(simulation, path_ / "scan", {}, [](double) {});
  return path_ / "scan";
}

void take_at_its_word(const fs::path& scan) {
  const std::string_view on = "inspect = true";
  std::string text = read_file(scan / "scan.toml");
  std::ofstream(scan / "scan.toml") << text.replace(text.find(on), on.size(), "inspect = false");
}

std::string read_file(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

io::Json read_json(const fs::path& path) { return io::Json::parse(read_file(path)); }

std::vector<float> read_volume(const fs::path& path) {
  const auto file = io::open_image_file(path);
  const ImageSize size = file->layout().size;
  std::vector<float> voxels(size.pixels() * file->layout().pages);
  for (Index page = 0; page < file->layout().pages; ++page) {
    file->read(page, {0, size.rows}, std::span(voxels).subspan(page * size.pixels(), size.pixels()));
  }
  return voxels;
}

fs::path source_folder() {
  return fs::exists(RECON_SOURCE_DIR) ? fs::path(RECON_SOURCE_DIR) : fs::current_path();
}

}  // namespace recon::test
