from runtend.protocol.messages import render
from runtend.text.display import brief_error

FOLDER = "/home/ada/work/shop/services/checkout/internal/payments/providers"


def test_an_errors_paths_give_way_before_its_words():
    error = f"{FOLDER}/card.go:12: cannot use amount as a string, in https://pay.example/v1/docs/types/amount"
    expected = "…/providers/card.go:12: cannot use amount as a string, in https://pay.example/v1/docs/types/amount"
    assert brief_error(error, 100) == expected
    assert brief_error(error, 200) == error


def test_a_steer_with_many_long_calls_cuts_the_calls_and_keeps_their_errors():
    error = "ModuleNotFoundError: No module named 'yaml', which the loader needs to read the settings of each provider"
    evidence = [f"bash: python {FOLDER}/load.py --provider {number} --dry-run -> {error}" for number in range(8)]
    assert render("steer", "s-1.1", "it is stuck", [], evidence, "Carry on.").count(error) == 8
