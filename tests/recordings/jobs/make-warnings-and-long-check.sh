# label = "healthy"
# why = "gcc warns, make ignores an error as it was told to, and a check then computes in silence for 60 s."
# command = "make"
cat > errors.c << 'EOF'
#include <time.h>

int main(void) {
    int error_count;
    for (time_t began = time(0); time(0) - began < 60;) {}
}
EOF
printf 'CFLAGS = -Wall\ncheck: errors\n\t-rm old.log\n\t./errors\n' > Makefile
