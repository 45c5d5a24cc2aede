"""Ranking by words in many languages, and its fusion with a ranking by meaning."""

import random

import numpy as np
import pytest

from perdure.store import words
from perdure.store.ranking import WordIndex, best_texts, by_words, fused, refined, weight_of_meaning

TEXTS = {
    "english": "Refunds are paid within five days of the return.",
    "acronym": "Ask IT for a new laptop.",
    "pronoun": "It rains when it is cold.",
    "german": "Die Rückerstattungsfrist für eine Bestellung ist zwei Wochen.",
    "german other": "Die Lieferung kommt mit der Post und kostet nichts.",
    "french": "Les colis endommagés sont remboursés dans la semaine.",
    "spanish": "La devolución de los pedidos es gratuita para el cliente.",
    "russian": "Мы возвращаем деньги за книги в течение недели и без вопросов.",
    "chinese": "退款将在五个工作日内到账。",
    "chinese other": "我们的猫喜欢在周末睡觉。",
    "japanese": "パスワードを忘れた場合は再設定できます。",
    "korean": "환불은 영업일 기준 오일이 걸립니다.",
    "thai": "การคืนเงินใช้เวลาห้าวันทำการ",
    "arabic": "يتم استرداد المبلغ في خمسة أيام من الطلب.",
    "hindi": "पैसे की वापसी में पाँच दिन लगते हैं।",
    "hyphenated": "A war\u00adranty lasts for the ﬁrst year.",
}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("how long does a refund take", "english"),
        ("HOW LONG DOES IT TAKE TO REFUND", "english"),
        ("IT", "acronym"),
        ("Erstattung", "german"),
        ("Wann kommen die Lieferungen?", "german other"),
        ("remboursement", "french"),
        ("devolucion", "spanish"),
        ("книга", "russian"),
        ("退款要多久", "chinese"),
        ("猫", "chinese other"),
        ("ﾊﾟｽﾜｰﾄﾞの再設定", "japanese"),
        ("환불 기간", "korean"),
        ("คืนเงินกี่วัน", "thai"),
        ("مَبلغ", "arabic"),
        ("वापसी कब", "hindi"),
        ("warranty", "hyphenated"),
        ("first", "hyphenated"),
        ("Versicherung", None),
        ("what is the", None),
        ('" OR * (', None),
    ],
)
def test_a_query_finds_its_text(query, found):
    best = best_texts(list(TEXTS.values()), query, 1)
    assert [list(TEXTS)[place] for place in best] == ([found] if found else [])


def test_a_rare_word_outweighs_a_repeated_common_one():
    texts = ["order order order", "order zeppelin", *["order form"] * 20]
    assert best_texts(texts, "order zeppelin", 3) == [1, 0, 2]


def test_scores_depend_neither_on_parts_nor_on_texts_that_are_not_allowed():
    def scores(*parts):
        indexed = [
            (
                WordIndex.of([words.packed_terms(text.lower(), "english") for text in part]),
                np.array([text.islower() for text in part]),
            )
            for part in parts
        ]
        hits = by_words(indexed, words.wanted_terms("tea cup", ["english"]), 10)
        return {parts[part][text]: round(score, 5) for part, text, score in hits}

    whole = scores(["tea", "tea cup", "milk"])
    assert list(whole) == ["tea cup", "tea"]
    assert scores(["tea", "CUP CUP"], ["TEA", "milk", "tea cup"], ["THE"]) == whole


def blended(by_word, by_meaning, total):
    weight = weight_of_meaning(by_word, by_meaning, (), total)
    return list(fused(by_word, by_meaning, (), total, weight))


def best_fused(best_by_word, nearest):
    by_word = {text: best_by_word * (1 - text / 100) for text in range(50)}
    by_meaning = {text: 0.9 - rank / 200 for rank, text in enumerate(nearest)}
    return blended(by_word, by_meaning, 5000)[:5]


def test_meaning_reorders_words_only_if_the_two_agree_more_than_by_chance():
    assert best_fused(0.5, random.Random(1).sample(range(5000), 100)) == [0, 1, 2, 3, 4]
    assert best_fused(0.5, [4, 100, 101, 3, 2, *range(5, 100)])[0] == 4


def test_meaning_leads_where_only_stray_words_match():
    assert best_fused(0.1, range(1000, 1100))[0] == 1000


def test_the_best_texts_draw_their_like_after_them():
    best = {f"best {number}": [1, 1, 0] for number in range(3)}
    ranked = refined([1, 0, 0], best | {"zero": [0, 0, 0], "other": [1, 0, 1], "like": [1, 1.2, 0]})
    assert list(ranked)[3:] == ["like", "other", "zero"]


@pytest.mark.parametrize("dimensions", [0, 8, 64])
def test_a_poor_model_costs_a_search_by_words_next_to_nothing(dimensions):
    """With no dimensions its vectors are random. Otherwise they count words, in few buckets."""
    chance = np.random.default_rng(0)
    frequencies = 1 / np.arange(1, 3001)
    texts = chance.choice(3000, (500, 60), p=frequencies / frequencies.sum())
    queries = [[*chance.choice(text, 4), chance.integers(3000)] for text in texts[:300]]

    def spelt(numbers):
        return " ".join(f"w{number}" for number in numbers)

    def vector(numbers):
        counts = np.bincount(np.array(numbers) % (dimensions or 1), minlength=dimensions)
        found = counts if dimensions else chance.standard_normal(32)
        return found / np.linalg.norm(found)

    index = WordIndex.of([words.packed_terms(spelt(text), "english") for text in texts])
    vectors, gains = np.array([vector(text) for text in texts]), np.zeros(2)
    for right, query in enumerate(queries):
        wanted = words.wanted_terms(spelt(query), ["english"])
        by_word = {t: score for _, t, score in by_words([(index, np.ones(500, bool))], wanted, 100)}
        cosines = vectors @ vector(query)
        by_meaning = {int(text): cosines[text] for text in np.argsort(-cosines)[:100]}
        rankings = [list(by_word)[:10], blended(by_word, by_meaning, 500)[:10]]
        gains += [1 / np.log2(each.index(right) + 2) if right in each else 0 for each in rankings]
    assert gains[1] >= 0.98 * gains[0] > 150
