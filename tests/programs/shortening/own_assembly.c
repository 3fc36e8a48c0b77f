/* Its own alignments, just before a loop, and its own debugging section must survive the placing of loops. */
#include <stdint.h>
#include <stdio.h>

__attribute__((section(".debug_gdb_scripts"), used)) static const char script[] = "\1printers.py";

int main(int argc, char **argv)
{
    const char *table = NULL;
    long sum = 0;
    __asm__ volatile(".pushsection .rodata\n.byte 1\n.balign 16\n1: .quad 1, 2\n.popsection\nlea 1b(%%rip), %0"
                     : "=r"(table));
    __asm__ volatile(".p2align 4; addq $5, %0" : "+r"(sum));
    const char *letter = argv[argc - 1];
    do {
        sum = 3 * sum + *letter;
    } while (*++letter);
    printf("%d %ld\n", (int)((uintptr_t)table % 16), sum);
    return 0;
}
