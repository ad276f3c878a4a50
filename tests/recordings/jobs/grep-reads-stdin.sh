# label = "quiet failure"
# cause = "reads standard input"
# why = "The list of files is empty, so grep reads standard input."
# onset = "checking"
# command = "bash lint.sh"
cat > lint.sh << 'EOF'
echo "checking for debug statements"
grep -n console.log $(find . -name '*.js')
echo "checked"
EOF
