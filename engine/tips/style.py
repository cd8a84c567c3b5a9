"""Faults in tone, readability and spelling. All but shouting are judged in English text only."""

import re

from .question import Question, word_set

# Capitals are shouting only among everyday words: acronyms, constants and SQL have none of these.
_EVERYDAY = word_set(
    """anyone can can't cant does doesn't doesnt don't dont help how it me my need please pls plz someone the this
    urgent what why won't wont working you ajuda ayuda favor hilfe ich nicht não que aide pas"""
)
_PLAIN_WORD = re.compile(r"(?<![\w./=-])[^\W\d_]+(?:'[^\W\d_]+)?(?![\w/=(-]|\.\w)")
_QUOTED = re.compile(r"\"[^\"\n]{1,300}\"")
_URGENT = re.compile(
    r"(?<!not )(?<!n't )\b(?:(?:it'?s|it is|this is|very|really) urgent|urgent(?:ly)? (?:help|need|please|pls|plz)"
    r"|(?:help|reply|respond|answer|need (?:this|it))(?: me)?,? (?:asap|urgently|urgent|as soon as possible))\b"
    r"|^\W{0,3}urgent(?:$|[!:\]])",
    re.M,
)
_SENTENCE_END = re.compile(r"[.?!:;](?:\s|$)|\n")
_LONG_SENTENCE, _LONG_PARAGRAPH = 60, 150
_TEXT_SPEAK = word_set(
    """bcoz bcz coz cuz dis dnt hav hlp plz pls plzz ppl shud smth sry thnx thx ur wat wen wht wud"""
)
_CORRECTIONS = dict(
    pair.split(">")
    for pair in word_set("""accross>across acess>access acheive>achieve adress>address algoritm>algorithm anwser>answer
    arguement>argument arguements>arguments atribute>attribute availible>available becasue>because becuase>because
    beggining>beginning begining>beginning beleive>believe calender>calendar charachter>character coloumn>column
    comand>command compatable>compatible definately>definitely dependancies>dependencies dependancy>dependency
    diffrent>different enviroment>environment eror>error excecute>execute existance>existence fucntion>function
    funciton>function funtion>function heigth>height intial>initial langauge>language lenght>length libary>library
    mesage>message messege>message neccessary>necessary occured>occurred occurence>occurrence occuring>occurring
    paramater>parameter paramter>parameter permision>permission porblem>problem probelm>problem proccess>process
    programatically>programmatically programing>programming recieve>receive recieved>received recieving>receiving
    refrence>reference reponse>response responce>response retreive>retrieve retrive>retrieve seperate>separate
    seperated>separated similiar>similar somthing>something succesful>successful succesfully>successfully
    sucessfully>successfully teh>the thier>their tryed>tried untill>until varaible>variable varible>variable
    wich>which wierd>weird writting>writing""")
)


def shouting(question: Question) -> bool:
    return _shouts(question.title) or _shouts(question.written)


def _shouts(text: str) -> bool:
    sample = text[:2000]
    if sum(map(str.isupper, sample)) <= sum(map(str.islower, sample)):
        return False
    words = _PLAIN_WORD.findall(_QUOTED.sub(" ", sample))
    loud = [word.lower() for word in words if word.isupper()]
    if len(loud) < 4 or len(loud) < 0.7 * len(words):
        return False
    return not _EVERYDAY.isdisjoint(loud) or sum(len(word) > 4 and not word.isascii() for word in loud) >= 2


def urgent(question: Question) -> bool:
    said = f"{question.title.lower()}\n{question.lowered}"
    return any(hint in said for hint in ("urgent", "asap", "as soon as")) and _URGENT.search(said) is not None


def wall_of_text(question: Question) -> int:
    """The length in words of the longest paragraph, if it is too long."""
    return _overlong(question, question.written.split("\n"), _LONG_PARAGRAPH)


def long_sentence(question: Question) -> int:
    """The length in words of the longest sentence, if it is too long."""
    return _overlong(question, _SENTENCE_END.split(question.written), _LONG_SENTENCE)


def _overlong(question: Question, passages: list[str], limit: int) -> int:
    longest = max(sum(word.strip(",.?!").isalpha() for word in passage.split()) for passage in passages)
    return longest if longest > limit and question.english else 0


def text_speak(question: Question) -> bool:
    return len(_TEXT_SPEAK.intersection(_plain_words(question))) >= 2 and question.english


def spelling(question: Question) -> str:
    """The right spellings of up to three words. A dictionary would flag every technical term, so these are listed."""
    right = dict.fromkeys(_CORRECTIONS[word] for word in _plain_words(question) if word in _CORRECTIONS)
    return ", ".join(f'"{word}"' for word in list(right)[:3]) if right and question.english else ""


def _plain_words(question: Question) -> list[str]:
    return _PLAIN_WORD.findall(_QUOTED.sub(" ", f"{question.title.lower()}\n{question.lowered}"))
