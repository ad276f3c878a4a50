# label = "quiet failure"
# cause = "lock never released"
# why = "An abandoned process holds the deploy lock."
# onset = "taking"
# command = "bash deploy.sh"
flock deploy.lock sleep infinity &
cat > deploy.sh << 'EOF'
echo "taking the deploy lock"
flock deploy.lock echo "deployed"
EOF
