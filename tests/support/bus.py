"""Watches the bus between a GPU and the host with PyTorch's profiler."""

import json
import tempfile

import torch


def with_bytes_to_host(action):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = action()
    with tempfile.NamedTemporaryFile(suffix=".json") as trace:
        profile.export_chrome_trace(trace.name)
        with open(trace.name) as text:
            events = json.load(text)["traceEvents"]
    copies = [event for event in events if event.get("cat") == "gpu_memcpy"]
    assert copies
    return result, sum(copy["args"]["bytes"] for copy in copies if "DtoH" in copy["name"])
