"""Whether an agent's work is going on: it is while files or results change. Every rule reads this."""

from dataclasses import dataclass, field

from runtend.detect.sessions.observations.steps import Change, Step

FEWEST_KEPT = 64  # Four laps of the longest cycle.
KEPT_PER_TIME = 5  # So that a rule can count as far as its setting asks.


@dataclass
class SessionProgress:
    steps: list[Step] = field(default_factory=list)  # Since the person last spoke, and without polls.
    compacted_at: int = 0

    def read(self, step: Step, most_times: int = 0) -> None:
        for earlier in self.steps:
            if earlier.rebuilt and not step.rebuilt:
                _complete(earlier, step)
        if step.partial:  # After an edit, what was cut may have changed.
            edited_at = max((each.number for each in [*self.steps, step] if each.changed_files), default=0)
            step.result, step.obstacle = step.result + edited_at, step.obstacle + edited_at
        step.change = self._change(step)
        self.steps = [*self.steps, step][-max(FEWEST_KEPT, KEPT_PER_TIME * most_times) :]

    def since_files_changed(self) -> list[Step]:
        changes = [at for at, step in enumerate(self.steps) if step.change is Change.FILES]
        if changes:
            return self.steps[changes[-1] + 1 :]
        return self.steps

    def _change(self, step: Step) -> Change:
        twin = next((earlier for earlier in reversed(self.steps) if _same_outcome(earlier, step)), None)
        if twin is None or (step.tree_changed and not step.blocked):
            if step.changed_files:
                return Change.FILES
            return Change.RESULT
        if step.blocked or step.unclear:
            return Change.NOTHING
        # To build or tidy again after a change is how work is done, and what was read before a compaction is gone.
        since = [later for later in self.steps if later.number > twin.number]
        redone = any(later.changed_files for later in since) and (step.runs or (step.edits and step.at_terminal))
        redone |= step.textless and any(later.change for later in since)
        if redone or twin.number <= self.compacted_at:
            return Change.RESULT
        return Change.NOTHING


def _same_outcome(earlier: Step, step: Step) -> bool:
    """Any number of calls may get the same word of success, or the same report. An error or a screen is old at once."""
    any_call = (step.blocked or step.unclear) and not step.report
    if any_call:
        return earlier.result == step.result
    return earlier.mark == step.mark


def _complete(rebuilt: Step, step: Step) -> None:
    """One that reads the same as a new step is taken to be the same, so that a loop counts across a rebuild."""
    if (rebuilt.tool, rebuilt.shown) == (step.tool, step.shown):
        rebuilt.call = step.call
        rebuilt.approach = step.approach
    if (rebuilt.said, rebuilt.blocked) == (step.said, step.blocked) and (step.blocked or rebuilt.call == step.call):
        rebuilt.result = step.result
        rebuilt.obstacle = step.obstacle
        rebuilt.family = step.family
        rebuilt.rebuilt = rebuilt.call != step.call
