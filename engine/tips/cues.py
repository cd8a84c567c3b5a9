"""Signs in a question's wording, which the tips' rules and their model both read."""

import re

from ..markup import Kind
from .lines import INLINE, PICTURE
from .question import Question, word_set, words_of

# Words that say that something is wrong, or ask for help, without saying with what.
_PLEAS = word_set(
    """advice asap assistance broken bug confused doubt error errors halp help helpp hlp issue issues mistake problem
    problems question questions sos stuck trouble urgent urgently work working works wrong aide aiuto ajuda ayuda duda
    erreur erro fehler frage hilfe pomocy problema probleme problème pregunta вопрос ошибка помогите помощь проблема
    求助 問題 问题"""
)
FILLER = _PLEAS | word_set(
    """a about again all am an and another any anybody anyone app appreciated are assignment at basic be beginner
    below big bot but can can't cannot cant code coding could do does doesn't doesnt doing don't dont everyone explain
    explanation facing find fix following for from get getting gives going good got guys happen happened happening
    happens has have having hello here hey hi homework how i i'm idea ideas idk im image in is isn't isnt it it's its
    just keep kindly know little lol look me mean means my need needed new newbie no noob not of on one out pic
    picture please pls plz program programming project quick really regarding required run running screenshot script
    see should simple small so solve some somebody someone something strange stupid task tell test thank thanks that
    the there these thing this thx to u understand up very wanted weird what what's whats when where why will with
    won't wont would you"""
)
BROAD_TOPICS = word_set("""c c# c++ css go html java javascript js linux php python ruby rust sql windows""")
_PRECISE = re.compile(r"\d|\w[_.]\w|[a-z][A-Z][a-z]|\w{14}|\w(?i:error|exception)|[\"`]")
MY_CODE = re.compile(r"\b(?:my|this|following|below) (?:\S+ )?(?:code|program|script)\b")

SYMPTOM = re.compile(
    r"\b(?:expect|instead|should (?!i\b)|supposed|output|result|return|print(?!er)|show|display|say|said|throw|gives?\b"
    r"|giving|(?:i get|i got|getting)(?! (?:an? |some )?(?:issue|problem))"
    r"|blank|empty|nothing|null|undefined|always|only"
    r"|when (?!i (?:run|try|start|do|use)\b)|after|unless|anymore"
    r"|(?:not|n'?t) (?:see|appear|render|visible|load|open|start|change|update)"
    r"|because|fails? (?:to|with)|how (?:to|do i|can i) (?!fix|solve|make (?:it|this) work))"
)
CIRCUMSTANCE = re.compile(
    r"\b(?:(?:crash|hang|freez|fail)\w* (?:on|in|with) (?!start|launch)"
    r"|works? (?:fine|if)|work(?:ing|s)? (?:in|on|with|for (?!me\b)|if|inside|from|under|since))"
)
_ERROR_TEXT = re.compile(
    r"\w(?:error|exception)\b|\b(?:errors?|exception|message)(?: is| was)? ?[:\-\"'(=\ue000]"
    r"|(?:error|code|status) #?\w*\d"
    r"|\b(?:errors?|exception|message)s? (?:like|that|which|about|of|as|because|is|such|messages? )"
    r"|\b(?:say(?:s|ing)?|stating|telling|tells|cannot|could not|unable to|not found|not defined|undefined|denied"
    r"|invalid|unexpected|refused|timed out|no such|failed|missing|[45]\d\d)\b|\"[^\"\n]{12}|\n\W{0,4}error "
)
_VERSION = re.compile(r"\d\.\d|\bv\d|\b(?:version|ubuntu|windows|macos|centos|debian|node|java|python|ios) ?\d")
ABOUT_CODE = re.compile(
    r"(?i:\b(?:code|script|function|method|class|query|formula|compil|program|api\b|variable|loop|proof))"
    rf"|\w\(|\w_\w|[a-z]{{2}}[A-Z]|{INLINE}"
)
CODE_SIGNS = re.compile(r"[={};<]|\w\(")
COMPLAINT = re.compile(
    r"\b(?:(?:does|do|did|is|are|wo|will|would|ca|can|could) ?n[o']?t|not|nothing|stopped|never|unable to)"
    r" (?:seem to |even |really |get \w+ to )?(?:work|start|run|load|open|launch|connect|compile|build|log ?in|install"
    r"|respond|save|play|boot)"
    r"|\b(?:broken?|crash|freez|hangs?\b|fail|bugg|glitch|lagging|stuck|messed up|is down)"
)
_AN_ERROR = re.compile(
    r"\b(?:get|gets|getting|got|gives|giving|gave|throws|throwing|threw|shows|showing|have|having|there'?s|there is"
    r"|facing|receiv\w+|running into)(?: me| out)?"
    r" (?:(?:an?|some|this|the|these|various|multiple|a bunch of|a lot of) )?(?:\w+ )?(?:errors?|exception)\b"
    r"(?! (?:handl|check|class|page|in the t))"
)
_TROUBLE = re.compile(
    r"\b(?:problem|issue|trouble|wrong|weird|strange|unexpected|instead of|however|stops?|no longer|unable|this error"
    r"|the error|following error|error:|but (?:it|i get|now|when|nothing|still))"
)
# "If there is an error" and "I don't get an error" report none.
_SUPPOSED = re.compile(
    r"(?:\b(?:(?:if|when|whenever|in case|whether|suppose|unless|should)(?: [^\s,.]+){0,2}|to|not|never|without"
    r"|(?:will|would) (?:i|it|we))|n't|\b(?:do|does|did)nt) $"
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_QUESTION = re.compile(r"(?:what|which|where|when|who|why (?:do|are)|how|is|are|do|does|can|should|will|would)\b.*\?")
_OWN_TROUBLE = re.compile(r"\b(?:my|our|this|help|fix|solve|wrong|not|(?:any|some)(?:one|body))\b|n't")
INTRODUCES_PICTURE = re.compile(
    rf"\b(?:my|this|the|following|below|above) (?:code|errors?(?: message)?|traceback|stack ?trace|exception|logs?)"
    rf"[^\n.?]{{0,40}}[ :.]*\n?[^\n]{{0,30}}{PICTURE}"
)


def content_words(words: list[str]) -> list[str]:
    return [word for word in words if word not in FILLER]


def vague_title(question: Question) -> bool:
    """Nothing but pleas, such as "Help needed", or a plea and a bare topic, such as "Docker problem"."""
    if not question.title:
        return False
    words = words_of(question.title)
    content = content_words(words)
    about_my_code = MY_CODE.search(" ".join(words)) is not None
    pleads = about_my_code or not _PLEAS.isdisjoint(words)
    if BROAD_TOPICS.issuperset(content):
        return pleads or not content or len(words) == 1
    is_bare = len(content) == 1 and (len(words) <= 4 or (about_my_code and not _PLEAS.isdisjoint(words)))
    return pleads and is_bare and not _PRECISE.search(question.title)


def title_will_do(question: Question) -> bool:
    """A vague title that still names its topic, as "Docker problem" does, or that heads a mere greeting."""
    words = words_of(question.title)
    asks = "?" in question.written or not _PLEAS.isdisjoint(words + question.words) or reports_trouble(question)
    return not BROAD_TOPICS.issuperset(content_words(words)) or not asks


def title_explains(question: Question) -> bool:
    return len(content_words(words_of(question.title))) >= 2 and not vague_title(question)


def gives_version(question: Question) -> bool:
    return _VERSION.search(f"{question.title.lower()} {question.lowered}") is not None


def reports_trouble(question: Question) -> bool:
    """Whether something has gone wrong, as opposed to asking how a thing is done."""
    said = f"{question.title.lower()}\n{question.lowered}"
    return bool(question.trace_lines or COMPLAINT.search(said) or _TROUBLE.search(said)) or reports_error(question)


def asks_in_general(question: Question) -> bool:
    """Only questions about a subject, such as "What is a crash dump?", and no word of the asker's own trouble."""
    sentences = _SENTENCE_END.split(question.lowered)
    if not question.is_only_words or not all(map(_QUESTION.fullmatch, sentences)) or reports_error(question):
        return False
    is_trouble = _OWN_TROUBLE.search(question.lowered) or COMPLAINT.search(question.title.lower())
    return not is_trouble and len(content_words(question.words)) >= 2


def reports_error(question: Question) -> bool:
    """Whether the asker says that they have met an error."""
    said = question.lowered
    return any(not _SUPPOSED.search(said, max(0, its.start() - 40), its.start()) for its in _AN_ERROR.finditer(said))


def shows_error(question: Question) -> bool:
    if question.trace_lines or Kind.QUOTE in question.kinds:
        return True
    shown = [question.title, question.lowered, *question.document.texts(Kind.INLINE_CODE)]
    if _ERROR_TEXT.search("\n".join(shown).lower()):
        return True
    # Error messages take too many forms to list, so a second block is taken for the output of the first.
    blocks = question.document.code
    return len(blocks) > 1 or any(_is_output(block) for block in blocks)


def _is_output(block: str) -> bool:
    lowered = block.lower()
    return any(sign in lowered for sign in ("error", "exception", "fail", "fatal")) or not CODE_SIGNS.search(block)
