"""RTK's whole process: VIEWS.mha GEOMETRY.xml OUT.mha SIZE VOXEL_MM.

A plain `import itk` would load all of ITK, which takes longer than a small reconstruction. This loads only the
modules that FDK needs.
"""

import importlib.util
import sys


def module(name):
    return importlib.import_module(f"itk.{name}Python")


def make(name, types=""):
    return getattr(module(name), name + types).__New_orig__()


def reconstruct(views_file, geometry_file, volume_file, size, voxel):
    sys.modules["itk"] = importlib.util.module_from_spec(importlib.util.find_spec("itk"))
    module("itkMetaImageIO").itkMetaImageIOFactory.RegisterOneFactory()
    module("itkVnlFFTImageFilterInitFactory").itkVnlFFTImageFilterInitFactory.RegisterOneFactory()

    views, writer = make("itkImageFileReader", "IF3"), make("itkImageFileWriter", "IF3")
    geometry = make("rtkThreeDCircularProjectionGeometryXMLFileReader")
    empty, fdk = make("rtkConstantImageSource", "IF3"), make("rtkFDKConeBeamReconstructionFilter", "IF3")
    views.SetFileName(views_file)
    views.Update()
    geometry.SetFilename(geometry_file)
    geometry.GenerateOutputInformation()
    empty.SetSize([size] * 3)
    empty.SetSpacing([voxel] * 3)
    empty.SetOrigin([(1 - size) / 2 * voxel] * 3)
    fdk.SetInput(0, empty.GetOutput())
    fdk.SetInput(1, views.GetOutput())
    fdk.SetGeometry(geometry.GetOutputObject())
    fdk.Update()
    writer.SetFileName(volume_file)
    writer.SetInput(fdk.GetOutput())
    writer.Update()


if __name__ == "__main__":
    reconstruct(*sys.argv[1:4], int(sys.argv[4]), float(sys.argv[5]))
