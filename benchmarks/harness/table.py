from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        rule = ["---", *["--:"] * (len(self.header) - 1)]
        lines = (f"| {' | '.join(row)} |" for row in [self.header, rule, *self.rows])
        return "\n".join([f"## {self.title}", "", self.note, "", *lines, ""])


def against_peers(
    title: str, note: str, rates: dict[str, float], ours: str, targets: dict[str, str]
) -> Table:
    """Posts a second, with how many times each peer's rate `ours` reaches."""
    rows = [
        [name, f"{rate:,.0f}", f"{rates[ours] / rate:.2f}x", targets[name]]
        if name in targets and ours in rates
        else [name, f"{rate:,.0f}", "", ""]
        for name, rate in rates.items()
    ]
    return Table(title, note, ["contender", "posts a second", "fast mode's lead", "target"], rows)
