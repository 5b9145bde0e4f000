"""`reduce`, on tests and on bundles."""

import numpy as np


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def after(report, key="changes"):
    return {change["name"]: change["after"] for change in report["reduction"][key]}


def test_ascendc_shrinks_to_one_core_and_a_tail(cli, samples, fault_in):
    before = contents(samples / "scale")
    done = cli("reduce", "check.py", "--out", "../small", "--json", "-", cwd=samples / "scale")
    assert (done.status, done.report["reduction"]["verified"]) == (1, True)
    assert after(done.report)["CORES"] == 1
    assert after(done.report)["N"] <= 9
    assert done.report["findings"][0]["location"]["line"] == fault_in("scale.cpp")["line"]
    assert contents(samples / "scale") == before
    written = {str(path.relative_to(samples / "small")) for path in contents(samples / "small")}
    assert written == {"check.py", "factor.txt", "scale.cpp", "include/copies.h", "reduced.bundle"}
    assert f"N = {after(done.report)['N']}\n" in (samples / "small" / "check.py").read_text()


def test_a_graph_is_cut_after_the_faulty_op(cli, samples, fault_in):
    done = cli("reduce", "softmax.py", "--json", "-")
    assert done.report["reduction"]["verified"]
    assert after(done.report, "extent")["elements"] <= 32
    cut = cli("replay", done.report["reduction"]["cut_bundle"], "--out", "values", "--no-experiments", "--json", "-")
    finding = cut.report["findings"][0]
    assert (finding["cause"], finding["location"]) == ("overflow", fault_in("softmax.py"))
    sizes = {"ROWS": 24, "COLS": 64} | after(done.report)
    x = np.random.default_rng(0).uniform(0, 2, (sizes["ROWS"], sizes["COLS"])).astype(np.float32)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(np.load(samples / "values" / "cut.npy"), np.exp(x * np.float32(60)), 1e-5, 1e-37)


def test_a_bundle_keeps_its_first_iteration(cli, samples):
    cli("debug", "softmax.py", "--save", "a.bundle", "--no-patch", "--no-experiments")
    done = cli("reduce", "a.bundle", "--json", "-")
    assert after(done.report) == {"the loop at softmax.py:13": 1}
    assert done.report["comparisons"][0]["shape"] == [8, 64]
    assert done.report["reduction"]["verified"]
    assert done.report["replay"]["same_bits"]


def test_a_timeout_leaves_what_there_is(cli, samples):
    test = samples / "scale" / "check.py"
    test.write_text(test.read_text().replace("CORES = 4", "CORES = 4\nwhile N < 1003:\n    pass"))
    done = cli("reduce", "check.py", "--timeout", "10", "--json", "-", cwd=test.parent)
    assert "cut short" in done.report["summary"]
    assert (test.parent / "reduced" / "check.py").read_text() == test.read_text()


def test_a_passing_test_and_a_full_folder_are_left_alone(cli, samples):
    test = samples / "scale" / "check.py"
    test.write_text(test.read_text().replace("1003", "1024"))
    done = cli("reduce", "check.py", cwd=test.parent)
    assert (done.status, "nothing to reduce" in " ".join(done.stdout.split())) == (0, True)
    assert not (test.parent / "reduced").exists()
    refused = cli("reduce", "softmax.py", "--out", "scale")
    assert (refused.status, "is not empty" in refused.stderr) == (2, True)
