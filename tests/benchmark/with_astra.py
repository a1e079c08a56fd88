"""ASTRA's side of the benchmark. As a program, SCAN OUT.raw: the whole way from TIFF files to a volume file."""

import ctypes
import sys

import astra
import astra.experimental
import numpy as np
from scans import Scan


class Astra:
    def __init__(self, scan):
        if not astra.use_cuda():
            raise SystemExit("ASTRA finds no GPU")
        nz, ny, nx = scan.shape
        window = [side * count * scan.voxel / 2 for count in (nx, ny, nz) for side in (-1, 1)]
        self.grid = astra.create_vol_geom(ny, nx, nz, *window)
        detector = (scan.pixel, scan.pixel, scan.rows, scan.columns)
        self.parallel = scan.parallel
        kind, *distances = ["parallel3d"] if scan.parallel else ["cone", scan.to_axis, scan.to_detector - scan.to_axis]
        self.geometry = astra.create_proj_geom(kind, *detector, np.radians(scan.degrees), *distances)
        # ASTRA's order is row, view, column, with the rows counted upwards.
        self.views = np.empty((scan.rows, len(scan.files), scan.columns), np.float32)
        scan.line_integrals(self.views[::-1].transpose(1, 0, 2))
        self.volume = np.zeros(scan.shape, np.float32)

    def link(self, views, volume):
        return astra.data3d.link("-sino", self.geometry, views), astra.data3d.link("-vol", self.grid, volume)

    def fdk(self):
        if self.parallel:
            self.slice_by_slice()
        else:
            self.solve("FDK_CUDA", 1)

    def slice_by_slice(self):
        """ASTRA filters a parallel beam only in two dimensions, where it counts y downwards."""
        _, views, columns = self.views.shape
        geometry = astra.create_proj_geom("parallel", 1, columns, self.geometry["ProjectionAngles"])
        sinogram, image = np.zeros((views, columns), np.float32), np.zeros(self.volume.shape[1:], np.float32)
        source = astra.data2d.link("-sino", geometry, sinogram)
        target = astra.data2d.link("-vol", astra.create_vol_geom(*image.shape), image)
        task = astra.algorithm.create({"type": "FBP_CUDA", "ProjectionDataId": source, "ReconstructionDataId": target})
        for row, level in zip(self.views, self.volume, strict=True):
            sinogram[:] = row
            image.fill(0)
            astra.algorithm.run(task)
            level[:] = image[::-1]
        astra.algorithm.delete(task)
        astra.data2d.delete([source, target])

    def solve(self, method, iterations):
        views, volume = self.link(self.views, self.volume)
        task = astra.algorithm.create({"type": method, "ProjectionDataId": views, "ReconstructionDataId": volume})
        astra.algorithm.run(task, iterations)
        astra.algorithm.delete(task)
        astra.data3d.delete([views, volume])

    def residual(self, volume):
        handle, model = astra.create_sino3d_gpu(np.array(volume), self.geometry, self.grid)
        astra.data3d.delete(handle)
        model -= self.views
        return np.sqrt(np.square(model, out=model).sum(dtype=float) / np.square(self.views).sum(dtype=float))


class OnDevice:
    """Plain projection and back-projection, with both arrays on the GPU."""

    def __init__(self, peer):
        self.cuda = ctypes.CDLL("libcudart.so.13")
        self.shape = peer.volume.shape
        self.views_shape = peer.views.shape
        self.views, self.volume = self.upload(peer.views), self.upload(peer.volume)
        self.ids = peer.link(self.describe(self.views, peer.views.shape), self.describe(self.volume, self.shape))
        self.projector = astra.create_projector("cuda3d", peer.geometry, peer.grid)
        self.middle = 0

    def call(self, name, *arguments):
        if status := getattr(self.cuda, name)(*arguments):
            raise SystemExit(f"{name} failed with status {status}")

    def upload(self, array):
        address, size, to_device = ctypes.c_void_p(), ctypes.c_size_t(array.nbytes), 1
        self.call("cudaMalloc", ctypes.byref(address), size)
        self.call("cudaMemcpy", address, ctypes.c_void_p(array.ctypes.data), size, to_device)
        return address.value

    @staticmethod
    def describe(address, shape):
        return astra.data3d.GPULink(address, shape[2], shape[1], shape[0], 4 * shape[2])

    def backproject(self):
        """Adds to the volume, and returns when the GPU is done."""
        astra.experimental.accumulate_BP(self.projector, self.ids[1], self.ids[0])

    def project(self):
        """Adds to the views, likewise."""
        astra.experimental.accumulate_FP(self.projector, self.ids[1], self.ids[0])

    def middle_row(self):
        row, to_host = np.empty(self.views_shape[1:], np.float32), 2
        source = ctypes.c_void_p(self.views + self.views_shape[0] // 2 * row.nbytes)
        self.call("cudaMemcpy", ctypes.c_void_p(row.ctypes.data), source, ctypes.c_size_t(row.nbytes), to_host)
        return row

    def check(self):
        """Each call must have added to the middle voxel."""
        voxel, to_host = ctypes.c_float(), 2
        offset = 4 * int(np.ravel_multi_index([count // 2 for count in self.shape], self.shape))
        self.call("cudaMemcpy", ctypes.byref(voxel), ctypes.c_void_p(self.volume + offset), ctypes.c_size_t(4), to_host)
        if not voxel.value > self.middle:
            raise SystemExit("ASTRA's back-projection added nothing")
        self.middle = voxel.value


if __name__ == "__main__":
    whole = Astra(Scan(sys.argv[1]))
    whole.fdk()
    whole.volume.tofile(sys.argv[2])
