extern "C" int in_shared(int n) { return n + 1; }
