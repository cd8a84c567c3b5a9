"""Tell which language a text is in."""

import re
from typing import Literal, get_args

import pycld2

Language = Literal["en", "es", "de", "fr", "pt"]  # Those that the bot reads and writes.
LANGUAGES: tuple[str, ...] = get_args(Language)

_SAMPLE = 4000
_TERSE = 24  # Characters. Terse English, such as "np, have fun", can pass for almost any language.
_MISTAKEN = (None, "la", "ia", "ie")  # A few Romance words pass for Latin, Interlingua or Interlingue.
# Common words of questions that belong to one of our languages, and are neither English nor names of programs.
_TELLING = {
    "es": """ayuda ayudar ayudarme alguien hola gracias cómo qué dónde cuál puedo puede tengo quiero necesito hacer
        pregunta duda archivo nadie cuando estoy sigue muy pero también ¿ ¡""",
    "de": """hilfe fehler fehlermeldung nicht funktioniert geht ich wie warum kann bitte danke frage hallo beim und
        eine einen kein keine nach wird startet installieren habe jemand für oder auf noch""",
    "fr": """bonjour salut merci erreur problème fonctionne marche pourquoi besoin je j'ai n'arrive quelqu'un avec
        une dans ça c'est être aider d'aide toujours fichier vous où lors""",
    "pt": """ajuda ajudar alguém olá obrigado obrigada não nao erro ao uma dúvida pergunta consigo fazer tenho quero
        arquivo você meu minha estou ainda é""",
}
_TELLS = {word: language for language, words in _TELLING.items() for word in words.split()}


def language_of(prose: str) -> str | None:
    """An ISO 639 code such as "es", or None for text without evidence, such as "ok" or "pip install foo"."""
    sample = "".join(filter(str.isprintable, " ".join(prose[:_SAMPLE].split())))
    # A guess is worth having only where the letters already rule English out.
    foreign_letters = 0 if sample.isascii() else sum(letter > "\u024f" and letter.isalpha() for letter in sample)
    found = pycld2.detect(sample, isPlainText=True, bestEffort=8 * foreign_letters > len(sample))[2]
    code: str = {"gl": "pt"}.get(found[0][1], found[0][1])  # Short Portuguese often passes for Galician.
    is_terse = sample.isascii() and len(sample) <= _TERSE
    return None if code == "un" or (is_terse and code not in LANGUAGES) else code


def language_to_answer(prose: str) -> str | None:
    """As `language_of`, but a telling word settles a question that is too short for that, such as "erro no docker"."""
    if (code := language_of(prose)) not in _MISTAKEN:
        return code
    words = re.findall(r"[¿¡]|[\w'./-]*\w", prose[:_SAMPLE].lower().replace("’", "'"))
    told = {_TELLS[word] for word in words if word in _TELLS}
    return told.pop() if len(told) == 1 else code


def is_english(prose: str) -> bool:
    """False when the words show another language."""
    return language_of(prose) in (None, "en")
