"""Each defendant, each offence, verdicts and the screen, on a tiny model of invented cases."""

import random

import numpy as np
import pytest
import tensorflow as tf
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import legal_keras as lk
from legal_keras.data.names import SURNAMES
from legal_keras.errors import InputError
from legal_keras.tasks.charges.inference.marker_svms import NO_EVIDENCE, MarkerSVMs
from legal_keras.text.folding import fold

from ..samples import assert_same_predictions, names

ACTS = {
    "盗窃": "趁人不备秘密窃取他人手机",
    "诈骗": "虚构身份骗取他人货款",
    "妨害公务": "持棍阻碍城管队员依法执法",
    "袭警": "挥拳殴打正在执勤的民警",
}
PEOPLE = ["张某", "李某", "王某", "赵某", "陈某"]
TWO = f"被告人孙某{ACTS['诈骗']}。被告人周某{ACTS['盗窃']}。"


def cases(count, seed):
    """Every second case has two defendants, each with an offence of their own."""
    rng, made = random.Random(seed), []
    for number in range(count):
        size = 1 + number % 2
        own = dict(zip(rng.sample(PEOPLE, size), rng.sample(list(ACTS), size), strict=True))
        fact = "".join(f"被告人{name}{ACTS[charge]}。" for name, charge in own.items())
        made.append(lk.Case(fact, [], charges_by_defendant={k: [v] for k, v in own.items()}))
    return made


@pytest.fixture(scope="module")
def model():
    train, dev = cases(120, 0), cases(120, 1)
    predictor = lk.ChargePredictor.create("capsule-lstm", train, word_dim=8, units=8)
    predictor.fit(train, dev, epochs=3, learning_rate=0.02, ngrams=True, verbose=0)
    return predictor


def by_name(prediction):
    return {defendant.name: names(defendant.charges) for defendant in prediction.defendants}


def test_each_defendant_gets_their_own_charge_and_the_case_gets_all(model):
    [found] = model.predict([TWO])
    assert by_name(found) == {"孙某": ["诈骗"], "周某": ["盗窃"]}
    assert set(names(found.charges)) == {"诈骗", "盗窃"}


def test_one_who_is_named_is_told_from_those_who_are_not(model):
    [one, absent] = model.predict([TWO, TWO], defendants=[["周某"], ["吴某"]])
    assert by_name(one) == {"周某": ["盗窃"]}
    assert absent.defendants == [lk.Defendant("吴某", [], [])]


def test_a_sole_defendant_need_not_be_named_in_the_facts(model):
    [answer] = model.predict([f"被告人{ACTS['盗窃']}。"], defendants=[["吴某"]])
    assert by_name(answer) == {"吴某": ["盗窃"]}


def test_a_found_name_is_spelt_as_the_text_spells_it(model):
    [answer] = model.predict([f"被告人孫\n某{ACTS['盗窃']}。"])
    assert by_name(answer) == {"孫某": ["盗窃"]}


def test_two_offences_of_one_defendant_are_both_decided(model):
    [answer] = model.predict([f"被告人孙某{ACTS['诈骗']}。孙某还{ACTS['盗窃']}。"])
    assert set(by_name(answer)["孙某"]) == set(names(answer.charges)) == {"诈骗", "盗窃"}


def test_evaluate_scores_the_defendants(model):
    swapped = lk.Case(TWO, [], charges_by_defendant={"孙某": ["诈骗"], "周某": ["袭警", "诈骗"]})
    same = lk.Case(TWO, [], charges_by_defendant={"孙某": ["诈骗"], "周某": ["诈骗"]})
    right = lk.Case(TWO, [], charges_by_defendant={"孙某": ["诈骗", "袭警"], "周某": ["盗窃"]})
    report = model.evaluate([swapped, same, right, *cases(1, 2)])
    assert (report.defendants, report.differing_defendants) == (6, 4)
    scores = report.defendant_accuracy, report.differing_accuracy, report.defendant_set_f1
    assert scores == pytest.approx((4 / 6, 3 / 4, (3 + 2 / 3) / 6))


def test_an_explanation_weighs_only_the_defendants_own_clauses(model):
    start = TWO.index("被告人周某")
    explanation = model.explain(TWO, defendant="周某")
    assert not explanation.weights[:start].any() and not explanation.routed[:, :start].any()
    assert explanation.weights[start:].sum() > 0
    assert all(ngram in TWO[start:] or "周" in ngram for ngram, _ in explanation.ngrams)
    with pytest.raises(InputError, match="do not mention the defendant '吴某'"):
        model.explain(TWO, defendant="吴某")


def test_a_verdict_is_reported_and_not_read(model):
    facts = f"经审理查明：被告人孙某{ACTS['盗窃']}。"
    verdict = f"本院认为，被告人孙某{ACTS['诈骗']}，其行为已构成诈骗罪。"
    verdict += "判决如下：被告人孙某犯诈骗罪，判处拘役三个月。"
    plain, judgment = model.predict([facts, facts + verdict])
    assert (plain.verdict, judgment.verdict) == (None, "conviction")
    assert [x.score for x in judgment.ranking] == pytest.approx([x.score for x in plain.ranking])
    [[with_verdict, _]], [[without, _]] = (
        model.dataset([lk.Case(text, ["盗窃"])]) for text in (facts + verdict, facts)
    )
    assert np.array_equal(with_verdict["tokens"], without["tokens"])


def test_an_attack_on_the_police_is_tried_by_the_law_of_its_time(model):
    dates = ["2021年2月28日，", "2021年3月1日，", ""]
    answers = model.predict([f"{date}被告人孙某{ACTS['袭警']}。" for date in dates])
    assert [names(x.charges) for x in answers] == [["妨害公务"], ["袭警"], ["袭警"]]


def test_a_model_of_offences_says_why_a_text_gets_no_charge(model):
    reasons = {
        "原告请求判令被告偿还借款本金及利息，并承担诉讼费用。": "civil_or_administrative",
        "The appeal is allowed.": "not_chinese",
        "周末我们去山里看红叶，顺路买了些苹果。": "no_offence",
        " ": "no_text",
    }
    answers = model.predict(reasons.keys())
    assert [(x.reason, x.charges) for x in answers] == [(x, []) for x in reasons.values()]


def test_cases_that_do_not_read_as_crimes_turn_the_screen_off(model, tmp_path, caplog):
    model.save(tmp_path)
    texts = [TWO, "The appeal is allowed."]
    reopened = lk.load(tmp_path)
    assert_same_predictions(reopened.predict(texts), model.predict(texts))
    loans = [lk.Case(f"原告请求判令被告偿还借款{n}万元及利息。", ["诈骗"]) for n in range(3)]
    reopened.calibrate(loans)
    assert "no text is screened out" in caplog.text
    assert reopened.predict(loans)[0].reason in (None, "uncertain")


@pytest.mark.parametrize("method", ["predict", "dataset", "calibrate"])
def test_a_case_with_too_many_defendants_in_its_facts_is_refused_by_name(model, method):
    crowd = "".join(f"被告人{a}某{b}窃取手机。" for a in SURNAMES[:100] for b in "甲乙丙丁")
    given = [*cases(2, 0), lk.Case(crowd, ["盗窃"], id="riot"), *cases(2, 1)]
    with pytest.raises(InputError, match=r"^riot: a case may have 200 defendants at most$"):
        getattr(model, method)(given)


def test_the_marker_svms_agree_with_scikit_learn_on_unhashed_ngrams():
    rng = random.Random(0)
    clauses = ["⦿窃车,", "⦾窃车,", "⦿和⦾收购,", "⦿收购,", "后逃跑,"]
    texts = ["".join(rng.sample(clauses, 3)) for _ in range(60)]
    truth = np.array([["⦿窃" in text, False] for text in texts])

    def view(keep):
        kept = ["".join(f"{x}," for x in text.split(",")[:-1] if keep(x)) for text in texts]
        vectorizer = CountVectorizer(analyzer="char", ngram_range=(1, 3), binary=True)
        return normalize(vectorizer.fit_transform(kept)).toarray()

    keeps = [lambda x: True, lambda x: "⦿" in x, lambda x: "⦿" in x and "⦾" not in x]
    features = np.hstack([*map(view, keeps)])
    want = LinearSVC(C=0.5).fit(features, truth[:, 0]).decision_function(features)
    marked = fold(tf.constant(texts))
    got = MarkerSVMs.fit([marked], truth).scores(marked, 3).numpy()
    assert got[:, 0] == pytest.approx(want, abs=0.05)
    assert (got[:, 1:] == NO_EVIDENCE).all()
