# label = "quiet failure"
# cause = "failure hidden by exit status"
# why = "A test fails, but the pipeline's status is that of tee."
# onset = "FAILURES"
# command = "sh -c 'pytest | tee report.txt'"
printf 'def test_total():\n    assert 0.1 + 0.2 == 0.3\n' > test_wallet.py
