"""The commands `anymetal capture` and `anymetal replay`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SAMPLE = Path("tests/capture/data/version1.gputrace").resolve()
SOURCE = """
kernel void scale(device float* x, uint i [[thread_position_in_grid]]) { x[i] *= 2.0f; }
kernel void shift(device float* x, uint i [[thread_position_in_grid]]) { x[i] += 1.0f; }
kernel void spin(volatile device int* flags) { flags[0] = 1; while (flags[1] == 0) {} }
kernel void gather(device const float* x, device float* y, uint i [[thread_position_in_grid]]) { y[i] = x[i + 1]; }
"""
START = f"""
import anymetal, numpy as np, os, threading
kernels, x = anymetal.compile_shader({SOURCE!r}, device="cpu"), np.float32([1, 2, 3])
"""


def command(*words, status=0):
    done = subprocess.run(["anymetal", *map(str, words)], capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def capture(path, script, status=0):
    return command("capture", "-o", path, "--", sys.executable, "-c", START + script, status=status)


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """x becomes 2 3 4, then 4 6 8, then 5 7 9."""
    path = tmp_path_factory.mktemp("capture") / "steps.gputrace"
    capture(
        path, "x = anymetal.Buffer.from_array(x, device='cpu'); kernels.shift(x); kernels.scale(x); kernels.shift(x)"
    )
    return path


@pytest.fixture(scope="module")
def carving(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    subprocess.run(["seam_carving", "--width=37", "--height=19", f"--capture={folder}/run.gputrace"], check=True)
    return folder / "run.gputrace"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_list_names_commands_and_resources(carving):
    rows = [line.split() for line in command("replay", carving, "--list").splitlines()]
    assert [row[:2] for row in rows[3:9]] == [
        ["b1", "copy"],
        ["1", "energy"],
        ["2", "carve"],
        ["3", "energy"],
        ["4", "carve"],
        ["b2", "copy"],
    ]
    assert ["r3", "shared", "buffer,", str(37 * 19 * 4), "bytes", "Energies"] in rows


@pytest.mark.parametrize("way", ["--device=cpu", "--recorded"])
def test_resources_are_exported_as_they_are_after_a_command(carving, way):
    outputs = ["-o", "Picture A=a.npy", "-o", "r2=a.png", "-o", "Energies=energies.npy", "-o", "to=b.npy"]
    command("replay", carving, way, "--after", 2, *outputs, "-o", "seam=seam.npy")
    picture = np.load("a.npy")
    assert (picture.shape, picture.dtype) == ((19, 37, 4), np.uint8)

    padded = np.pad(picture[..., :3].astype(int), ((1, 1), (1, 1), (0, 0)), mode="edge")
    energies = abs(padded[1:-1, :-2] - padded[1:-1, 2:]) + abs(padded[:-2, 1:-1] - padded[2:, 1:-1])
    np.testing.assert_array_equal(np.load("energies.npy").reshape(19, 37), energies.sum(axis=2))
    carved = [np.delete(row, column, axis=0) for row, column in zip(picture, np.load("seam.npy"), strict=True)]
    np.testing.assert_array_equal(np.load("b.npy")[:, :36], carved)

    Path("copy.metal").write_text(
        "kernel void k(device const uchar4* a, device uchar4* b, uint i [[thread_position_in_grid]]) { b[i] = a[i]; }"
    )
    command("run", "copy.metal", "a=a.png", "-o", "b=decoded.npy")
    np.testing.assert_array_equal(np.load("decoded.npy").reshape(picture.shape), picture)


def test_an_edited_shader_names_the_first_dispatch_that_it_changes(steps):
    [path] = command("replay", steps, "--save-sources", "sources").splitlines()
    assert "bit for bit" in command("replay", steps, "--shader", path)
    assert "exists already" in command("replay", steps, "--save-sources", "sources", status=1)

    Path(path).write_text(Path(path).read_text().replace("2.0f", "(i == 0 ? 2.0f : 10.0f)"))
    report = command("replay", steps, "--shader", path, "-o", "x=x.npy", status=3)
    assert "The first to differ is dispatch 2 (kernel 'scale')" in report
    assert "x[1] is 30, and was 6; 2 values differ\nThen: 3." in report
    assert list(np.load("x.npy")) == [5, 31, 41]
    assert "Replayed 1 dispatch" in command("replay", steps, "--shader", path, "--from", 3)
    command("replay", steps, "--shader", path, "--ignore", "x")


def test_an_edited_fragment_function_draws_unless_its_inputs_change():
    draws = SAMPLE.with_name("draw.gputrace")
    [path] = command("replay", draws, "--save-sources", "sources").splitlines()
    source = Path(path).read_text()
    Path(path).write_text(source.replace("is_face.z ? 0.8", "is_face.z ? 0.4"))
    report = command("replay", draws, "--shader", path, "-o", "r1=picture.npy", status=3)
    assert "The first to differ is dispatch 5 (shader 'shade_box')" in report
    # The wall, whose colour is 0.7.
    assert list(np.load("picture.npy")[3, 2]) == [round(0.7 * 0.4 * 255)] * 3 + [255]

    Path(path).write_text(source.replace("  float3 place;", "  float3 place;\n  float more;"))
    assert "changes the inputs, outputs" in command("replay", draws, "--shader", path, status=1)


def test_an_edited_header_is_found_by_its_name():
    Path("particle.h").write_text("struct Particle { float3 position; half mass; uint id; };\n#define STEP 4\n")
    assert "particles[0].position.y is 6, and was 2.5" in command("replay", SAMPLE, "--shader=particle.h", status=3)


def test_floats_may_differ_within_the_tolerance(steps):
    Path("near.metal").write_text(SOURCE.replace("2.0f", "2.00002f"))
    assert "2 within the tolerance of 0.0001" in command("replay", steps, "--shader", "near.metal")
    command("replay", steps, "--shader", "near.metal", "--tolerance", 1e-6, status=3)


def test_the_checker_names_the_dispatch_and_the_line():
    capture("stray.gputrace", "kernels.shift(x); kernels.gather(x, np.zeros(3, np.float32))")
    report = command("replay", "stray.gputrace", "--check", "--json", "findings.json", status=86)
    [finding] = json.loads(Path("findings.json").read_text())["findings"]
    assert "out-of-bounds read of buffer 'x[3]'" in finding["message"]
    assert "dispatch 2" in report
    assert "y[i] = x[i + 1]" in report
    command("replay", "stray.gputrace", "--check", "--after", 1)


@pytest.mark.parametrize("name", ["carving", "sample"])
def test_the_checker_finds_nothing_in_a_right_program(name, carving):
    assert "All results match" in command("replay", carving if name == "carving" else SAMPLE, "--check")


def test_a_capture_of_draws_passes_the_checker_and_makes_a_page():
    report = command("replay", SAMPLE.with_name("draw.gputrace"), "--check", "--html", "page.html")
    assert "All results match" in report
    assert "0 errors, 0 warnings" in report
    assert Path("page.html").stat().st_size > 0


def test_a_program_that_is_killed_leaves_what_had_finished():
    script = """
kernels.scale(x)
flags = np.zeros(2, np.int32)
threading.Thread(target=kernels.spin, args=[flags], kwargs={"threads": 1}).start()
while flags[0] == 0: pass
os.kill(os.getpid(), 9)"""
    capture("killed.gputrace", script, status=137)
    assert "The program ended during dispatch 2 (kernel 'spin')" in command("replay", "killed.gputrace", "--recorded")
    assert "bit for bit" in command("replay", "killed.gputrace", "--after", 1, "-o", "x=x.npy")
    assert list(np.load("x.npy")) == [2, 4, 6]


def test_a_dispatch_that_failed_is_said_to_have(monkeypatch):
    monkeypatch.setenv("ANYMETAL_TIMEOUT", "0.05")
    capture("endless.gputrace", "kernels.spin(np.zeros(2, np.int32), threads=1)", status=1)
    report = command("replay", "endless.gputrace", "--device=cpu", status=3)
    assert "The first to fail is dispatch 1 (kernel 'spin')" in report
    assert "It failed in the capture too" in report


def test_each_process_has_a_capture_of_its_own():
    Path("k.metal").write_text(SOURCE)
    command(
        "capture", "-o", "a.gputrace", "--", "sh", "-ec", "for k in scale shift; do anymetal run k.metal $k x=1; done"
    )
    assert " scale " in command("replay", "a.gputrace", "--list")
    assert " shift " in command("replay", "a.2.gputrace", "--list")
    assert "made no command buffer" in command("capture", "-o", "a.gputrace", "--", "true", status=1)
    command("replay", "a.gputrace")


def test_the_trace_nests_commands_and_links_each_wait_to_its_signal():
    command("replay", SAMPLE, "--recorded", "--perfetto", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    commands = [event for event in slices if event["cat"] in ("dispatch", "blit")]
    assert [event["name"] for event in commands] == ["walk", "fill", "copy", "move"]
    for inner in commands:
        around = {
            outer["cat"]
            for outer in slices
            if outer["tid"] == inner["tid"]
            and outer["ts"] <= inner["ts"] + inner["dur"] / 2 < outer["ts"] + outer["dur"]
        }
        assert around == {"command buffer", "encoder", inner["cat"]}
    start, end = (event for event in events if event["ph"] in "sf")
    assert start["id"] == end["id"]
    assert (start["tid"], end["tid"]) == (commands[0]["tid"], commands[-1]["tid"]) == (1, 2)
    assert commands[-2]["ts"] < start["ts"] <= end["ts"] <= commands[-1]["ts"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--after", "4"], "there is no command '4'. The capture has 3 dispatches"),
        (["--from", "3", "--after", "2"], "command 3 comes after command 2"),
        (["-o", "y=y.npy"], "no resource has the number, label or argument name 'y'"),
        (["-o", "x=x.csv"], "must end in .npy, .png or .jpg"),
        (["-o", "x=x.png"], "needs --width"),
        (["-o", "x=x.npy", "--html", "x.npy"], "named for two outputs"),
        (["--html", "{capture}"], "is the capture itself"),
        (["--tolerance", "-1"], "a number from 0 up"),
        (["--shader", "absent.metal"], "absent.metal"),
        (["--device", "tpu"], "tpu"),
    ],
)
def test_a_wrong_request_says_why_and_writes_nothing(steps, words, message):
    assert message in command("replay", steps, *(word.format(capture=steps) for word in words), status=1)
    assert list(Path().iterdir()) == []
