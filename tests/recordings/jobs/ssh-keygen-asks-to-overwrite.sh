# label = "quiet failure"
# cause = "prompt"
# why = "The key exists, and ssh-keygen asks whether to overwrite it."
# onset = "Overwrite"
# command = "ssh-keygen -q -t ed25519 -N '' -f deploy_key"
ssh-keygen -q -t ed25519 -N '' -f deploy_key
