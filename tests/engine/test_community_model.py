import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from answerpin.engine.community import files, fitting
from answerpin.engine.community.model import CommunityModel, CommunityRanker, FitSettings, fingerprint
from answerpin.engine.community.validation import labels_wanted
from answerpin.engine.evaluation.claims import Tally
from answerpin.engine.policy.precision import for_precision
from answerpin.engine.policy.simulate import claims
from answerpin.engine.predictions import RankedReply, Ranking, Thresholds
from answerpin.engine.threads import Post, Reaction
from answerpin.models.errors import AnswerpinError
from answerpin.models.files import ModelFile
from tests.engine import guild

NEW = 900
SETTINGS = FitSettings((), content=True, pin_precision=0.93)


@pytest.fixture(scope="module")
def ranker():
    return guild.trained(guild.threads(120, word="frobnicate"))[0]


def with_replies(thread, change):
    return replace(thread, replies=tuple(replace(reply, **change(thread, reply)) for reply in thread.replies))


def liked(thread):
    like = (Reaction(thread.question.author, "👍"),)
    return with_replies(thread, lambda t, reply: {"reactions": like if reply.id in t.accepted else ()})


@pytest.mark.parametrize(
    "make",
    [
        guild.thread,
        lambda n: guild.thread(n, expert=None, word="frobnicate"),
        lambda n: liked(guild.thread(n, expert=None)),
    ],
    ids=["helper", "wording", "reactions"],
)
def test_it_learns_what_gives_the_solution_away(make):
    ranker, verdict = guild.trained(map(make, range(120)))
    later = [make(number) for number in range(NEW, NEW + 60)]
    assert verdict.better
    assert guild.top1(ranker.base, later) < 0.5 < 0.85 < guild.top1(ranker, later)


def fitted(items, base):
    """With corrections, whether or not a trial would keep them."""
    return CommunityRanker(
        base, base.thresholds, CommunityModel(fitting.fit(guild.examples(items, base)), None, SETTINGS)
    )


@pytest.mark.parametrize("verb", ["reject", "nonquestion"])
def test_rejections_and_not_a_question_teach_too(verb):
    def lone(thread):
        return replace(thread, replies=tuple(r for r in thread.replies if r.id in thread.accepted), accepted=())

    bad = [guild.context(t, (verb, t.question.author, t.replies[0].id)) for t in map(lone, guild.threads(40))]
    ranker = fitted([*bad, *map(lone, guild.threads(80, 40, expert=None))], guild.Base())
    assert guild.top1(ranker, guild.threads(40, NEW)) < 0.1


def test_solved_tags_that_name_no_reply_teach_too():
    tagged = [guild.context(t, ("solved", t.question.author, "")) for t in guild.threads(80, accepted=())]
    ranker = fitted([*tagged, *guild.threads(40, 80, expert=None, accepted=())], guild.Base())
    with_sage, without = (ranker.rank(guild.thread(NEW, expert=expert)) for expert in ("sage", None))
    assert with_sage.none < without.none - 0.01


def test_several_accepted_replies_all_count():
    both = [replace(t, accepted=(*t.accepted, "r1" if t.accepted == ("r0",) else "r0")) for t in guild.threads(120)]
    ranker, verdict = guild.trained(both)
    assert verdict.better
    assert all(ranker.rank(t).replies[0].id in {*t.accepted, "r0"} for t in guild.threads(40, NEW))


@pytest.mark.parametrize("span", [(0.4, 0.7), (0.05, 0.99)], ids=["unsure base", "overconfident base"])
def test_shuffled_labels_are_refused(span):
    shuffled = (guild.shuffled(guild.threads(60), seed) for seed in range(4))
    assert not any(guild.trained(some, guild.Base(span), content=False)[1].better for some in shuffled)


def test_a_model_is_compared_only_on_threads_that_it_has_not_seen(ranker):
    old, seen = guild.threads(120, word="frobnicate"), {f"t{number}" for number in range(120)}
    assert labels_wanted(guild.examples([*old, *guild.threads(5, 120)]), seen) == 15
    same = guild.trial([*old, *guild.threads(30, 120, word="frobnicate")]).against(ranker.model, seen)
    assert (same.tested, same.better) == (30, False)
    assert guild.trial([*old, *guild.threads(90, 120, expert=None, word="zap")]).against(ranker.model, seen).better


def served(base, right_from, count=300, start=0):
    """Threads of one reply, which is right if the base gives it `right_from`. The asker marks or rejects it."""
    for thread in guild.threads(count, start, expert=None):
        thread = replace(thread, replies=thread.replies[:1], accepted=())
        verb = "mark" if base.rank(thread).probability("r0") >= right_from else "reject"
        yield guild.context(thread, (verb, thread.question.author, "r0"))


def tally(ranker, contexts):
    return Tally.of((claims(c.thread, ranker, guild.CHANNEL), c.feedback.accepted) for c in contexts)


@pytest.mark.parametrize("confirmed", [False, True], ids=["suggestions", "pins"])
def test_it_stops_making_the_claims_that_members_reject(confirmed):
    base = guild.Base((0.75, 1), confirmed=confirmed)
    ranker, verdict = guild.trained(served(base, 0.9), base, live=True)
    before, after = (tally(each, served(base, 0.9, 200, NEW)) for each in (base, ranker))
    assert verdict.better
    assert after.threads_with_a_wrong_claim < before.threads_with_a_wrong_claim / 3
    assert after.right_pins >= 0.8 * before.right_pins


def test_what_it_reports_is_what_members_would_have_seen():
    base = guild.Base((0.75, 1), confirmed=True)
    seen, verdict = tally(base, served(base, 0.9)), guild.trained(served(base, 0.9), base, live=True)[1]
    assert (verdict.rival.right_pins, verdict.rival.wrong_claims) == (seen.right_pins, seen.threads_with_a_wrong_claim)


def test_it_pins_more_where_the_base_is_too_cautious():
    base = guild.Base((0.6, 1), confirmed=True)
    ranker, verdict = guild.trained(served(base, 0.65), base, live=True)
    before, after = (tally(each, served(base, 0.65, 200, NEW)) for each in (base, ranker))
    assert verdict.better
    assert after.right_pins > 1.5 * before.right_pins
    assert after.right_pins >= 0.9 * after.pins


def test_it_changes_nothing_where_the_base_is_right():
    base = guild.Base((0.6, 1))
    ranker, verdict = guild.trained(served(base, 0.8, 100), base, live=True)
    assert (verdict.better, ranker.thresholds, ranker.model.corrections) == (False, base.thresholds, None)


def test_a_few_rejections_at_every_probability_do_not_end_suggestions():
    base = guild.Base((0.8, 1))
    threads = [context.thread for context in served(base, 0)]
    said = [(thread, "mark" if number % 8 else "reject") for number, thread in enumerate(threads)]
    contexts = [guild.context(thread, (verb, thread.question.author, "r0")) for thread, verb in said]
    ranker = guild.trained(contexts, base, live=True)[0]
    assert tally(ranker, served(base, 0, 100, NEW)).right_suggestions >= 30


def test_history_that_nobody_saw_does_not_hide_rejections():
    base = guild.Base((0.75, 1))
    unseen = guild.threads(400, 300, expert=None, accepted=())
    contexts = [*served(base, 0.9, 80), *(replace(thread, replies=thread.replies[:1]) for thread in unseen)]
    ranker = guild.trained(contexts, base, content=False)[0]
    before, after = (tally(each, served(base, 0.9, 100, NEW)) for each in (base, ranker))
    assert after.threads_with_a_wrong_claim < before.threads_with_a_wrong_claim / 2


def test_a_higher_precision_raises_the_pin_threshold_alone():
    own = Thresholds(0.86, 0.8)
    assert for_precision(own, 0.93, 0.93) == own
    assert for_precision(own, 0.965, 0.93) == Thresholds(pytest.approx(0.93), 0.8)
    assert for_precision(own, 0.5, 0.93).pin == 0.5


def test_marked_threads_alone_never_make_a_thread_look_more_solved(ranker):
    for thread in guild.threads(20, NEW, word="frobnicate"):
        for prefix in map(thread.prefix, range(1, 4)):
            assert ranker.rank(prefix).replies[0].probability <= 1 - ranker.base.rank(prefix).none + 1e-9


def mostly_marked(threads):
    return [t if number % 5 else replace(t, accepted=()) for number, t in enumerate(threads)]


def test_another_language_is_acted_on_only_after_enough_labels():
    deaf, new = guild.Base((0.05, 0.1), understood=False), guild.thread(NEW)
    assert not fitted(mostly_marked(guild.threads(30)), deaf).rank(new).understood
    ranking = fitted(mostly_marked(guild.threads(150)), deaf).rank(new)
    assert ranking.understood
    assert ranking.probability(new.accepted[0]) > 0.6


def test_an_untried_reply_is_not_pinned_unless_the_asker_reacts():
    base, new = guild.Base((0.86, 0.9)), guild.thread(NEW)
    by_helper, by_reaction = (fitted(each, base) for each in (guild.threads(60), map(liked, guild.threads(60))))
    eager = CommunityRanker(base, Thresholds(0.5, 0.5), by_helper.model)
    assert claims(new, eager, guild.CHANNEL) == (set(), set(new.accepted))
    assert claims(liked(new), by_reaction, guild.CHANNEL).pins == set(new.accepted)
    assert by_reaction.rank(liked(new)).replies[0].reasons == ("so", "the asker reacted to it")


def test_what_the_base_rules_out_stays_out(ranker):
    thread = guild.thread(NEW, expert=None)
    thanks = Post("thanks", "You can frobnicate it", "sage", reactions=(Reaction(thread.question.author, "👍"),))
    assert ranker.rank(replace(thread, replies=(*thread.replies, thanks))).probability("thanks") < 0.01


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from([None, "sage", f"asker{NEW}", "bo"]), st.text(max_size=20)), max_size=40))
def test_any_thread_gets_a_whole_ranking(ranker, said):
    thread = guild.thread(NEW, replies=tuple(Post(str(n), body, author) for n, (author, body) in enumerate(said)))
    ranking = ranker.rank(thread)
    chances = [reply.probability for reply in ranking.replies]
    assert sorted(reply.id for reply in ranking.replies) == sorted(reply.id for reply in thread.replies)
    assert chances == sorted(chances, reverse=True)
    assert all(0 <= chance <= 1 - ranking.none + 1e-9 for chance in chances)


def test_without_content_the_text_changes_nothing():
    draw = random.Random(0)

    def scrambled(thread):
        thread = with_replies(thread, lambda *_: {"body": "¿qué? `x` https://a.example " * draw.randrange(9)})
        return replace(thread, title="otro", question=replace(thread.question, body="Привет, как это сделать?"))

    some, later = guild.threads(60, word="frobnicate"), guild.thread(NEW, word="frobnicate")
    plain, other = (guild.trained(each, content=False)[0] for each in (some, map(scrambled, some)))
    assert files.to_file(plain.model, {}).meta == files.to_file(other.model, {}).meta
    assert plain.model.corrections.wording.ngrams.size == 0
    assert plain.rank(later) == other.rank(scrambled(later))


def test_a_base_is_known_again_on_another_processor(ranker):
    assert ranker.model.settings.has_base(fingerprint(guild.Base((0.42, 0.72))))
    assert not ranker.model.settings.has_base(fingerprint(guild.Base((0.5, 0.8))))
    assert not ranker.model.settings.has_base(fingerprint(guild.Base(thresholds=(0.86, 0.8))))


def first_format():
    return files.from_file(ModelFile.load(Path(__file__).with_name("layer-format-1.npz"), files.KIND, 1), "it")


def test_on_another_base_it_is_never_surer_and_leaves_confirmed_replies_alone(ranker):
    unsure, confirming, later = guild.Base((0.7, 0.9)), guild.Base(confirmed=True), guild.threads(20, NEW)
    assert guild.top1(CommunityRanker(unsure, unsure.thresholds, ranker.model, is_stale=True), later) > 0.9
    for model in (ranker.model, first_format()):
        for thread in later:
            ranking = CommunityRanker(unsure, unsure.thresholds, model, is_stale=True).rank(thread)
            assert all(reply.probability <= unsure.rank(thread).probability(reply.id) for reply in ranking.replies)
            assert ranking.replies[0].probability == unsure.rank(thread).probability(ranking.replies[0].id)
            assert CommunityRanker(confirming, None, model, is_stale=True).rank(thread) == confirming.rank(thread)


def reread(file):
    return files.from_file(ModelFile.from_bytes(file.to_bytes(), files.KIND, files.FORMAT, "it"), "it")


def test_a_model_survives_its_file(ranker):
    thread, model = guild.thread(NEW, word="frobnicate"), reread(files.to_file(ranker.model, {}))
    best = CommunityRanker(ranker.base, model.thresholds, model).rank(thread).replies[0]
    assert (model.thresholds, model.settings) == (ranker.thresholds, ranker.model.settings)
    assert best.probability == pytest.approx(ranker.rank(thread).replies[0].probability)
    plain = CommunityModel(None, Thresholds(0.9, 1), SETTINGS)
    assert reread(files.to_file(plain, {})) == plain


def test_a_model_with_an_unknown_feature_is_refused(ranker):
    file = files.to_file(ranker.model, {})
    file.meta["corrections"]["features"]["telepathy"] = 1.0
    with pytest.raises(AnswerpinError, match="upgrade answerpin"):
        reread(file)


class SoftmaxBase:
    """Like the first release's base, it shares one probability out among the replies and "none"."""

    thresholds = Thresholds(pin=0.85, suggest=0.6)

    def rank(self, thread):
        odds = {reply.id: random.Random(thread.id + reply.id).uniform(0.5, 1) for reply in thread.replies}
        total = 1 + sum(odds.values())
        replies = [RankedReply(reply, odd / total) for reply, odd in odds.items()]
        return Ranking(tuple(sorted(replies, key=lambda reply: -reply.probability)), 1 / total)


def test_a_model_of_the_first_format_still_means_the_same():
    """Its weights are random, so that a change to any feature shows. Operators hold such models: never remake it."""
    base, model = SoftmaxBase(), first_format()
    ranking = CommunityRanker(base, model.thresholds, model).rank(guild.busy_thread())
    expected = {"3": 0.21555, "2": 0.19364, "5": 0.18747, "1": 0.18254, "4": 0.08486}
    assert model.settings.has_base(fingerprint(base))
    assert {reply.id: reply.probability for reply in ranking.replies} == pytest.approx(expected, abs=1e-4)


def test_threads_without_authors_times_or_text_can_be_learned_from():
    bare = [with_replies(t, lambda *_: {"author": None, "created": None, "body": ""}) for t in guild.threads(45)]
    assert guild.trained(bare, content=False)[1].tested == 45
