static int effort;

void set_effort(int value)
{
    effort = value;
}

double work(double x)
{
    for (int k = 0; k < effort; k++) {
        x = x * 0.999 + 1;
    }
    return x;
}
