"""The share of a maintained rule set's secrets that the link masks. docs/measurements.md has the method."""

import argparse
import hashlib
import json
import random
import re
import subprocess
import warnings
from dataclasses import dataclass
from statistics import mean

from benchmarks.guard import guarded
from benchmarks.secrets.samples import in_python, sample
from runtend.text.secrets import LineRedactor, Redactor

SAMPLES = 20
TRIES = 200
TELLING = 8  # A sample counts as masked if no run of this many of its characters is left.
PUBLIC = re.compile(r"-id\b|-pub-|public-key|publishable")  # The rule set also finds these, which are no secrets.

OWN_SHAPE = "A token with a shape of its own, alone in a sentence"
NAMED = "A token that needs a name, under its rule's: `DATADOG_API_KEY=…`"
AS_MATCHED = "The same, after any text that its rule accepts: `datadogXq3 => …`"


@dataclass(frozen=True)
class TheirRule:
    id: str
    pattern: str

    @property
    def name(self) -> str:
        return re.sub(r"^\w+\.(secrets/)?|\.\d+$", "", self.id)

    @property
    def set_aside(self) -> bool:
        """Whether it is kept out of tuning. A third of the providers are, since a provider's rules are alike."""
        provider = re.split(r"[-_/.]", self.name)[0].lower()
        return int(hashlib.sha256(provider.encode()).hexdigest(), 16) % 3 == 0


def their_rules(kingfisher: str) -> list[TheirRule]:
    command = [kingfisher, "rules", "list", "--format", "json", "--no-update-check", "--quiet"]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    # A rule that is not visible only finds a part of another's secret, such as its account.
    return [TheirRule(rule["id"], rule["pattern"]) for rule in listed if rule["visible"]]


def matches(rule: TheirRule) -> list[re.Match[str]]:
    """Return made-up texts that the rule finds. There are none if Python cannot read the rule."""
    try:
        pattern = re.compile(in_python(rule.pattern))
    except re.error:
        return []
    chance = random.Random(rule.id)
    tried = (pattern.search(sample(pattern.pattern, chance)) for _ in range(TRIES))
    found = []
    for match in tried:
        if match and len(secret_of(match)) >= TELLING:
            found.append(match)
        if len(found) == SAMPLES:
            break
    return found


def secret_of(match: re.Match[str]) -> str:
    named = {name.lower(): text for name, text in match.groupdict().items() if text}
    for name in ("password", "git_password", "token"):
        if name in named:
            return named[name]
    unnamed = [index for index in range(1, match.re.groups + 1) if index not in match.re.groupindex.values()]
    return max((match[index] or "" for index in unnamed), key=len, default="") or match[0]


def is_masked(secret: str, text: str) -> bool:
    sent = "\n".join(LineRedactor(Redactor()).lines(text.splitlines()))
    return not any(secret[start : start + TELLING] in sent for start in range(len(secret) - TELLING + 1))


def shares(rule: TheirRule) -> dict[str, float]:
    results: dict[str, list[bool]] = {}
    variable = re.sub(r"\W", "_", rule.name).upper()
    for match in matches(rule):
        secret = secret_of(match)
        if match.re.search(f" {secret} "):
            results.setdefault(OWN_SHAPE, []).append(is_masked(secret, f"the call with {secret} was refused"))
        else:
            results.setdefault(NAMED, []).append(is_masked(secret, f"{variable}={secret}"))
            results.setdefault(AS_MATCHED, []).append(is_masked(secret, match.string))
    return {kind: mean(masked) for kind, masked in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.secrets", description=__doc__)
    parser.add_argument("kingfisher", help="the scanner's program, from `pip install kingfisher-bin`")
    parser.add_argument("--misses", action="store_true", help="name the tuning part's rules that are missed")
    options = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)  # Of nested sets in their patterns.
    rules = [rule for rule in their_rules(options.kingfisher) if not PUBLIC.search(rule.name)]
    scores = {rule: shares(rule) for rule in rules}
    print("| Samples | Set aside | Tuning |\n|---|---|---|")
    for kind in (OWN_SHAPE, NAMED, AS_MATCHED):
        cells = []
        for aside in (True, False):
            part = [found[kind] for rule, found in scores.items() if rule.set_aside == aside and kind in found]
            cells.append(f"{mean(part):.0%} of {len(part)} rules")
        print(f"| {kind} | {' | '.join(cells)} |")
    unsampled = [rule for rule, found in scores.items() if not found]
    print(f"No sample could be made for {len(unsampled)} of {len(rules)} rules.")
    if options.misses:
        for rule, found in scores.items():
            share = found.get(OWN_SHAPE, found.get(NAMED, 1))
            if share < 0.9 and not rule.set_aside:
                print(f"{share:4.0%} {rule.id}")


if __name__ == "__main__":
    guarded(main)
