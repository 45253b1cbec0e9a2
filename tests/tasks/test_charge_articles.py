"""A trained model gives the statute's articles, although cases cite 133 for 133之一."""

import legal_keras as lk

# Invented.
CASES = [
    lk.Case("醉酒 驾驶 轿车", ["危险驾驶"], ["133", "67"]),
    lk.Case("驾车 撞死 行人", ["交通肇事"], ["133"]),
    lk.Case("违反 某 条例", ["其他"], ["1000", "99"]),
] * 3


def test_the_statute_wins_over_the_cases_and_the_user_over_both(tmp_path):
    predictor = lk.ChargePredictor.create("tfidf-svm", CASES, segmented=True, max_words=9)
    want = {"危险驾驶": ["133之一"], "交通肇事": ["133"], "其他": ["99", "1000"]}
    assert predictor.articles == want
    given = {"危险驾驶": [133, "133之一"]}
    own = lk.ChargePredictor.create("tfidf-svm", CASES, segmented=True, max_words=9, articles=given)
    own.save(tmp_path)
    assert lk.load(tmp_path).articles == want | {"危险驾驶": ["133", "133之一"]}


def test_fact_law_attention_tells_an_inserted_article_from_the_one_before_it():
    predictor = lk.ChargePredictor.create("fact-law-attention", CASES, segmented=True, units=4)
    [(inputs, _)] = predictor.dataset(CASES[:2]).as_numpy_iterator()
    assert inputs["hints"][:, :2].tolist() == [[2, 0], [1, 0]]  # 133之一 follows 133
