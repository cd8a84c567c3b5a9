import pytest
from msgspec.structs import replace

from answerpin.engine.community.evidence import ResponseRates, acceptability
from answerpin.engine.community.labels import weigh
from answerpin.engine.community.validation import labels_wanted
from tests.engine import guild


def unmarked(count, start=0):
    return guild.threads(count, start, accepted=())


def worth(contexts):
    return sum(label.weight for label in weigh(contexts) if label)


def test_a_mark_silences_votes_and_outweighs_any_number_of_them():
    (one,), votes = unmarked(1), [("mark", f"voter{n}", "r1") for n in range(50)]
    assert worth([guild.context(one, *votes)]) < 1
    (label,) = weigh([guild.context(one, ("mark", "asker0", "r0"), *votes)])
    assert (label.accepted, label.weight) == ({"r0"}, 1)


def test_pressing_again_adds_nothing_and_undo_removes_the_label():
    (one,) = unmarked(1)
    assert (
        worth([guild.context(one, *[("mark", "zed", "r1")] * 9)])
        == worth([guild.context(one, ("mark", "zed", "r1"))])
        > 0
    )
    assert worth([guild.context(one, ("mark", "asker0", "r1"), ("undo", "asker0", ""))]) == 0


def test_a_vote_for_ones_own_reply_is_no_label():
    (one,) = unmarked(1)
    assert worth([guild.context(one, ("mark", one.replies[0].author, "r0"))]) == 0


def test_each_kind_of_person_is_capped():
    many = unmarked(400)
    assert worth([guild.context(t, ("mark", "zed", "r0")) for t in many]) == pytest.approx(2)
    assert worth([guild.context(t, ("mark", "mod", "r0")) for t in many]) == pytest.approx(100)
    own = [replace(t, question=replace(t.question, author="zed")) for t in many]
    assert worth([guild.context(t, ("mark", "zed", "r0")) for t in own]) == pytest.approx(15)
    assert worth([guild.context(replace(t, accepted=("r0",))) for t in own]) == pytest.approx(15)


def test_one_member_cannot_steer_the_model():
    spam = [guild.context(t, ("mark", "zed", "r0")) for t in unmarked(300, 60)]
    assert labels_wanted(guild.examples(spam)) == 40
    ranker, _ = guild.trained([*guild.threads(60), *spam])
    assert guild.top1(ranker, guild.threads(50, 900)) == 1


def test_a_word_about_the_whole_thread_is_a_label():
    said = [("solved", "asker0", ""), ("nonquestion", "mod", ""), ("solved", "zed", "")]
    solved, nonquestion, bystanders = weigh([guild.context(*each) for each in zip(unmarked(3), said, strict=True)])
    assert (solved.declared, solved.accepted, nonquestion.declared, bystanders) == (
        "solved",
        set(),
        "nonquestion",
        None,
    )


def test_what_each_kind_of_feedback_says_of_a_reply():
    (one,), rates = unmarked(1), ResponseRates(marked=0.5, tagged=0, rejected=0.5)

    def of_r0(*said, **options):
        (example,) = guild.examples([guild.context(one, *said)], guild.Base((0.85, 0.85)), **options)
        return acceptability(example, rates, example.ranking)["r0"]

    assert of_r0(("mark", "asker0", "r0")) > 0.999
    assert max(of_r0(("reject", "asker0", "r0")), of_r0(("nonquestion", "mod", ""))) < 0.001
    assert 0.5 < of_r0(("mark", "asker0", "r1")) < of_r0() < 0.85 < of_r0(("solved", "asker0", ""))
    assert of_r0(live=True) > of_r0()


def test_silence_says_little_where_few_give_feedback():
    rare = guild.examples([*guild.threads(5), *unmarked(95, 5)])
    usual = guild.examples([*guild.threads(75), *unmarked(25, 75)])
    prior = rare[-1].ranking.probability("r0")
    assert acceptability(rare[-1], ResponseRates.of(rare), rare[-1].ranking)["r0"] == pytest.approx(prior, abs=0.01)
    assert acceptability(usual[-1], ResponseRates.of(usual), usual[-1].ranking)["r0"] < prior - 0.15
