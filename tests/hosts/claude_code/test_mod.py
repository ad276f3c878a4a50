import re
from importlib.resources import files


def test_the_mod_never_hooks_prompt_submit():
    """With a hook on it, Claude Code leaves queued messages out of the transcript, so none would count as seen."""
    mod = (files("runtend.hosts.claude_code") / "mod.js").read_text(encoding="utf-8")
    hooked = re.findall(r'\bon\("([\w.]+)"', mod)
    assert "turn.start" in hooked
    assert "prompt.submit" not in hooked
