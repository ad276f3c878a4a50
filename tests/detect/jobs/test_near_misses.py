"""Logs that one condition of one rule decides, and that no recording covers. Without it, each would be misjudged."""

import random

import pytest

from tests.support.logs import causes


def steps(losses):
    return [f"step {number}/2000 loss={loss:.4f}" for number, loss in enumerate(losses, 1)]


def falling(start, end, count):
    noise = random.Random(0)
    ratio = (end / start) ** (1 / count)
    return [start * ratio**number * noise.uniform(0.97, 1.03) for number in range(count)]


def a_spike_that_comes_down():
    return steps([*falling(4, 1, 60), *falling(9, 1.2, 90)])


def a_policy_loss_that_swings_around_zero():
    return steps([*falling(2, 0.05, 40), *[-0.04, 0.03] * 15, *falling(1.5, 1.5, 50)])


def a_residual_that_grows_from_rounding_noise():
    return [f"iteration {number} residual={1e-16 * 2**number:.3e}" for number in range(1, 26)]


def a_solver_with_no_first_bound():
    return [f"node {number} objective=inf" for number in range(1, 20)]


def a_bar_that_is_redrawn_on_one_bad_batch():
    def bar(done, second, loss):
        return f"{done:3}%|██   | {done}/100 [00:{second:02}<01:00, 1.00it/s, loss={loss}]"

    before = [bar(done, done, round(2 - done / 100, 2)) for done in range(1, 10)]
    redrawn = [bar(10, second, "nan") for second in range(10, 14)]
    after = [bar(done, done + 4, round(2 - done / 100, 2)) for done in range(11, 30)]
    return [*before, *redrawn, *after]


def a_bar_that_shows_each_loss_for_many_steps():
    lines = []
    for done in range(1, 100):
        loss = 2.3456 - done // 50
        lines.append(f"{done:3}%|██   | {done}/100 [00:10<01:00, 1.00it/s, loss={loss:.4f}]")
    return lines


def a_trainer_whose_batches_come_from_a_cache():
    times = [12.5, *[2e-6] * 40]
    return [f"step {number} loss={2 - number / 100:.3f} dt={time:.2e}" for number, time in enumerate(times, 1)]


def a_meter_of_something_that_never_ran():
    return ["uploading: 0.0 MB/s"] * 90


def a_grid_search_that_warns_at_every_fit():
    fit = [
        "sklearn/linear_model/_logistic.py:469: ConvergenceWarning: The max_iter was reached",
        "  n_iter_i = _check_optimize_result(",
    ]
    return [*(f"loaded the column {name}" for name in "abcdefghijkl"), *fit * 100]


def a_failed_wheel_and_then_training_with_no_counter():
    return ["make: *** [Makefile:12: fused_kernels] Error 1", *(f"loss={loss:.4f}" for loss in falling(4, 1, 30))]


@pytest.mark.parametrize(
    "log",
    [
        a_spike_that_comes_down,
        a_policy_loss_that_swings_around_zero,
        a_residual_that_grows_from_rounding_noise,
        a_solver_with_no_first_bound,
        a_bar_that_is_redrawn_on_one_bad_batch,
        a_bar_that_shows_each_loss_for_many_steps,
        a_trainer_whose_batches_come_from_a_cache,
        a_meter_of_something_that_never_ran,
        a_grid_search_that_warns_at_every_fit,
        a_failed_wheel_and_then_training_with_no_counter,
    ],
)
def test_a_healthy_job_gets_no_message(log):
    assert causes(log()) == []


def test_a_run_that_exits_0_on_its_first_nan_is_told(monitor):
    job = monitor.watch()
    job.train([2.1, 2.0, "nan"])
    job.end(exit_code=0)
    assert job.session.causes("reminder") == ["nan_loss"]


def test_a_service_whose_traffic_has_stopped_is_only_idle():
    log = ["serving: 41.5 req/s"] * 5 + ["serving: 0.0 req/s"] * 90
    assert causes(log, service=True) == []


@pytest.mark.parametrize("loss", ["0.6931", "0.43217"])
def test_a_loss_below_one_that_never_changes_is_not_learning(loss):
    assert causes([f"step {number}/900 loss: {loss}" for number in range(1, 50)]) == ["not_learning"]


def crash(place):
    return [
        "Traceback (most recent call last):",
        f'  File "{place}.py", line 3, in <module>',
        f"{place.title()}Error: {' '.join([place] * len(place))}",
        *(f"cleaning up {place} {part}" for part in "abcdef"),
    ]


def test_a_sweep_that_keeps_crashing_in_new_ways_is_told_only_so_often():
    log = []
    for place in ["io", "net", "data", "model", "config", "decoder", "sampler", "schedule", "optimiser", "checkpoint"]:
        log += [*crash(place), *steps(falling(4, 1, 15))]
    assert len(causes(log)) == 4


def test_a_crash_that_keeps_coming_back_is_told_ever_less_often():
    log = [*crash("data"), *steps(falling(4, 1, 700))] * 4
    assert len(causes(log)) == 2
