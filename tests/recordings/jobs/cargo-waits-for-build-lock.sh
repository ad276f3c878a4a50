# label = "quiet failure"
# cause = "lock never released"
# why = "An earlier build hangs in its build script, and holds the lock of the build folder."
# onset = "Blocking"
# command = "cargo build --offline"
cargo init --name cart --vcs none
echo 'fn main() { std::fs::write("/tmp/began", "").unwrap(); loop { std::thread::park() } }' > build.rs
cargo build --offline &
until [ -e /tmp/began ]; do sleep 1; done
