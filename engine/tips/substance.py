"""Faults in what a question says: the details that a helper would have to ask for first."""

import re

from ..markup import Kind
from .cues import (
    BROAD_TOPICS,
    CIRCUMSTANCE,
    CODE_SIGNS,
    COMPLAINT,
    SYMPTOM,
    asks_in_general,
    content_words,
    reports_error,
    reports_trouble,
    shows_error,
    title_explains,
)
from .model import needs_of
from .question import PostedQuestion, Question, words_of

# How sure the question model must be: of a fault alone, and of one that the wording shows too.
_SURE, _LIKELY = 0.6, 0.3
_ERROR_LIKELY = 0.45  # An error is often retold in words that no pattern knows.
_FEW_WORDS = 3
_PHRASE = re.compile(r"(?<!\S)(?:[A-Za-z\d']+[,?]?(?: |$)){4}")
_QUOTATION = re.compile(r'"[^"\n]{12,}"')

_GREETING = (
    r"(?:hi+|hey+|hello+|yo|good (?:morning|afternoon|evening)|guys|all|everyone|folks|team|there|so|um+|ok|sorry"
    r"|please|pls|plz|thanks|thank you|in advance|excuse me|quick question|urgent|asap|i'?m new(?: here)?)"
)
_SOMEONE = r"(?:(?:any|some) ?(?:one|1|body)|you(?: guys)?|u|who)(?: (?:in )?here| of you)?"
_TOPIC = r"(?: (?!(?:how|why|what|when|where|which|if|whether|to|that|is|are|for|in|on|with|of|and|or)\b)\S+){1,3}"
_ABOUT = rf"(?: (?:with|about|on|in|at|regarding)(?: my| a| an| some)?{_TOPIC})?"
_ASKING_TO_ASK = re.compile(
    rf"(?:{_GREETING} )*(?:"
    rf"(?:(?:can|could|may) i|is it ok(?:ay)? (?:if i|to)|is this (?:the right|a good) (?:place|channel) to)"
    rf" ask(?: you)?(?: something| for help|(?: an?| some)?(?: \S+){{0,2}} questions?)?(?: here)?{_ABOUT}"
    rf"|(?:(?:can|could|would|will|is|is there) )?{_SOMEONE}(?: please| pls)?"
    rf"(?: (?:who |that )?can| able to| willing to| free to| available to)? (?:help|assist)(?: me)?(?: out)?{_ABOUT}"
    rf"|(?:(?:is|are|is there|does|do) )?{_SOMEONE}(?: who| that)?(?: is)?"
    rf" (?:(?:good|familiar|experienced|(?:ha(?:ve|s)|with|got)(?: any| some)? experience){_ABOUT}"
    rf"|(?:knows?(?: about)?|uses?)(?! (?:an?|the|any|this)\b){_TOPIC}|around|online|here|there|available|awake|free)"
    rf"|(?:(?:has|have) )?{_SOMEONE}(?: ever)? (?:used|worked with){_TOPIC}"
    rf"|(?:are there |is there )?any(?: \S+){{1,2}} (?:experts?|gurus?|devs|pros|people|users)"
    r"(?: here| around| online)?"
    rf"|(?:i )?(?:have|got|have got|'ve got) an?(?: \S+){{0,2}} (?:question|problem|doubt|issue){_ABOUT}"
    rf"|(?:(?:i )?(?:really )?need|(?:can|could) i (?:get|have))(?: some| a little)? help{_ABOUT}"
    rf"|help(?: me)?|(?:dm|pm) me"
    rf")(?: {_GREETING}| here| real quick)*"
)
_ONLY_GREETING = re.compile(rf"{_GREETING}(?: {_GREETING})*")
_CLAUSE_END = re.compile(r"[?!,;\n]|\.(?!\w)")

_WANTS_A_PERSON = re.compile(r"\b(?:(?:dm|pm) me|need some ?(?:one|body))\b")
_CODE_MEANT = re.compile(
    r"\b(?:(?:wrong with|fix|debug|check|review|look at|(?:error|bug|mistake|problem) (?:in|with)|here is|here's)"
    r" (?:my|this) (?:code|script)\b(?!')"
    r"|(?:my|this) (?:code|script) (?:is ?n[o']?t|does ?n[o']?t|won'?t|not) (?:work|run))"
)
_ASKS_FOR_A_WAY = re.compile(r"\b(?:how|where|which)\b[^.?!\n]{0,60}\b(?:debug|check|review|look at) (?:my|this)\b")
_EXERCISE = re.compile(
    r"(?:^|[.:?] |\d\) )(?:please )?(?:write|implement|create|develop|design) an? (?:[\w+#]+ ){0,2}"
    r"(?:program|function|method|script|algorithm|query) (?:that|to|which|in|for|called|named)\b"
    r"(?![^.\n]{0,200}\?)"
    r"|\b(?:give|send) me (?:the |a |full |complete |source )+code\b|\bdo my (?:homework|assignment)\b",
    re.M,
)
_ATTEMPT = re.compile(r"\b(?:tried|attempt|so far|stuck|my (?:approach|idea|solution)|i (?:think|thought|wrote|know))")


def ask_to_ask(question: Question) -> bool:
    """Every clause is a greeting or a request for attention, and the title does not ask the question either."""
    if not question.is_only_words or len(question.lowered) > 200:
        return False
    clauses = [" ".join(words_of(clause)) for clause in _CLAUSE_END.split(question.lowered)]
    if title_explains(question) or not any(clauses):
        clauses.append(" ".join(words_of(question.title[:200])))
    requests = [clause for clause in clauses if clause and not _ONLY_GREETING.fullmatch(clause)]
    return bool(requests) and all(map(_ASKING_TO_ASK.fullmatch, requests))


def _says_nothing(question: Question) -> bool:
    return len(question.lowered) < 200 and BROAD_TOPICS.issuperset(content_words(question.words))


def only_screenshot(question: Question) -> bool:
    has_text = question.has_code or question.trace_lines or question.kinds & {Kind.INLINE_CODE, Kind.QUOTE, Kind.FILE}
    return Kind.IMAGE in question.kinds and not has_text and _says_nothing(question)


def picture_of_text(question: PostedQuestion) -> bool:
    """An asker who quotes the message has given the text already."""
    if Kind.IMAGE not in question.kinds or _QUOTATION.search(question.written):
        return False
    return question.english and needs_of(question).text_for_picture >= 0.5


def no_description(question: Question) -> bool:
    """Code, a file or a bare title, with no word on what is wanted. An error message speaks for itself."""
    if len(question.code_lines) == 1 and _PHRASE.search(question.code_lines[0]):
        return False  # The description shares its line with the code.
    something_posted = question.has_code or Kind.FILE in question.kinds or (question.title and question.is_only_words)
    return (
        bool(something_posted) and _says_nothing(question) and not (title_explains(question) or shows_error(question))
    )


def may_say_too_little(question: PostedQuestion, least: float) -> bool:
    return question.english and needs_of(question).details >= least and not asks_in_general(question)


def _lacks_details(question: PostedQuestion, least: float) -> bool:
    return may_say_too_little(question, least) and not shows_error(question)


def _names_symptom(question: PostedQuestion, said: str) -> bool:
    """In "the app always crashes", a symptom's word has nothing to describe."""
    if CIRCUMSTANCE.search(said):
        return True
    if not SYMPTOM.search(said):
        return False
    is_bare = question.is_only_words and len(content_words(words_of(said))) <= _FEW_WORDS
    return not (is_bare and reports_trouble(question) and may_say_too_little(question, _SURE))


def missing_error(question: PostedQuestion) -> bool:
    if question.points_elsewhere or any(hint in question.lowered for hint in ("attach", "following error", "below")):
        return False  # It may be there, or on its way.
    return reports_error(question) and _lacks_details(question, _ERROR_LIKELY)


def doesnt_work(question: PostedQuestion) -> bool:
    """A complaint with no error, no symptom and no word on what should have happened."""
    said = f"{question.title.lower()}\n{question.lowered}"
    if question.points_elsewhere or not COMPLAINT.search(said) or _names_symptom(question, said):
        return False
    return _lacks_details(question, _LIKELY)


def few_details(question: PostedQuestion) -> bool:
    """The model decides, unless the question names a symptom, or a link or a file may hold the details."""
    said = f"{question.title.lower()}\n{question.lowered}"
    if question.kinds & {Kind.LINK, Kind.FILE, Kind.QUOTE} or _names_symptom(question, said) or not said.strip():
        return False
    if title_explains(question) and not content_words(question.words) and not COMPLAINT.search(said):
        return False  # The title asks the whole question.
    least = _LIKELY if _WANTS_A_PERSON.search(said) else _SURE
    return _lacks_details(question, least) and needs_of(question).nonquestion < 0.5


def missing_code(question: Question) -> bool:
    if not question.is_only_words or len(question.lowered) > 400 or CODE_SIGNS.search(question.written):
        return False
    return _CODE_MEANT.search(_ASKS_FOR_A_WAY.sub("", question.lowered)) is not None


def no_attempt(question: Question) -> bool:
    if question.has_code or question.points_elsewhere:
        return False
    return bool(_EXERCISE.search(question.lowered)) and not _ATTEMPT.search(question.lowered)
