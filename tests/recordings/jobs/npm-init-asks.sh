# label = "quiet failure"
# cause = "prompt"
# why = "With no --yes, npm asks for the package's name."
# onset = "package name"
# command = "npm init"
# terminal = true
