from matplotlib.image import imread

from answerpin.engine.evaluation.tables import markdown_table, plot_bars


def test_cells_cannot_break_the_table():
    table = markdown_table(["Name", "F"], [["a|b\nc", 0.12345], [None, float("nan")]])
    assert table.splitlines() == [
        "| Name   | F     |",
        "| ------ | ----- |",
        r"| a\|b c | 0.123 |",
        "| -      | -     |",
    ]


def test_a_label_is_not_read_as_mathematics(tmp_path):
    path = tmp_path / "new" / "bars.png"
    plot_bars(path, r"$\nonsense$", [r"$\frac$"], {"one": [0.5]}, "Top-1", {"one": [(0.4, 0.6)]})
    assert imread(path).std() > 0
