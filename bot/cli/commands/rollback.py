"""`answerpin rollback`: make an earlier model serve again."""

import click

from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import community_option, say


@click.command("rollback")
@click.argument("version", type=click.IntRange(0, 2**31), required=False)
@community_option
@click.pass_obj
def command(context: CliContext, version: int | None, community: str | None) -> None:
    """Make an earlier model serve again.

    VERSION is one that `answerpin models` lists; by default, the one before the current one. 0 is the base model alone,
    and naming it also undoes what the tips have learned. A running bot follows without a restart.
    """
    from ...learning.registry import problem
    from ...store import dismissals, model_versions

    store = context.store()
    name = context.community(store, community)
    with store.transaction():
        if version == model_versions.BASE:
            dismissals.unmute(store, name)
            model_versions.save_request_offsets(store, name, {})
        elif version is None:
            if (serving := model_versions.active(store, name)) == model_versions.BASE:
                raise AnswerpinError(f"the base model already serves {name}; `answerpin models` lists the versions")
            version = next((n for n in range(serving - 1, 0, -1) if not problem(store, name, n)), model_versions.BASE)
        elif cause := problem(store, name, version):
            raise AnswerpinError(f"{cause}; `answerpin models` lists the versions")
        model_versions.activate(store, name, version)
    say(f"Version {version} now serves {name}." if version else f"The base model now serves {name}.")
