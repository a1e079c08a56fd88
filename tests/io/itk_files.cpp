#include "tests/io/itk_files.hpp"

#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>

namespace recon::test {
namespace {

void select_all(itk::ImageIOBase& io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
    region.SetSize(axis, io.GetDimensions(axis));
  io.SetIORegion(region);
}

}  // namespace

void write_with_itk(const std::filesystem::path& path, ImageSize size,
                    const std::vector<std::uint16_t>& samples, bool compress) {
  const std::array<itk::ImageIOBase::Pointer, 4> writers{itk::PNGImageIO::New(), itk::MetaImageIO::New(),
                                                         itk::NrrdImageIO::New(), itk::NiftiImageIO::New()};
  itk::ImageIOBase& io =
      **std::ranges::find_if(writers, [&](const auto& writer) { return writer->CanWriteFile(path.c_str()); });
  const std::array sizes{size.columns, size.rows, std::ssize(samples) / size.pixels()};
  io.SetNumberOfDimensions(sizes[2] > 1 ? 3 : 2);
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) io.SetDimensions(axis, sizes[axis]);
  io.SetComponentType(itk::IOComponentEnum::USHORT);
  io.SetUseCompression(compress);
  io.SetFileName(path.string());
  select_all(io);
  io.Write(samples.data());
}

ItkVolume read_nrrd_with_itk(const std::filesystem::path& path) {
  const auto io = itk::NrrdImageIO::New();
  io->SetFileName(path.string());
  io->ReadImageInformation();
  ItkVolume volume;
  volume.origin = {io->GetOrigin(0), io->GetOrigin(1), io->GetOrigin(2)};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const std::vector<double> direction = io->GetDirection(axis);
    volume.steps[axis] = io->GetSpacing(axis) * Vec3{direction[0], direction[1], direction[2]};
  }
  for (const std::string& key : io->GetMetaDataDictionary().GetKeys()) {
    itk::ExposeMetaData(io->GetMetaDataDictionary(), key, volume.fields[key]);
  }
  volume.voxels.resize(io->GetImageSizeInPixels());
  select_all(*io);
  io->Read(volume.voxels.data());
  return volume;
}

}  // namespace recon::test
