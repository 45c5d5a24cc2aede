"""Ranking by words in many languages, and its fusion with a ranking by meaning."""

import random

import numpy as np
import pytest

from perdure.store import words
from perdure.store.ranking import WordIndex, best_texts, by_words, fused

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


def test_meaning_reorders_words_only_if_the_two_agree_more_than_by_chance():
    by_word = {text: 10 - text / 10 for text in range(50)}

    def best(nearest):
        by_meaning = {text: 0.9 - rank / 200 for rank, text in enumerate(nearest)}
        return list(fused(by_word, by_meaning, (), 5000))[:5]

    assert best(random.Random(1).sample(range(5000), 100)) == [0, 1, 2, 3, 4]
    assert best([15, *range(100, 180), *range(15)])[0] == 15
