import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import ops
from numpy.testing import assert_allclose, assert_array_equal

from legal_keras.ops.linear_chain import LinearChain

from .support import (
    ON_TENSORFLOW,
    ON_TORCH,
    array,
    compiled,
    every_path,
    gradients,
    path_score,
    textbook_recursions,
)

TAGS = 3  # O, B, I
CONTINUATIONS = [0, 2, 2]


def everything(potentials, tags, mask, transitions, start, end):
    def loss(potentials, transitions, start, end):
        chain = LinearChain(potentials, transitions, mask, start, end)
        weights = ops.cumsum(ops.ones_like(ops.sum(potentials, axis=(1, 2))))  # row i weighs i + 1
        return -ops.sum(weights * chain.log_likelihood(tags))

    chain = LinearChain(potentials, transitions, mask, start, end)
    links, closes = chain.span_factors(tags, CONTINUATIONS)
    return {
        "log_likelihood": chain.log_likelihood(tags),
        "best": chain.decode(),
        "marginals": chain.marginals(),
        "links": links,
        "closes": closes,
        "gradients": gradients(loss, potentials, transitions, start, end),
    }


SPECS = [
    ((None, None, TAGS), "float32"),
    ((None, None), "int32"),
    ((None, None), "bool"),
    *[(shape, "float32") for shape in ((TAGS, TAGS), (TAGS,), (TAGS,))],
]
# "fit" is the mode in which `fit` runs by default: a graph, except on PyTorch, where it is eager.
MODES = {"eager": everything, "fit": compiled(everything, *SPECS)}
if ON_TENSORFLOW:
    MODES["xla"] = compiled(everything, *SPECS, xla=True)


def random_case(seed, mask, scale, constrained):
    rng = np.random.default_rng(seed)
    shapes = [(*mask.shape, TAGS), (TAGS, TAGS), (TAGS,), (TAGS,)]
    potentials, transitions, start, end = (
        (scale * rng.uniform(-1, 1, shape)).astype("float32") for shape in shapes
    )
    tags = rng.integers(0, TAGS, mask.shape).astype("int32")
    if constrained:
        transitions[0, 2] = start[2] = -np.inf
        for row, kept in zip(tags, mask, strict=True):
            before = 0
            for t in np.flatnonzero(kept):
                before = row[t] = 1 if (before, row[t]) == (0, 2) else row[t]
    potentials[~mask], tags[~mask] = np.nan, -100  # what is masked must not matter
    return potentials, tags, mask, transitions, start, end


def check_against_enumeration(mode, case, tolerance):
    potentials, tags, mask, transitions, start, end = case
    got = MODES[mode](*case)
    got_gradients = [array(gradient) for gradient in got.pop("gradients")]
    got = {name: array(value) for name, value in got.items()}
    want_gradients = [np.zeros(x.shape) for x in (potentials, transitions, start, end)]

    for row, kept in enumerate(mask):
        assert not got["marginals"][row, ~kept].any()
        assert not got["best"][row, ~kept].any()
        if not kept.any():
            assert got["log_likelihood"][row] == 0
            continue
        paths, log_p = every_path(potentials[row, kept], transitions, start, end)
        p, gold = np.exp(log_p), tags[row, kept]
        is_gold = ((paths == gold) | (gold == -100)).all(axis=1)
        log_likelihood = np.logaddexp.reduce(log_p[is_gold])
        assert got["log_likelihood"][row] <= 0
        assert_allclose(got["log_likelihood"][row], log_likelihood, rtol=1e-5, atol=tolerance)
        assert_array_equal(got["best"][row, kept], paths[log_p.argmax()])
        one_hot = np.eye(TAGS)[paths]
        assert_allclose(got["marginals"][row, kept], np.tensordot(p, one_hot, 1), atol=tolerance)

        links, closes = got["links"][row, kept], got["closes"][row, kept]
        for first, last in zip(*np.triu_indices(len(gold)), strict=True):
            if (gold[first : last + 1] == -100).any():
                continue
            has_span = (paths[:, first : last + 1] == gold[first : last + 1]).all(axis=1)
            if last + 1 < len(gold):
                has_span &= paths[:, last + 1] != CONTINUATIONS[gold[last]]
            probability = links[first + 1 : last + 1].prod() * closes[last]
            assert_allclose(probability, p[has_span].sum(), atol=tolerance)

        given_gold = np.exp(np.where(is_gold, log_p - log_likelihood, -np.inf))
        excess = (row + 1) * (p - given_gold)  # a gradient is expected counts less observed ones
        counts = np.tensordot(excess, one_hot, 1)
        want_gradients[0][row, kept] = counts
        want_gradients[1] += np.einsum("p,pti,ptj->ij", excess, one_hot[:, :-1], one_hot[:, 1:])
        want_gradients[2] += counts[0]
        want_gradients[3] += counts[-1]
    for got_gradient, want in zip(got_gradients, want_gradients, strict=True):
        assert_allclose(got_gradient, want, atol=10 * tolerance)


@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize(("scale", "tolerance"), [(2, 1e-5), (30, 1e-4), (1000, 1e-3)])
@given(seed=st.integers(0, 2**16), flags=st.lists(st.booleans(), min_size=18, max_size=18))
def test_any_mask_agrees_with_enumeration(scale, tolerance, constrained, seed, flags):
    mask = ~np.reshape(flags, (3, 6))
    check_against_enumeration("fit", random_case(seed, mask, scale, constrained), tolerance)


@pytest.mark.parametrize("mode", [*MODES][1:])
@pytest.mark.parametrize(("scale", "tolerance"), [(2, 1e-5), (1000, 1e-3)])
@given(
    seed=st.integers(0, 2**16), states=st.lists(st.sampled_from("k?-"), min_size=18, max_size=18)
)
def test_unknown_tags_are_summed_over(scale, tolerance, mode, seed, states):
    """Each step's tag is known, unknown or masked."""
    states = np.reshape(states, (3, 6))
    case = random_case(seed, states != "-", scale, True)
    case[1][states == "?"] = -100
    check_against_enumeration(mode, case, tolerance)


MASKS = {
    "padding, holes and an empty row": [[1, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1], [0, 0, 0, 0]],
    "length 1": [[1], [0]],
    "length 0": [[]],
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", MASKS)
def test_edge_lengths_in_every_mode(name, mode):
    mask = np.array(MASKS[name], bool)
    check_against_enumeration(mode, random_case(0, mask, 2, True), 1e-5)
    if mode != "eager":
        check_against_enumeration(mode, random_case(0, mask, 1000, True), 1e-3)


def test_length_one_is_a_softmax():
    logits = np.array([0.5, -1.0, 2.0], "float32")
    chain = LinearChain(logits[None, None], np.eye(3, dtype="float32"))
    assert_allclose(array(chain.marginals())[0, 0], np.exp(logits) / np.exp(logits).sum(), 1e-5)


def test_a_path_that_underflows_and_then_wins():
    """I is reached only through B, which is e^-200 as likely as O, and then I scores +400."""
    _, tags, mask, *chain = random_case(0, np.ones((1, 2), bool), 1, True)
    potentials = np.array([[[0, -200, 0], [0, 0, 400]]], "float32")
    check_against_enumeration("fit", (potentials, tags, mask, *chain), 1e-4)


@pytest.mark.parametrize("scale", [3, 1000])
def test_ten_thousand_steps_agree_with_float64(scale):
    case = random_case(1, np.ones((1, 10_000), bool), scale, True)
    potentials, tags, _, transitions, start, end = case
    got = MODES["fit"](*case)
    scores = potentials[0].astype(np.float64)
    scores[0] += start
    scores[-1] += end
    log_z, marginals, best = textbook_recursions(scores, transitions)
    want = path_score(scores, transitions, tags[0]) - log_z
    assert_allclose(array(got["log_likelihood"])[0], want, rtol=1e-5)
    assert_allclose(array(got["marginals"])[0], marginals, atol=1e-3)
    assert_allclose(array(got["gradients"][0])[0], marginals - np.eye(TAGS)[tags[0]], atol=1e-3)
    assert_allclose(path_score(scores, transitions, array(got["best"])[0]), best, rtol=1e-7)


@pytest.mark.parametrize("bad_tags", [[0, 2], [2, 2], [0, 2, -100], [2, -100]])
def test_forbidden_steps_show_in_the_loss_and_keep_gradients_finite(bad_tags):
    potentials, _, *rest = random_case(0, np.ones((1, len(bad_tags)), bool), 1, True)
    got = MODES["fit"](potentials, np.array([bad_tags], "int32"), *rest)
    assert_allclose(array(got["log_likelihood"]), -10_000, atol=10)
    assert all(np.abs(array(gradient)).max() <= 2 for gradient in got["gradients"])


@pytest.mark.parametrize("bad_tags", [[0, 7], [-1, 0], [-100, 3]])
def test_a_tag_out_of_range_is_an_error(bad_tags):
    potentials, _, _, transitions, *_ = random_case(0, np.ones((1, 2), bool), 1, True)
    with pytest.raises(ValueError, match="from 0 to 2, or -100"):
        LinearChain(potentials, transitions).log_likelihood(np.array([bad_tags], "int32"))


@pytest.mark.skipif(ON_TORCH, reason="PyTorch traces no graph, so it raises the error")
@pytest.mark.parametrize("bad_tags", [[0, 7], [-1, 0], [-100, 3]])
def test_in_a_graph_a_tag_out_of_range_gives_minus_infinity_and_no_gradient(bad_tags):
    potentials, _, *rest = random_case(0, np.ones((1, 2), bool), 1, True)
    got = MODES["fit"](potentials, np.array([bad_tags], "int32"), *rest)
    assert array(got["log_likelihood"]).tolist() == [-np.inf]
    assert not any(array(gradient).any() for gradient in got["gradients"])


def test_wrong_shapes_are_named():
    potentials, transitions = np.zeros((2, 4, 3), "float32"), np.zeros((3, 3), "float32")
    with pytest.raises(ValueError, match=r"\(batch, time, 3\), got \(2, 4, 2\)"):
        LinearChain(potentials[..., :2], transitions)
    with pytest.raises(ValueError, match=r"mask of shape .* \(2, 4\), got \(2, 5\)"):
        LinearChain(potentials, transitions, np.ones((2, 5), bool))
    with pytest.raises(ValueError, match=r"tags of shape .* got \(2, 4, 3\)"):
        LinearChain(potentials, transitions).log_likelihood(potentials)
