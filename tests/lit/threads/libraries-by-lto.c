// Link-time optimisation makes a library of code that was built without -fPIC, or beside -fPIE code.
// REQUIRES: x86-64

// DEFINE: %{link} = %clang_builtin %frontend -flto -fuse-ld=lld -shared %runtime %t.o -o %t.so
// RUN: %clang_tuned %frontend -DLIBRARY -O0 -fno-pic -flto -c %s -o %t.o
// RUN: %{link}
// RUN: %clang_builtin %s %t.so -o %t
// RUN: %check work=1 -- %t

// RUN: %clang_tuned %frontend -DLIBRARY -fPIC -flto -c %s -o %t.o
// RUN: %clang_builtin -fPIE -flto -c -x c /dev/null -o %t.pie.o
// RUN: %{link} %t.pie.o -Wl,--load-pass-plugin=%plugin
// RUN: %check work=1 -- %t

#ifdef LIBRARY
void work(void) {}
#else
void work(void);
int main(void) { work(); }
#endif
