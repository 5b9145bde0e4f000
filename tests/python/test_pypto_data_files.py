"""PyPTO's .data files, which a CSV file describes."""

import numpy as np
import pytest

from tileprobe._core import InputError, read_tensors

VALUES = np.arange(1, 13, dtype=np.float16).reshape(3, 4)
SIDECAR = "key,value\ndtype,6\nshape,3x4\nelement_count,12\n"


def saved(folder, data=VALUES, sidecar=SIDECAR, stem="t"):
    folder.mkdir(exist_ok=True)
    data.tofile(folder / f"{stem}.data")
    (folder / f"{stem}.csv").write_bytes(sidecar if isinstance(sidecar, bytes) else sidecar.encode())
    return folder / f"{stem}.data"


def assert_reads(path, expected, **flags):
    dtype = expected.dtype.name.replace("float", "fp")
    assert read_tensors(path, **flags) == {"": (dtype, list(expected.shape), expected.tobytes())}


@pytest.mark.parametrize(
    "sidecar",
    [
        SIDECAR,
        "value;key\n6;dtype\n3x4;shape\n",
        SIDECAR.replace("\n", "\r\n").encode("utf-16"),
        SIDECAR.replace(",", ";").upper().encode("utf-8-sig"),
        'saved today\n\n"shape"\t"[3, 4]"\n"dtype"\t"DT_FP16"',
        ",key,value\n0,dtype, fp16\n1,shape,3,4",
    ],
)
def test_a_data_file_is_read_by_its_csv(tmp_path, sidecar):
    assert_reads(saved(tmp_path, sidecar=sidecar), VALUES)


def test_flags_override_the_csv(tmp_path):
    assert_reads(saved(tmp_path), VALUES.view(np.int16), dtype="int16")
    assert_reads(saved(tmp_path), VALUES.ravel(), shape=[-1])


def test_a_csv_of_numbers_describes_nothing(tmp_path):
    with pytest.raises(InputError, match="bare elements of no known type"):
        read_tensors(saved(tmp_path, sidecar="1,2\n3,4\n"))


@pytest.mark.parametrize("whole", [(8, 4), (3, 16), (6, 8)])
def test_a_view_is_found_in_the_buffer_of_its_source(tmp_path, whole):
    buffer = np.zeros(whole, np.float16)
    buffer[:3, :4] = VALUES
    sidecar = SIDECAR.replace("12", str(buffer.size))
    assert_reads(saved(tmp_path, buffer, sidecar, "t_1767225600123456"), VALUES)


def test_a_buffer_that_can_be_read_in_two_ways_needs_its_shape(tmp_path):
    buffer = np.arange(48, dtype=np.float16).reshape(6, 8)
    path = saved(tmp_path, buffer, SIDECAR.replace("12", "48"))
    with pytest.raises(InputError, match=r"buffer of 48 elements whose shape is not recorded.*--shape"):
        read_tensors(path)
    assert_reads(path, buffer[:3, :4], shape=[6, 8])


@pytest.mark.parametrize(
    ("sidecar", "message"),
    [
        (SIDECAR.replace("6", "24"), "the dtype '24' is not one"),
        (SIDECAR.replace("3x4", "3x-4"), "'3x-4' is not a shape"),
        (SIDECAR.replace("3x4", "4x4"), r"going by t.csv, its 24 bytes .* needs 16"),
        (SIDECAR.replace("3x4", "2x4").replace("12", "8"), "needs 8"),
        (SIDECAR + "dtype,7\n", "line 5 of t.csv gives a second dtype"),
        ("dtype,6\n", "it has no shape"),
        (SIDECAR.replace("dtype", "type"), "it has no dtype"),
    ],
)
def test_a_wrong_csv_is_refused(tmp_path, sidecar, message):
    with pytest.raises(InputError, match=message):
        read_tensors(saved(tmp_path, sidecar=sidecar))


@pytest.mark.parametrize(
    ("table", "text"),
    [
        (
            "verify_graph_data_metainfo.csv",
            'NO.,:rawshape,:datatype,:validshape,FILENAME\n1,"[9,9]",FP16,"[3,4]",a~1.data',
        ),
        ("verify_graph_data_metainfo.csv", 'FILENAME,:datatype,:validshape,:rawshape\na~1.data,FP16,"[1,4]","[3,4]"'),
        ("verify_graph_result_brief.csv", ':datatype,:validshape,A>FILENAME,B>FILENAME\nFP16,"[3,4]",b.data,a~1.data'),
        ("verify_result_metadata.csv", 'No.,outputDtype,outputValidShape,outputTensor\n1,FP16,"[3, 4]",a~1.data'),
    ],
)
def test_the_files_of_a_verify_folder_are_read_by_its_tables(tmp_path, table, text):
    (tmp_path / table).write_text(text)
    (tmp_path / "tensor_graph").mkdir()
    VALUES.tofile(tmp_path / "tensor_graph/a~1.data")
    assert_reads(tmp_path / "tensor_graph/a~1.data", VALUES)


def test_folders_pair_without_their_timestamps(tmp_path, cli):
    for folder, stem, data in [
        ("theirs", "t_1767225600123456", VALUES),
        ("theirs", "t_1767225600123999", VALUES + 1),
        ("ours", "t", VALUES),
        ("ours", "t_0001", VALUES + 2),
    ]:
        saved(tmp_path / folder, data, stem=stem)
    report = cli("compare", "theirs", "ours").report
    assert [(entry["name"], entry["mismatches"]) for entry in report["comparisons"]] == [("t", 0), ("t_0001", 12)]
    assert report["obstacles"] == report["assumptions"] == []
