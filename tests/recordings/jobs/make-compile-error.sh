# label = "crash"
# cause = "build failed"
# why = "A variable is not declared."
# onset = "error:"
# command = "make"
echo 'int main(void) { return total; }' > cart.c
echo 'cart: cart.c' > Makefile
