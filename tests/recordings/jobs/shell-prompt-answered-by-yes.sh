# label = "healthy"
# why = "rm prints its questions, `yes` answers them, and the work goes on after a pause."
# command = "bash clean.sh"
touch old-1.log old-2.log
cat > clean.sh << 'EOF'
yes | rm -i old-1.log old-2.log
sleep 45
echo "cleaned"
EOF
