import pytest

from answerpin.engine.markup import heading
from answerpin.engine.secrets import holds_secret
from answerpin.engine.tips import find_tips
from tests.engine.tip_examples import SECRETS, fenced, thread


@pytest.mark.parametrize("secret", SECRETS, ids=["discord", "slack", "github", "key", "webhook", "telegram"])
def test_a_secret_is_found_and_never_repeated(secret):
    (tip,) = find_tips(thread(f"Why is the login refused?\n{fenced(secret)}"))
    assert tip.id == "exposed_secret"
    assert secret[-12:] not in tip.text
    assert holds_secret(f"mine is {secret}")
    assert not holds_secret(f"mine is {secret[:18]}")
    assert heading(f"mine is {secret}", "", "text") == "(holds a secret)"


@pytest.mark.parametrize(
    "secret",
    [
        "sk-" + "9f3c1a7be04d52c86f1e3b90a4d7c258",
        "sk-or-v1-" + "9f3c1a7be04d52c86f1e3b90a4d7c258" * 2,
        "hf_" + "qZrLmNpVxTbYcWdKsEuHjFaGiOoRtVwLbN",
        "xoxp-" + "2847193056-5830271946-7301958264-9f3c1a7be04d52c86f1e3b90a4d7c258",
        "postgres://shop:" + "q8Zr4LmN0pVx7T@db.shop.io:5432/shop",
        *SECRETS,
    ],
    ids=lambda secret: secret[:6],
)
@pytest.mark.parametrize("around", ["I used {}. Why is it refused?", "_{}_", "a\\n{}"])
def test_a_secret_is_found_beside_punctuation(secret, around):
    assert holds_secret(around.format(secret))


@pytest.mark.parametrize(
    "name",
    [
        "task-proj-Migrate2024-Billing-Service-Phase3",
        "highs_and_Lows_2024_Quarterly_Report",
        "task-9f3c1a7be04d52c86f1e3b90a4d7c258",
        "Microsoft.EntityFrameworkCoreExtensions.Design.SqlServer2019MigrationsBuilderX",
        "sk-ant-api03-PASTE-THE-KEY-HERE-2024",
        "https://user:SuperSecretPassword1@proxy.corp.net:8080",
        "amqp://guest:${RABBIT_PASSWORD}@mq.prod.net",
        "postgres://shop:q8Zr4LmN0pVx7T@localhost:5432/shop",
    ],
)
def test_a_name_or_a_placeholder_in_the_form_of_a_secret_is_none(name):
    assert not holds_secret(f"Is {name} right?")
