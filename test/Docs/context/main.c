/* For the pages that link a program without showing it. */
int main(void) { return 0; }
