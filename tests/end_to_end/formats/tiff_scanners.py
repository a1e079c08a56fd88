"""These functions save folders as scanners do that write TIFF beside a description, stray images included."""

import io
import json

import numpy as np
import tifffile
from phantom import WHITE, Scan

Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def save_series(folder, name, images, start=0):
    """The files differ only in their pixels, so they share one header, which takes tifffile long to make."""
    first = io.BytesIO()
    tifffile.imwrite(first, images[0])
    header, pixels, rest = first.getvalue().rpartition(images[0].tobytes())
    assert pixels and not rest
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for n, image in enumerate(images, start):
        (folder / (name % n)).write_bytes(header + image.tobytes())


def save_strays(folder, scan, *names):
    for name in names:
        tifffile.imwrite(folder / name, np.full((scan.rows, scan.columns), 7, np.uint16))


def save_ini(path, sections):
    path.write_text(
        "".join(f"[{name}]\n" + "".join(f"{k}={v}\n" for k, v in keys.items()) for name, keys in sections.items())
    )


def nikon(folder, scan=None, old_keys=False, vectors=None, **keys):
    scan = scan or Scan(first=30)
    save_series(folder, "part_%04d.tif", scan.counts(vectors)[:, :, ::-1], 1)
    save_strays(folder, scan, "part.tif", "part_0001_thumb.tif", "Flat_0001.tif")
    offset = -scan.axis_offset * scan.pitch
    axis = (
        {"CentreOfRotationTop": offset, "CentreOfRotationBottom": offset}
        if old_keys
        else {"ObjectOffsetX": offset * scan.sod / scan.sdd}
    )
    usual = {
        "Name": "part",
        "InputFolderName": "",
        "SrcToObject": scan.sod,
        "SrcToDetector": scan.sdd,
        "DetectorPixelsX": scan.columns,
        "DetectorPixelsY": scan.rows,
        "DetectorPixelSizeX": scan.pitch,
        "DetectorPixelSizeY": scan.pitch,
        "Projections": scan.views,
        "InitialAngle": scan.first,
        "AngularStep": scan.step,
        "WhiteLevel": WHITE,
    }
    save_ini(folder / "part.xtekct", {"XTekCT": usual | axis | keys})
    return scan


def nikon_with_ang(folder):
    """The nominal step is wrong, so that only the table gives the phantom."""
    scan = nikon(folder, old_keys=True, AngularStep=2.5)
    rows = "".join(f"{n}: {360 - angle + scan.first:.3f}\n" for n, angle in enumerate(scan.angles, 1))
    (folder / "part.ang").write_text("Proj  Angle(deg)\n" + rows)
    return scan


def nikon_with_ctdata(folder):
    scan = nikon(folder, AngularStep=2.5)
    rows = "".join(f"{n}\t{angle - scan.first:.3f}\t{n * 0.7:.1f}\n" for n, angle in enumerate(scan.angles, 1))
    head = f"Projections\tFrames per projection\n{scan.views}\t1\nProjection\tAngle(deg)\tTime(s)\n"
    (folder / "_ctdata.txt").write_text(head + rows)
    return scan


def bruker(folder, prefix="bone_", scan=None, shifts=None, table_scale=(-1, 1), **keys):
    """The pictures are moved right and down by `shifts`, and the table has those times `table_scale`."""
    scan = scan or Scan(views=121)
    shifts = scan.wobble() if shifts is None else shifts
    shifts[-1] = shifts[-2]
    save_series(folder, prefix + "%08d.tif", scan.counts(scan.vectors(shifts)))
    save_strays(folder, scan, prefix + "arc.tif", prefix + "rec00000001.tif", prefix + "iif00000000.tif")
    acquisition = {
        "Filename Prefix": prefix,
        "Filename Index Length": 8,
        "Number of Files": f"  {scan.views}",
        "Number of Rows": scan.rows,
        "Number of Columns": scan.columns,
        "Object to Source (mm)": scan.sod,
        "Camera to Source (mm)": scan.sdd,
        "Image Pixel Size (um)": 1000 * scan.voxel,
        "Camera binning": "2x2",
        "Optical Axis (line)": (scan.rows - 1) / 2,
        "Rotation Step (deg)": f"{scan.step:.3f}",
        "Reference Intensity": WHITE,
    }
    save_ini(
        folder / f"{prefix}.log",
        {"System": {"Camera Pixel Size (um)": 500 * scan.pitch}, "Acquisition": acquisition | keys},
    )
    rows = "".join(f"{prefix}{n:08}.tif, {x}, {y}\n" for n, (x, y) in enumerate(shifts[:-1] * table_scale))
    (folder / f"{prefix}_TS.csv").write_text("Thermal shifts\n\nLine, Y1, Y2\n" + rows)
    return scan


def bruker_with_transform(folder):
    """A SkyScan 2214 saves its drift for a few images only, with their numbers in Y1 and two returns a line."""
    scan = Scan(views=121)
    sampled = np.linspace(0, scan.views - 2, 9).round()
    moves = np.random.default_rng(3).integers(-4, 5, (2, len(sampled)))
    bruker(folder, shifts=np.stack([np.interp(range(scan.views), sampled, move) for move in moves], 1) * (-1, 1))
    (folder / "bone__TS.csv").unlink()
    head = "Format,  CSV\r\r\nProperty of the curves, 7 9 1.000000 1.000000 \r\r\nCURVE, Y1, Y2, Y3, Y4, Y5, Y6, Y7\r\n"
    table = np.column_stack([sampled, *moves, np.tile([0.2, -0.1, 0, 100], (len(sampled), 1))])
    rows = "".join(f"{n}, " + ", ".join(f"{value:f}" for value in row) + "\r\n" for n, row in enumerate(table))
    (folder / "bone__2DTransform.csv").write_text(head + rows, newline="")
    return scan


def waygate(folder):
    scan = Scan()
    save_series(folder, "cast%05d.tif", scan.but(views=121).counts(), 1)
    save_strays(folder, scan, "cast.tif", "cast_bright.tif")
    geometry = {"FDD": scan.sdd, "FOD": scan.sod, "VoxelSizeX": scan.voxel, "VoxelSizeY": scan.voxel}
    geometry |= {"CalibValue": scan.axis_offset, "cx": (scan.columns - 1) / 2, "cy": (scan.rows - 1) / 2}
    save_ini(
        folder / "cast.pca",
        {
            "Geometry": geometry,
            "CT": {"NumberImages": scan.views, "RotationSector": "360.00000000"},
            "Image": {"DimX": scan.columns, "DimY": scan.rows, "FreeRay": WHITE},
            "Detector": {"PixelsizeX": scan.pitch / 2, "PixelsizeY": scan.pitch / 2},
        },
    )
    return scan


def save_flexray_images(folder, scan, turn=lambda images: images):
    flat = scan.uneven_flat()
    save_series(folder, "scan_%06d.tif", turn(scan.counts(white=flat, dark=900)))
    save_series(folder, "io%06d.tif", turn(np.array([flat + 900] * 2, np.uint16)))
    save_series(folder, "di%06d.tif", turn(np.full((1, *flat.shape), 900, np.uint16)))


def flexray(folder):
    scan = Scan(views=121)
    save_flexray_images(folder, scan)
    keys = {"SOD": scan.sod, "SDD": scan.sdd, "Voxel size": 1000 * scan.voxel, "Start angle": 0, "Last angle": 360}
    (folder / "scan settings.txt").write_text("".join(f"{k} : {v:f}\n" for k, v in keys.items()))
    return scan


def flexray_xre(folder):
    scan = Scan(views=121)
    save_flexray_images(folder, scan)
    keys = {"SOD": scan.sod, "SDD": scan.sdd, "Voxel size": scan.voxel, "Pixel size": scan.pitch}
    keys |= {"Start angle": 0, "Last angle": 360, "number projections": scan.views}
    save_ini(folder / "data settings XRE.txt", {"CT-parameters IN": {k: f'"{v:f}"' for k, v in keys.items()}})
    return scan


def walnut(folder):
    """Flipping a stored image top to bottom and transposing it gives the image that the vectors describe."""
    scan = Scan(views=121)
    save_flexray_images(folder, scan, lambda images: images.transpose(0, 2, 1)[:, ::-1])
    np.savetxt(folder / "scan_geom_corrected.geom", scan.vectors()[:0:-1].reshape(-1, 12))
    return scan


def rx_solutions(folder):
    scan = Scan()
    save_series(folder, "Proj/img_%05d.tif", scan.counts())
    save_strays(folder, scan, "Proj/preview.tif")
    (folder / "unireconstruction.xml").write_text(
        f'<unireconstruction><conebeam><geometry sod="{scan.sod}" sdd="{scan.sdd}"/>'
        f'<profile images="{scan.views}" turns="1"/>'
        f'<volume_acquisition><voxelSize X="{scan.voxel}"/></volume_acquisition></conebeam></unireconstruction>\n'
    )
    points = ("Source", "Imager center", "Imager top", "Imager right")
    lines = [";".join(["Image", *(f"{point} {axis}" for point in points for axis in "XYZ")])]
    for n, (source, center, u, v) in enumerate(scan.vectors() @ Y_UP.T):
        row = np.concatenate([source, center, center - v * scan.rows / 2, center + u * scan.columns / 2])
        lines.append(";".join([f"D:\\scans\\Proj\\img_{n:05}.tif", *(f"{x:.6f}" for x in row)]))
    (folder / "geom.csv").write_text("\n".join(lines) + "\n")
    return scan


def ctsimu(folder):
    """The beam runs along the world's x, and the stage turns clockwise."""
    scan = Scan()
    save_series(folder, "projections/toy_%04d.tif", scan.counts())

    def placed(center, u, w):
        def parts(vector):
            return {axis: {"value": value} for axis, value in zip("xyz", vector, strict=True)}

        center = {axis: part | {"unit": "cm"} for axis, part in parts(np.array(center) / 10).items()}
        return {"center": center, "vector_u": parts(u), "vector_w": parts(w)}

    scenario = {
        "file": {"file_type": "CTSimU Scenario"},
        "geometry": {
            "source": {"type": "cone"} | placed((0, 0, 0), (0, -1, 0), (1, 0, 0)),
            "stage": placed((scan.sod, 0, 0), (0, -1, 0), (0, 0, 1)),
            "detector": placed((scan.sdd, scan.axis_offset * scan.pitch, 0), (0, -1, 0), (1, 0, 0)),
        },
        "detector": {
            "columns": {"value": scan.columns, "unit": "px"},
            "rows": {"value": scan.rows, "unit": "px"},
            "pixel_pitch": {axis: {"value": 1000 * scan.pitch, "unit": "um"} for axis in "uv"},
            "gray_value": {"imax": {"value": WHITE}},
        },
        "acquisition": {
            "start_angle": {"value": 0, "unit": "deg"},
            "stop_angle": {"value": 360, "unit": "deg"},
            "direction": "CW",
            "number_of_projections": scan.views,
            "include_final_angle": False,
        },
    }
    (folder / "toy.json").write_text(json.dumps(scenario, indent=1))
    return scan


def astra(folder):
    """Row 0 is the lowest."""
    scan = Scan()
    vectors = scan.vectors() * np.array([1, 1, 1, -1])[:, None]
    save_series(folder, "view_%03d.tif", scan.line_integrals(vectors))
    np.savetxt(folder / "cone_vec.txt", vectors.reshape(-1, 12))
    return scan


def rtk(folder):
    """The stack's header places the pixels, and here its origin is not their middle."""
    scan = Scan()
    origin = -scan.pitch * np.array([scan.columns - 1, scan.rows - 1]) / 2 + (3, -2)
    header = (
        f"ObjectType = Image\nNDims = 3\nDimSize = {scan.columns} {scan.rows} {scan.views}\n"
        f"ElementSpacing = {scan.pitch} {scan.pitch} 1\nOffset = {origin[0]} {origin[1]} 0\n"
        "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n"
    )
    (folder / "projections.mha").write_bytes(header.encode() + scan.line_integrals()[:, ::-1].tobytes())
    shared = {"SourceToIsocenterDistance": scan.sod, "SourceToDetectorDistance": scan.sdd}
    shared |= {"ProjectionOffsetX": -scan.axis_offset * scan.pitch - 3, "ProjectionOffsetY": 2}
    (folder / "geometry.xml").write_text(
        '<?xml version="1.0"?>\n<RTKThreeDCircularGeometry version="3">\n'
        + "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in shared.items())
        + "".join(f"<Projection><GantryAngle>{angle}</GantryAngle></Projection>\n" for angle in scan.angles)
        + "</RTKThreeDCircularGeometry>\n"
    )
    return scan
