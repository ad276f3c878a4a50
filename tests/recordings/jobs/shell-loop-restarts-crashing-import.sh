# label = "quiet failure"
# cause = "restart loop"
# why = "The import dies at the same row each time, and a loop starts it over."
# onset = "Segmentation fault"
# command = "bash import.sh"
# seconds = 100
cat > import.c << 'EOF'
#include <stdio.h>
#include <unistd.h>

int main(void) {
    const char *names[40] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"};
    for (int row = 0; row < 40; row++) {
        fprintf(stderr, "row %d/40: %c\n", row + 1, names[row][0]);
        sleep(1);
    }
}
EOF
gcc -o import import.c
echo 'until ./import; do sleep 1; done' > import.sh
