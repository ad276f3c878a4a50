# label = "healthy"
# why = "The pipe is full all the time, because its reader pauses between batches."
# command = "bash upload.sh"
cat > upload.sh << 'EOF'
seq 60000 | for batch in 1 2; do
    head -n 100 > /dev/null
    sleep 55
done
echo "two batches uploaded"
EOF
