"""On a cluster of two workers, each in a JVM of its own, on loopback."""

import shutil
import sys
from types import SimpleNamespace

import pytest

import legal_keras as lk
from legal_keras import presets
from legal_keras.errors import InputError, ModelError
from legal_keras.saving.access import allowing

from .samples import ROOT
from .saved_folders import (
    FORMAT_1,
    copy_of,
    edit_backbone,
    file_of,
    move_and_link,
    write_ensemble_of,
)

JUDGMENT = (ROOT / "examples/judgment.txt").read_text(encoding="utf-8")
TEXTS = [JUDGMENT, "", "Held under Section 302 IPC. ₹😀", JUDGMENT.upper()]


@pytest.fixture(scope="module")
def spark():
    if not shutil.which("java"):
        pytest.skip("Java is not on PATH")
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = SparkSession.builder.master("local-cluster[2,1,1024]")
        settings = {"spark.ui.enabled": False, "spark.scheduler.minRegisteredResourcesRatio": 1.0}
        with builder.config(map=settings).getOrCreate() as session:
            yield session


def frame_of(spark, texts):
    rows = spark.sparkContext.parallelize(list(enumerate(texts)), 4)
    return spark.createDataFrame(rows, "n int, body binary").selectExpr("n", "string(body) body")


def rows_of(frame):
    return sorted((row.asDict(recursive=True) for row in frame.collect()), key=lambda x: x["n"])


def approximately(items):
    return [item | {"score": pytest.approx(item["score"], abs=1e-4)} for item in items]


def test_results_equal_the_local_ones_and_a_bad_row_gets_an_error(spark, preset, tmp_path):
    folder = shutil.copytree(presets.locate("indian_ner"), tmp_path / "mine")
    frame = frame_of(spark, [*(text.encode() for text in TEXTS), None, b"\xff"])
    manifest = (folder / "manifest.json").rename(tmp_path / "manifest.json")
    (folder / "manifest.json").symlink_to(manifest)
    with pytest.raises(ModelError, match="leads outside it"):
        lk.spark.predict(frame, folder, column="body")
    tagged, briefed = (
        job(frame, folder, column="body", allow=[manifest])
        for job in (lk.spark.predict, lk.spark.brief)
    )
    shutil.rmtree(folder)  # the workers get it from the driver

    *good, null, broken = rows_of(tagged.drop("body"))
    for row, local in zip(good, preset.predict(TEXTS), strict=True):
        assert (row["entities"], row["error"]) == (approximately(local.to_dict()["entities"]), None)
    assert (null["entities"], null["error"]) == (None, "the text is null")
    assert "can't decode" in broken["error"]

    for n, row in enumerate(rows_of(briefed.drop("body"))[: len(TEXTS)]):
        local = lk.brief(TEXTS[n], preset)
        assert row | {"id": None, "text": TEXTS[n]} == local | {"n": n, "error": None}

    def opened(_):
        import pyarrow

        from legal_keras.spark import _opened

        yield pyarrow.record_batch({"n": [len(_opened)]})

    # The model outlives its task, and both jobs shared it. Some processes only fed the rows.
    probes = spark.range(4, numPartitions=4).mapInArrow(opened, "n long").collect()
    assert max(row.n for row in probes) == 1
    with pytest.raises(InputError, match="a string column named 'text'"):
        lk.spark.predict(frame)


def test_a_brief_keeps_a_column_of_its_own_name_and_reports_another_language(spark):
    frame = frame_of(spark, [JUDGMENT.encode(), "जमानत स्वीकार की जाती है।".encode()])
    frame = frame.selectExpr("*", "'mine' as Date")
    english, hindi = rows_of(lk.spark.brief(frame, column="body", summary_words=40))
    local = lk.brief(JUDGMENT, summary_words=40)
    assert (english["Date"], english["brief_date"]) == ("mine", local["date"])
    assert english["summary"] == local["summary"] != []
    assert hindi["outcome"] is None and "reads only English" in hindi["error"]
    with pytest.raises(InputError, match="summary_words must be"):
        lk.spark.brief(frame, column="body", summary_words=0)


def test_charges_equal_the_local_ones(spark, charge_preset):
    facts = (ROOT / "examples/case.txt").read_text(encoding="utf-8")
    frame = frame_of(spark, [facts.encode(), b"a" * 200_001])
    good, long = rows_of(lk.spark.predict(frame, "chinese_charges", column="body", top_k=3))
    [local] = charge_preset.predict([facts], top_k=3)
    assert good["ranking"] == approximately(local.to_dict()["ranking"])
    assert "over the limit" in long["error"]


def test_each_defendants_charges_equal_the_local_ones(spark, charge_preset):
    facts = "被告人某甲窃取他人手机一部。被告人某乙明知是赃物而予以收购。"
    rows = [(facts, ["某乙", "某甲", None]), (facts, None), ("", ["某丙"]), (facts, ["某" * 101])]
    schema = "n int, text string, Defendants array<string>, verdict string"
    frame = spark.createDataFrame([(n, *row, "mine") for n, row in enumerate(rows)], schema)
    *good, bad = rows_of(lk.spark.predict(frame.coalesce(1), "chinese_charges"))
    for row, (text, names) in zip(good, rows, strict=False):
        local = charge_preset.predict([text], defendants=[names])[0].to_dict()
        assert row["defendants"] == [
            x | {key: approximately(x[key]) for key in ("charges", "ranking")}
            for x in local["defendants"]
        ]
        assert (row["reason"], row["predicted_verdict"]) == (local["reason"], local["verdict"])
        assert (row["given_defendants"], row["verdict"]) == (names, "mine")
    assert [x["name"] for x in good[0]["defendants"]] == ["某乙", "某甲"]
    assert bad["defendants"] is None and "100 characters at most" in bad["error"]

    frame = frame.limit(1).selectExpr("n", "text", "'某乙、某甲' who")
    [row] = rows_of(lk.spark.predict(frame, "chinese_charges", defendants="who"))
    assert [x["name"] for x in row["defendants"]] == ["某乙", "某甲"]
    with pytest.raises(InputError, match="a column of names called 'whom'"):
        lk.spark.predict(frame, "chinese_charges", defendants="whom")


def test_roles_equal_the_local_ones(spark, role_folder, toy_role_tagger):
    frame = frame_of(spark, [*(text.encode() for text in TEXTS), None])
    *good, null = rows_of(lk.spark.predict(frame, role_folder, column="body"))
    for row, local in zip(good, toy_role_tagger.predict(TEXTS), strict=True):
        assert row["sentences"] == approximately(local.to_dict()["sentences"])
    assert (null["sentences"], null["error"]) == (None, "the text is null")


def test_a_worker_gets_the_drivers_consent_and_any_outside_member(tmp_path, monkeypatch):
    monkeypatch.setattr(lk.spark, "_opened", {})
    backbone = FORMAT_1 / "backbones" / "tiny-albert"
    edit_backbone(member := copy_of("frozen_backbone", tmp_path / "head"), name=str(backbone))
    with allowing([member]):
        sent = SimpleNamespace(
            value=lk.spark._zipped(write_ensemble_of(tmp_path / "e", ["../head"]))
        )
    with pytest.raises(ModelError, match="needs the backbone in the folder"):
        lk.spark._open("ensemble", sent, [])
    assert len(lk.spark._open("ensemble", sent, [str(backbone)]).members) == 1


def test_only_the_models_own_files_are_sent(tmp_path):
    saved = copy_of("compact", tmp_path / "saved")
    (tmp_path / "private.txt").write_text("Not for the workers.")
    (saved / "notes.txt").symlink_to(tmp_path / "private.txt")
    assert b"Not for the workers." not in lk.spark._zipped(saved)
    move_and_link(file_of(saved, "vocabulary"), tmp_path / "elsewhere")
    with pytest.raises(ModelError, match="leads outside it"):
        lk.spark._zipped(saved)
