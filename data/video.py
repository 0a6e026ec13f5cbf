"""Samples a video's frames evenly over its length."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.video import VideoFrame, VideoStream

LONGEST_SIDE = 1024
_QUALITY = 90


def sample(path: Path, count: int) -> list[tuple[float, bytes]]:
    """Seconds and a JPEG, from the middle of each of `count` equal spans. Raises ValueError."""
    try:
        with av.open(str(path)) as container:
            ticks, keyframes, end = _index(container)
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            assert stream.time_base
            return [
                (round(float((tick - ticks[0]) * stream.time_base), 3), _jpeg(frame, stream))
                for tick, frame in _decode(container, _choose(ticks, end, count), keyframes)
            ]
    except av.FFmpegError as error:
        raise ValueError(f"is not a video, or is corrupt ({error.strerror})") from None


def _index(container: InputContainer) -> tuple[list[int], list[int], int]:
    """When each frame and each keyframe starts, and when the last ends. Nothing is decoded."""
    if not container.streams.video:
        raise ValueError("has no pictures in it")
    stream = container.streams.video[0]
    ticks, keyframes, end = [], [], 0
    for packet in container.demux(stream):
        tick = packet.dts if packet.pts is None else packet.pts
        if tick is not None and not packet.is_discard:
            ticks.append(tick)
            keyframes += [tick] * packet.is_keyframe
            end = max(end, tick + (packet.duration or 1))
    if len(ticks) < 2:
        raise ValueError("is not a video: it has fewer than two frames with a time")
    if end - min(ticks) < 0.9 * (stream.duration or 0):
        raise ValueError("is corrupt: it ends before the length that it declares")
    return sorted(ticks), sorted(keyframes), end


def _choose(ticks: list[int], end: int, count: int) -> list[int]:
    if len(ticks) <= count:
        return ticks
    middles = (ticks[0] + (end - ticks[0]) * (2 * n + 1) // (2 * count) for n in range(count))
    return sorted({ticks[bisect_right(ticks, middle) - 1] for middle in middles})


def _decode(
    container: InputContainer, wanted: list[int], keyframes: list[int]
) -> Iterator[tuple[int, VideoFrame]]:
    stream = container.streams.video[0]
    frames, reached = container.decode(stream), 0
    for tick in wanted:
        # One keyframe early, since some containers seek to just after the time asked for.
        start = bisect_right(keyframes, tick) - 2
        if start > reached:
            container.seek(keyframes[start], stream=stream)
            frames = container.decode(stream)
        frame = next((one for one in frames if one.pts is not None and one.pts >= tick), None)
        if frame is None or frame.pts is None or frame.is_corrupt:
            raise ValueError("is corrupt: some of its frames cannot be decoded")
        reached = bisect_right(keyframes, tick) - 1
        yield frame.pts, frame


def _jpeg(frame: VideoFrame, stream: VideoStream) -> bytes:
    width = frame.width * float(stream.sample_aspect_ratio or 1)
    scale = min(1, LONGEST_SIDE / max(width, frame.height))
    size = max(1, round(width * scale)), max(1, round(frame.height * scale))
    picture = frame.to_image().resize(size)  # type: ignore[no-untyped-call]
    picture.rotate(frame.rotation, expand=True).save(file := io.BytesIO(), "JPEG", quality=_QUALITY)
    return file.getvalue()
