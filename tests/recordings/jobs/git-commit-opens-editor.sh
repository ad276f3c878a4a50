# label = "quiet failure"
# cause = "prompt"
# why = "With no -m, git opens vim and waits."
# onset = 0
# command = "git commit --all"
# terminal = true
git_project
git config core.editor vim
echo more >> notes.txt
