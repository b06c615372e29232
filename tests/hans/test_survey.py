import json
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from npuscope import InputError, cli, survey_model
from npuscope.formats.models import list_model
from npuscope.hans.codec import compressed_size
from pages.state import audience


def with_top_bytes(symbols):
    return (np.asarray(symbols, np.uint16) << 8).view(ml_dtypes.bfloat16)


MODEL = {
    "a.0": with_top_bytes(np.full(65_536, 200)),
    "a.1": with_top_bytes(np.arange(100_032) % 7),
    "<b>norm": np.ones(64, np.float32),
    "odd": np.ones(40_001, np.float16),
    "steps": np.arange(5),
    "empty": np.ones(0, np.float16),
}


@pytest.fixture
def shards(tmp_path):
    for number, name in enumerate(MODEL):
        save_file({name: MODEL[name]}, tmp_path / f"model-{number}.safetensors")
    return tmp_path


def spilled_by_encoding(ranks, slot):
    """One core of the encoder, tile by tile."""
    counts, used = np.zeros(64, int), 0
    for start in range(0, len(ranks), 4096):
        widths = [max(1, int(block.max()).bit_length()) for block in ranks[start:][:4096].reshape(-1, 64)]
        counts[: len(widths)] += widths
        flushing = counts > 16
        if used + 256 + 128 * flushing.sum() > slot - 8448:
            return len(ranks) - start
        counts[flushing] -= 16
        used += 128 + 128 * flushing.sum()
    return 0


def test_spill_is_that_of_the_encoder():
    symbols = np.random.default_rng(0).geometric(0.3, 1027 * 64).clip(0, 255)
    order = sorted(range(256), key=lambda symbol: (-np.count_nonzero(symbols == symbol), symbol))
    first, last = np.split(np.argsort(order)[symbols], [513 * 64])
    # Each even area is where a core may take one more tile, and each odd one gives the last a spare byte.
    areas = (np.arange(512, 52_000, 768)[:, None] + [-1, 0]).ravel()[1:]
    slots = [divmod(area - 512, 2) for area in areas]
    expected = [spilled_by_encoding(first, x) + spilled_by_encoding(last, x + spare) for x, spare in slots]
    assert (expected[0], expected[-1]) == (len(symbols), 0)
    assert compressed_size(with_top_bytes(symbols), 48).spilled(areas).tolist() == expected


def test_shards_give_the_check_values(shards):
    survey = survey_model(shards)
    table, verdict = survey.tensors, survey.verdict(0.75)
    assert table["compressed_bytes"].dropna().tolist() == [65_536 + 19_456, 100_032 + 53_888]
    assert (table["refusal"] != "").sum() == 4
    assert survey.pdfs.sum(axis=1).to_dict() == {"<b>norm": 64, "a.0": 65_536, "a.1": 100_032, "odd": 40_001}
    assert (verdict.saved_bytes, verdict.spilled_bytes, verdict.worth_it) == (165_568 // 4, 0, True)
    assert verdict.break_even_gb_s == pytest.approx((1 - 238_912 / 331_136) / (1 / 100 + 1 / 111))
    assert survey.summary() == survey_model(MODEL).summary()
    assert survey.profile("a.1", variant="tuned").verified


def test_the_first_pdf_can_cost_much():
    both = {"first": with_top_bytes(np.zeros(65_536)), "second": with_top_bytes(np.full(65_536, 255))}
    verdict = survey_model(both, cores=1).verdict()
    # Ranked last, the second takes 8 bits a value where 1 would do: 7 more words at 64 positions.
    assert (verdict.first_pdf_loss_bytes, verdict.pooled_pdf_loss_bytes) == (7 * 64 * 128, 0)


def test_noise_is_not_worth_it():
    noise = with_top_bytes(np.random.default_rng(0).integers(0, 256, 65_536))
    verdict = survey_model({"noise": noise}).verdict()
    assert (verdict.worth_it, verdict.break_even_gb_s) == (False, 0)
    assert "not worth it" in str(verdict)


def test_one_tensor_is_in_memory_at_a_time(tmp_path):
    save_file({f"t{n}": np.ones(1 << 19, np.float16) for n in range(24)}, tmp_path / "m.safetensors")
    tracemalloc.start()
    survey_model(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 << 20


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [({"n": np.arange(9)}, {}, "takes none"), (3, {}, "Give a path"), (MODEL, {"cores": 57}, "1 to 56")],
)
def test_bad_input(source, options, message):
    with pytest.raises(InputError, match=message):
        survey_model(source, **options)


def test_the_command(shards, capsys):
    assert cli.main(["model", str(shards), "--json", "--fixed", "0.75"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["compressed_bytes"], len(printed["by_tensor"])) == (238_912, 6)
    assert cli.main(["model", str(shards), "--all"]) == 0
    assert "238,912 B" in capsys.readouterr().out
    assert cli.main(["model", str(shards), "--fixed", "nan"]) == 2


def test_a_hosted_page_offers_only_uploads(open_page):
    assert [button.label for button in open_page("model").main.button] == ["Upload a file"]


@pytest.mark.parametrize(("tensor", "order"), [("a.1", "Kind"), ("steps", "Entropy"), ("<b>norm", "Name")])
def test_the_page(open_page, monkeypatch, shards, tensor, order):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    app = open_page("model", data="path", path=shards, fixed=0.75, tensor=tensor, order=order)
    app.button("offer").click().run()
    assert not app.exception
    figures = {metric.label: metric.value for metric in app.metric}
    assert (figures["Compressed on 48 cores"], figures["Spilled"]) == ("238,912 B", "0 B")
    assert app.button("model-open-timeline").disabled == (tensor != "a.1")


def test_smollm2():
    try:
        tensors = list_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    except InputError as error:
        pytest.skip(str(error))
    summary = survey_model(tensors).summary()
    assert (summary["tensors_taken"], summary["compressed_bytes"]) == (211, 207_589_120)


@pytest.mark.parametrize("option", ["limits", "progress"])
def test_options_are_checked_as_profile_checks_them(option):
    with pytest.raises(InputError, match=f"{option} must be"):
        survey_model(MODEL, **{option: 5})
