"""Writes a scan as the CPU peers read it. They get line integrals, and the conversion is not timed."""

import numpy as np


def write_for_rtk(scan, folder):
    """RTK turns about y: its (x, y, z) is our (x, z, -y), and its rows are counted upwards."""
    header = {
        "ObjectType": "Image",
        "NDims": 3,
        "BinaryData": True,
        "Offset": f"{(1 - scan.columns) / 2 * scan.pixel} {(1 - scan.rows) / 2 * scan.pixel} 0",
        "ElementSpacing": f"{scan.pixel} {scan.pixel} 1",
        "DimSize": f"{scan.columns} {scan.rows} {len(scan.files)}",
        "ElementType": "MET_FLOAT",
        "ElementDataFile": "LOCAL",
    }
    text = "".join(f"{key} = {value}\n" for key, value in header.items())
    (folder / "views.mha").write_bytes(text.encode() + scan.line_integrals()[:, ::-1].tobytes())

    lines = [
        '<?xml version="1.0"?><!DOCTYPE RTKGEOMETRY><RTKThreeDCircularGeometry version="3">',
        f"<SourceToIsocenterDistance>{scan.to_axis}</SourceToIsocenterDistance>",
        f"<SourceToDetectorDistance>{scan.to_detector}</SourceToDetectorDistance>",
    ]
    for degrees in scan.degrees:
        c, s, d = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), scan.to_detector
        matrix = " ".join(map(str, [-d * c, 0, d * s, 0, 0, -d, 0, 0, s, 0, c, -scan.to_axis]))
        lines.append(f"<Projection><GantryAngle>{degrees}</GantryAngle><Matrix>{matrix}</Matrix></Projection>")
    (folder / "geometry.xml").write_text("\n".join([*lines, "</RTKThreeDCircularGeometry>\n"]))


def write_for_plastimatch(scan, folder):
    for view, (image, angle) in enumerate(zip(scan.line_integrals(), np.radians(scan.degrees), strict=True)):
        header = f"Pf\n{scan.columns} {scan.rows}\n-1\n"
        (folder / f"view_{view:04}.pfm").write_bytes(header.encode() + image.tobytes())
        c, s, d = np.cos(angle), np.sin(angle), scan.to_detector
        lines = [
            [(scan.columns - 1) / 2, (scan.rows - 1) / 2],
            [c / scan.pixel, s / scan.pixel, 0, 0],
            [0, 0, -1 / scan.pixel, 0],
            [-s / d, c / d, 0, scan.to_axis / d],
            [scan.to_axis],
            [d],
            [s, -c, 0],
        ]
        text = "".join(" ".join(f"{number:.9g}" for number in line) + "\n" for line in lines)
        (folder / f"view_{view:04}.txt").write_text(text)
