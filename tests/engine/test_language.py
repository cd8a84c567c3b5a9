import pytest

from answerpin.engine.language import is_english, language_of, language_to_answer


@pytest.mark.parametrize(
    "prose",
    [
        "",
        "👍",
        "pip install requests",
        "segfault on boot, nvidia driver 535, ideas?",
        "du -sh shows 4G, df says full",
        "My locale is de and the en strings are not loading",
        "Why does printing 你好世界 fail on Windows?",
        "Preset VE Viewer preferences in API via current VE Viewer SDK",
        "what is λ in the loss",
        "np, have fun",
        "Oh, I missed that",
        "José said to use the café example",
    ],
)
def test_english_and_terse_chat(prose):
    assert is_english(prose)


@pytest.mark.parametrize(
    "prose",
    [
        "Hola, tengo un error al instalar el paquete",
        "Gracias, ya funciona",
        "Ich bekomme beim Start immer einen Fehler",
        "Merci, ça marche",
        "Não consigo instalar o pacote, alguém sabe?",
        "Hoe kan ik dit bestand openen?",
        "Dzięki, teraz działa",
        "saya tidak bisa install docker di ubuntu",
        "Как установить docker compose на Ubuntu?",
        "docker composeが起動しません",
        "Habari, ninapata hitilafu kila ninapojaribu kusakinisha programu hii kwenye kompyuta yangu mpya",
        "如何安装 numpy",
        "Tôi không cài được thư viện này",
    ],
)
def test_other_languages(prose):
    assert not is_english(prose)


@pytest.mark.parametrize(
    ("prose", "code"),
    [
        ("Hola, tengo un error al instalar el paquete", "es"),
        ("Ich bekomme beim Start immer einen Fehler", "de"),
        ("Bonjour, je n'arrive pas à installer le paquet", "fr"),
        ("Não consigo instalar o pacote, alguém sabe?", "pt"),
        ("a lone surrogate \ud83d and a control character \x00 are not errors in this sentence", "en"),
        ("ok", None),
    ],
)
def test_names_the_language(prose, code):
    assert language_of(prose) == code


@pytest.mark.parametrize(
    ("prose", "code"),
    [
        ("Erro ao instalar o docker", "pt"),
        ("não funciona", "pt"),
        ("ayuda!!", "es"),
        ("Docker Fehler", "de"),
        ("erreur npm", "fr"),
        ("help!!", None),
        ("npm run erro.js", None),
        ("Why does the button say Hilfe when my locale is English?", "en"),
    ],
)
def test_a_telling_word_settles_a_terse_question(prose, code):
    assert language_to_answer(prose) == code
