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

    with listen(web) as listener:
        # Explanations are the fast reader's, so the second need not be loaded.
        run_board(connection, settings, listener, web.token, replace(choice, mode="fast").load())
