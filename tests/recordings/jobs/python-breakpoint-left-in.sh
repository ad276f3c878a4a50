# label = "quiet failure"
# cause = "prompt"
# why = "A forgotten breakpoint() waits in the debugger."
# onset = "(Pdb)"
# command = "python seed.py"
cat > seed.py << 'EOF'
import time

for table in ("users", "products", "orders"):
    print("seeding", table)
    time.sleep(1)
    if table == "orders":
        breakpoint()
print("seeded")
EOF
