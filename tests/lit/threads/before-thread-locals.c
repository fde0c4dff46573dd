// The loader runs a resolver before thread-locals work.
// DEFINE: %{compare} = %compare --levels=2 --options=threads --options=share --ours=%runtime %frontend
// RUN: %{compare} --modes=plain -static %s
// RUN: %{compare} --modes=merged -- -shared -fPIC -Dmain=run -Wl,-z,now %s -o run.so -- -DCALLER %s ./run.so

// Emulated thread-locals are not the runtime's.
// RUN: not %clang_tuned %frontend -femulated-tls %s %runtime -o %t 2>&1 | FileCheck %s
// CHECK: __emutls_v.__instrlower_counter_bias

#ifdef CALLER
int run(void);
int main(void) { return run(); }
#else
static volatile int level = 1;

static int zero(void) { return 0; }
static int one(void) { return 1; }
__attribute__((noinline)) static int is_capable(void) { return level > 0; }
static int (*choose(void))(void) { return is_capable() ? zero : one; }
static int chosen(void) __attribute__((ifunc("choose")));

int main(void) { return chosen() + !is_capable(); }
#endif
