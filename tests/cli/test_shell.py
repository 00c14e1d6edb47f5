import pytest

from driftlet import shell

WORDS = [r"C:\My tools\say.exe", r"data\run#1", "it's", "--to=a b", "", "Lüfter"]


@pytest.mark.parametrize("windows", [False, True])
def test_a_line_splits_into_the_words_that_made_it(windows, monkeypatch):
    monkeypatch.setattr(shell, "_WINDOWS", windows)
    assert shell.split_line(shell.command_line(*WORDS)) == WORDS
    with pytest.raises(ValueError, match="closing"):
        shell.split_line('say "half')


def test_windows_lines_are_as_cmd_takes_them(monkeypatch):
    monkeypatch.setattr(shell, "_WINDOWS", True)
    assert shell.command_line("train", r"data\fan", r"my data\fan") == r'train data\fan "my data\fan"'
    assert shell.split_line(r'tools\say.exe --to="a b"') == [r"tools\say.exe", "--to=a b"]
