int in_archive(int n) { return n > 10 && n % 2 == 0 ? n : 0; }
