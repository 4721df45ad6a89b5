from dataclasses import replace

from ..board.settings import BoardSettings, WebSettings
from ..kafka.connection import Connection
from ..options import ModelChoice


def board(
    settings: BoardSettings, web: WebSettings, choice: ModelChoice, connection: Connection
) -> None:
    """Serve the triage queue and the reputation charts from the workers' output, until stopped."""
    from ..board.server import listen
    from ..board.service import run_board

    # Explanations are the fast reader's, so the second need not be loaded.
    with (
        listen(web) as listener,
        replace(choice, mode="fast").serving() as (current_model, metrics),
    ):
        run_board(connection, settings, listener, web.token, current_model, metrics)
