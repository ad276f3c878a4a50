# label = "quiet failure"
# cause = "prompt"
# why = "The output is longer than the screen, so less waits for a key."
# onset = 0
# command = "git log --patch"
# terminal = true
git_project
