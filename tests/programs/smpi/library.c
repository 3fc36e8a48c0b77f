/* A shared library of the program's own, with state. */
int count_in_library(int amount);

int count_in_library(int amount)
{
    static int total;
    return total += amount;
}
