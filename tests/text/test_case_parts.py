"""Episodes, defendants' clauses and dates, on invented facts."""

import re

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from legal_keras.text.chinese.crashes import has_grave_crash
from legal_keras.text.chinese.criminal_records import without_criminal_records
from legal_keras.text.chinese.dates import UNDATED, latest_months
from legal_keras.text.chinese.episodes import split_episodes
from legal_keras.text.chinese.mentions import Mentions, clauses_that_name
from legal_keras.text.folding import fold

STRINGS = tf.TensorSpec([None], tf.string)
THEFT = "2021年3月5日,被告人某甲窃取手机一部,价值5200.50元."
DRIVING = "2021年7月9日,被告人某甲醉酒后驾驶小型轿车."
FILLER = "上述事实,有书证、证人证言等证据证实,足以认定."


def decoded(folded):
    return [text.decode() for text in folded.strings().numpy()]


def episodes(*texts):
    parts, rows = split_episodes(fold(tf.constant(texts)))
    return [*zip(rows.numpy().tolist(), decoded(parts), strict=True)]


@tf.function(input_signature=[STRINGS, STRINGS, tf.TensorSpec([None], tf.int32)], autograph=False)
def mark(texts, names, rows):
    mentions = Mentions(fold(texts), fold(names), rows, tf.range(tf.size(rows)) < 0)
    return mentions.marked(tf.range(tf.size(rows))), mentions.counts


def marked(text, *names):
    return decoded(mark([text], names, [0] * len(names))[0])


def test_each_sentence_of_a_short_text_is_an_episode_and_a_decimal_point_ends_none():
    assert episodes(THEFT + DRIVING, "", THEFT) == [(0, THEFT), (0, DRIVING), (2, THEFT)]


@pytest.mark.parametrize(
    "opening",
    ["2021年7月9日,", "同年7月,", "另查明,", "某县人民检察院指控:", "(二)", "被告人某甲还"],
)
def test_a_long_text_is_split_only_where_a_new_event_or_account_opens(opening):
    first, second = THEFT + FILLER * 6, f"{opening}醉酒后驾驶小型轿车." + FILLER * 6
    assert episodes(first + second) == [(0, first), (0, second)]


def test_the_episodes_make_up_each_text():
    texts = [THEFT * 30, "...", DRIVING + "," * 20 + "又" + THEFT, "a. b. " * 20 + "c"]
    parts = episodes(*texts)
    joined = ["".join(part for row, part in parts if row == n) for n in range(len(texts))]
    assert joined == decoded(fold(tf.constant(texts)))


def test_a_defendant_gets_the_clauses_about_them():
    text = "某日凌晨,某甲来到车棚,撬锁窃车.次日,某乙明知车系赃物,仍予收购.二被告人被抓获."
    assert marked(text, "某甲", "某乙") == [
        "某日凌晨,⦿来到车棚,撬锁窃车.二被告人被抓获.",
        "次日,⦿明知车系赃物,仍予收购.二被告人被抓获.",
    ]


def test_a_clause_is_about_the_one_who_knew_and_not_the_one_they_knew_of():
    assert marked("某甲窃车.某乙收车时,明知系某甲所窃,仍予收购.", "某甲", "某乙") == [
        "⦿窃车.",
        "⦿收车时,明知系⦾所窃,仍予收购.",
    ]


def test_a_name_is_not_found_in_a_longer_one():
    text = "张某、张某某殴打张某甲和张某1而张某3次逃跑"
    assert marked(text, "张某", "张某某")[0] == "⦿、⦾殴打张某甲和张某1而⦿3次逃跑"


@pytest.mark.parametrize(
    ("text", "counts"), [("李青窃车,李青禾收购", [1, 1]), ("李青禾窃车", [1, 0])]
)
def test_a_certain_name_yields_to_a_longer_one_only_if_it_also_stands_alone(text, counts):
    facts, names = fold(tf.constant([text])), fold(tf.constant(["李青", "李青禾"]))
    mentions = Mentions(facts, names, tf.constant([0, 0]), tf.constant([True, False]))
    assert mentions.counts.numpy().tolist() == counts


def test_the_clauses_that_name_a_defendant():
    named, alone = clauses_that_name(fold(tf.constant(["⦿望风,未进屋,⦿和⦾分赃."])))
    assert (decoded(named), decoded(alone)) == (["⦿望风,⦿和⦾分赃."], ["⦿望风,"])


NAMES = st.lists(st.text("张王", min_size=1, max_size=1), min_size=1, max_size=2, unique=True).map(
    lambda surnames: [name for x in surnames for name in (f"{x}青", f"{x}青禾")]
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text("张王青禾打", max_size=12), NAMES), min_size=1, max_size=3))
def test_markers_agree_with_a_regular_expression(cases):
    people = [(row, name) for row, (_, names) in enumerate(cases) for name in names]
    rows, names = zip(*people, strict=True)
    texts, counts = mark([text for text, _ in cases], names, rows)
    for (row, name), got, count in zip(people, decoded(texts), counts.numpy(), strict=True):
        text, longest_first = cases[row][0], "|".join(sorted(cases[row][1], key=len, reverse=True))
        want = re.sub(longest_first, lambda x, own=name: "⦿" if x[0] == own else "⦾", text)
        assert count == want.count("⦿")
        assert got == ("" if "⦾" in want and not count else want)


@pytest.mark.parametrize(
    ("text", "month"),
    [
        ("2015年因盗窃被判刑。2022年6月1日晚，某甲殴打民警。", (2022, 6)),
        ("2021年1月5日，某甲殴打民警。2021年4月2日，某甲到派出所投案。", (2021, 1)),
        ("2020年，某甲殴打民警。", (2020, 12)),
        ("２０１９－０３－０５，某甲殴打民警。", (2019, 3)),  # noqa: RUF001
        ("二〇一九年十一月五日，某甲殴打民警。", (2019, 11)),
        ("2019年3月5日，民警抓获某甲时遭其殴打。", (2019, 3)),
        ("曾于2018年因盗窃被判刑。2022年5月1日，民警抓获某甲时，某甲咬伤民警。", (2022, 5)),
        ("2018年5月，某甲因犯盗窃罪，被某县人民法院判处有期徒刑一年。某甲咬伤民警。", None),
        ("2018年因吸毒被公安局行政拘留十日。某甲咬伤民警。", None),
        ("2016年5月1日，因不满民警处罚，某甲殴打民警。", (2016, 5)),
        ("2016年5月1日，某甲因违章被处罚时，推打交警。", (2016, 5)),
        ("2016年5月1日，某甲因违章被处罚心生不满，推打交警。", (2016, 5)),
        ("2016年5月1日，某甲因琐事殴打民警，后被行政拘留。", (2016, 5)),
        ("2016年5月1日，某甲因殴打民警被行政拘留。", (2016, 5)),
        ("2016年5月1日，因酒后闹事，被告人拒不接受处罚，咬伤民警。", (2016, 5)),
        ("某甲，1990年5月3日出生。某甲咬伤民警。", None),
        ("2020年12月，某甲酒后驾车。次年6月，某甲咬伤民警。", (2021, 6)),
        ("二O二一年元月，某甲咬伤民警。", (2021, 1)),
        ("某甲殴打民警，赔偿2000元。", None),
        ("2020年12月，某甲与邻居争吵。2021年6月3日，民警上门抓获某甲，某甲咬伤民警。", (2021, 6)),
        ("某甲咬伤民警。案发时间为2019年7月3日。", (2019, 7)),
        ("2020年5月，某甲殴打民警。2022年6月，某甲持刀刺伤民警。", (2022, 6)),
        ("2019年7月3日，某甲咬伤民警。2021年4月6日，某甲被列为网上逃犯。", (2019, 7)),
        ("2020年12月3日，某甲踢踹民警。2021年6月，某甲在超市窃取手机。", (2020, 12)),
        ("2020年12月3日，某甲踢踹民警。2021年6月，某甲又将辅警打伤。", (2021, 6)),
    ],
)
def test_the_month_of_the_last_event(text, month):
    [_, got] = latest_months(fold(tf.constant(["1999年", text]))).numpy()
    assert got == (12 * month[0] + month[1] if month else UNDATED)


@pytest.mark.parametrize(
    ("ending", "is_grave"),
    [
        ("与某乙相撞。某乙经抢救无效死亡。", True),
        ("追尾前车，致某乙重伤二级。某甲负主要责任，某乙负次要责任。", True),
        ("撞死了一个路人，负全责。", True),
        ("与某乙相撞，致其死亡。某甲负次要责任，某乙负主要责任。", False),
        ("与某乙相撞，致其死亡，双方负同等责任。", False),
        ("撞坏护栏，未造成人员死亡。", False),
        ("撞上护栏，致其本人重伤。", False),
        ("与某乙相撞，某乙死亡。某乙负主要责任，某甲负次要责任。", False),
        ("与某乙相撞，某乙死亡。某乙负次要责任，某甲负主要责任。", True),
        ("与货车相撞，致三人死亡，双方负同等责任。", True),
        ("撞倒行人，致一人轻伤，无重伤、死亡后果。", False),
        ("撞倒某乙，某乙未及时得到救治而死亡。", True),
        ("撞上护栏，致被告人某甲重伤。", False),
        ("撞上护栏，某甲对此死不承认。", False),
        ("追尾前车。某甲的母亲已死亡。", False),
        ("撞死某乙。5月2日，某甲投案，供述了醉酒驾驶的事实。", True),
        ("撞死路边一条狗。", False),
        ("被某乙追尾，某乙死亡。某乙负全部责任，某甲无责任。", False),
        ("撞死某乙，负全部责任，某乙无责任。", True),
        ("与货车相撞，致一人死亡三人受伤，双方负同等责任。", False),
        ("与客车相撞，致12人死亡，双方负同等责任。", True),
        ("撞死某乙。3月6日，经鉴定，某甲属醉酒驾驶。", True),
        ("撞死某乙。另查明，某乙无证驾驶，双方负同等责任。", False),
        ("撞死某乙。另查明，某甲曾因酒后驾驶被行政处罚。", True),
        ("撞倒马某，致马某死亡。", True),
        ("撞死两只羊。", False),
        ("因撞死某乙被刑事拘留。", True),
        ("因肇事致某乙重伤被吊销驾照。", True),
        ("撞伤某乙，致其轻伤。", False),
        ("到某乙家中，持刀将其杀死。", False),
        ("到某乙家，翻墙入院，致某乙惊吓死亡。", False),
        ("到某乙家，撞开房门，持刀捅刺某乙，致其死亡。", False),
        ("车辆侧翻，乘客某乙重伤。", True),
        ("撞上护栏后又驾车逃离，撞死某乙。", True),
        ("撞倒某乙。某乙于2019年3月5日死亡。2019年3月6日，某甲投案。", True),
        ("被查获。2019年3月5日，某甲驾驶货车撞倒某乙，致其死亡。", False),
        ("撞死某乙。另查明，某甲于1月3日醉酒驾车，撞坏护栏。", False),
        ("撞死某乙。经查，2019年3月5日某甲醉酒驾车，撞倒某乙，致其死亡。", True),
    ],
)
def test_a_crash_is_grave_if_the_driver_is_to_blame_for_a_death_or_a_serious_injury(
    ending, is_grave
):
    texts = fold(tf.constant(["", f"某甲醉酒驾车，{ending}".replace("某甲", "⦿")]))
    assert has_grave_crash(texts).numpy().tolist() == [False, is_grave]


def test_a_fatal_accident_needs_a_vehicle_to_be_a_crash():
    texts = fold(tf.constant(["某甲酒后操作吊机，发生事故，致某乙死亡。"]))
    assert has_grave_crash(texts).numpy().tolist() == [False]


@pytest.mark.parametrize(
    "text",  # What stands between « and » must go.
    [
        "某甲«曾因犯抢劫罪于2015年被判处有期徒刑三年».某甲窃车.",
        "某甲,2012年«因犯强奸罪、抢夺罪被青禾县人民法院判处有期徒刑四年»,2016年释放.",
        "某甲«曾因贩卖毒品被判刑»后又窃车.",
        "某甲«有诈骗前科»,窃车一辆.",
        "某甲«因犯掩饰、隐瞒犯罪所得罪,于2015年3月2日被判处拘役»,服刑期间脱逃.",
        "«有诈骗前科»,窃车.",
        "窃车,«曾因抢劫被判刑».",
        "某甲获悉某乙因犯抢劫罪被判刑仍为其提供住处.",
        "王小明2023年5月因醉驾被判刑.",
        "某甲曾因非法行医被行政处罚两次,再次行医.",
        "某甲因涉嫌盗窃罪被刑事拘留.",
        "某甲«曾因盗窃被判刑»又持刀抢劫某乙.",
        "某甲明知某乙因犯抢劫罪被判处有期徒刑仍为其提供住处.",
        "某甲无前科,因醉驾会被判刑吗?",
        "某甲2023年5月因醉驾被判刑.",
        "被告人张某某于2021年因盗窃被判处有期徒刑一年.",
    ],
)
def test_earlier_convictions_are_removed(text):
    facts = without_criminal_records(fold(tf.constant(["", re.sub("[«»]", "", text)])))
    assert decoded(facts) == ["", re.sub("«.*?»", "", text)]
