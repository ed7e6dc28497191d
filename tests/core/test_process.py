"""Threads, fork, CPU limits and the choice of instruction set."""

import os

import pytest

import poprisk as pr
from poprisk._runtime import cgroup_cpu_limit
from support.arrays import THREADED_SIZE
from support.process import call_everything, run_python
from support.tolerance import assert_same_bits


def assert_same_results(actual, expected):
    for name in expected:
        assert_same_bits(actual[name], expected[name], name)


def test_same_bits_on_any_thread_count(isa, set_threads):
    set_threads(1)
    expected = call_everything(THREADED_SIZE)
    for threads in (2, 5):
        set_threads(threads)
        assert pr.runtime_info().threads == threads
        assert_same_results(call_everything(THREADED_SIZE), expected)


def test_eight_python_threads_at_once():
    run_python("""
        from concurrent.futures import ThreadPoolExecutor
        import poprisk as pr
        from support.process import call_everything
        from support.tolerance import assert_same_bits

        pr.set_threads(3)
        expected = call_everything(150_000, ["float32"])

        def check(_):
            for name, result in call_everything(150_000, ["float32"]).items():
                assert_same_bits(result, expected[name], name)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(check, range(8)))
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("busy", [False, True], ids=["idle pool", "busy pool"])
def test_fork_after_a_threaded_call(busy):
    run_python(f"""
        import os, signal, threading
        import numpy as np
        import poprisk as pr

        pr.set_threads(3)
        rng = np.random.default_rng(0)
        y, z = rng.integers(2, size=500_000), rng.normal(size=500_000)

        def call():
            return pr.binary_cross_entropy(y, logits=z), pr.roc_auc(y, z)

        def keep_busy():
            while {busy} and not done.is_set():
                call()

        expected, done = call(), threading.Event()
        other = threading.Thread(target=keep_busy)
        other.start()
        try:
            for _ in range(5):
                if (child := os.fork()) == 0:
                    signal.alarm(60)  # A deadlocked child must not outlive the test.
                    os._exit(call() != expected)
                assert os.waitpid(child, 0)[1] == 0
                assert call() == expected
        finally:
            done.set()
            other.join()
    """)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
@pytest.mark.parametrize(
    "limit",
    [
        "os.environ['OMP_NUM_THREADS'] = '1'",
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])",
    ],
    ids=["OMP_NUM_THREADS", "affinity"],
)
def test_a_limit_of_one_cpu_starts_no_threads(limit):
    run_python(f"""
        import os
        {limit}
        import numpy
        before = len(os.listdir("/proc/self/task"))
        import poprisk as pr
        from support.process import call_everything

        call_everything({THREADED_SIZE}, ["float32"])
        assert pr.runtime_info().threads == 1
        assert len(os.listdir("/proc/self/task")) == before
    """)


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": str(quota), f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "100000 100000"}, 1),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "1000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "max 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "150000 50000"}, 3),
        ("0::/a", {"b/cpu.max": "100000 100000"}, None),
        ("0::/", {"cpu.max": "nonsense"}, None),
        ("", {}, None),
        ("5:memory:/b\n4:cpu,cpuacct:/a", version_1("cpu,cpuacct/a", 250000), 3),
        ("4:cpu:/a", version_1("cpu/a", -1), None),
        ("4:cpu:/a", version_1("cpu/a", -1) | version_1("cpu", 100000), 1),
        # A container sees its host's path, but its own group is mounted at the top.
        ("4:cpu:/docker/abc", version_1("cpu", 200000), 2),
    ],
)
def test_cgroup_quota(tmp_path, membership, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    if (tmp_path / "cpu,cpuacct").exists():
        (tmp_path / "cpu").symlink_to("cpu,cpuacct")  # As on a real system.
    assert cgroup_cpu_limit(tmp_path, membership + "\n") == expected


@pytest.mark.parametrize("threads", [0, -1, 1.5])
def test_bad_thread_count(set_threads, threads):
    with pytest.raises((ValueError, TypeError)):
        set_threads(threads)


def test_subnormals_survive_import_and_calls():
    run_python(f"""
        import math
        from support.process import call_everything

        call_everything({THREADED_SIZE}, ["float32"])
        # Compared as text, since a CPU told to flush subnormals finds them all equal.
        assert format(math.exp(-720), ".2e") == "2.03e-313"
    """)


def test_the_environment_forces_an_instruction_set(isa):
    assert pr.runtime_info().isa == isa
    done = run_python("import poprisk; print(poprisk.runtime_info().isa)", env={"POPRISK_ISA": isa})
    assert done.stdout.strip() == isa


def test_an_unusable_instruction_set_fails_the_import():
    available = pr.runtime_info().available_isas
    for name in ("mmx", "avx2" if "neon" in available else "neon"):
        done = run_python("import poprisk", env={"POPRISK_ISA": name}, check=False)
        assert done.returncode == 1
        for choice in available:
            assert choice in done.stderr
