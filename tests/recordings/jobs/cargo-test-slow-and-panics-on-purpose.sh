# label = "healthy"
# why = "One test should panic and does, and the other takes 75 s."
# command = "cargo test --offline -- --nocapture"
cargo init --lib --name cart --vcs none
cat > src/lib.rs << 'EOF'
#[test]
#[should_panic]
fn an_empty_cart_has_no_first_item() {
    Vec::<u8>::new().first().unwrap();
}

#[test]
fn the_cart_expires() {
    std::thread::sleep(std::time::Duration::from_secs(75));
}
EOF
