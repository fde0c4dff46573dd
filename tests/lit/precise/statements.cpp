// Calls over several lines, macros, and other shapes that the generated programs lack.
//
// RUN: %precise_clang --driver-mode=g++ -O0 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang --driver-mode=g++ -O2 %s %runtime -o %t && %lines %t 2> %t.said | FileCheck %s
// RUN: FileCheck %s --check-prefix=SAID < %t.said
#include <initializer_list>

int step;
int leave(int = 0, const char * = "") { throw 1; }
int (*pointer)(int, const char *) = leave;
struct Made {
  Made(int, int) { leave(); }
};
template <class, class> void take(std::initializer_list<int>, int) { leave(); }

#define CODE 1                      // CHECK: DA:[[@LINE]],1{{$}}
#define REQUIRE(x) do { if (!(x)) leave(); } while (0)

void constant() {
  leave(CODE);                      // CHECK: DA:[[@LINE]],1{{$}}
  __builtin_unreachable();          // CHECK: DA:[[@LINE]],0{{$}}
}

void indirect() {
  (*pointer)(1,
             R"x(") /*)x");         // CHECK: DA:[[@LINE]],1{{$}}
  step++;                           // CHECK: DA:[[@LINE]],0{{$}}
}

void braces() {
  Made made{1,
            2};                     // CHECK: DA:[[@LINE]],1{{$}}
  step++;                           // CHECK: DA:[[@LINE]],0{{$}}
}

void instantiated() {
  take<int, long>({1},
                  2);               // CHECK: DA:[[@LINE]],1{{$}}
  step++;                           // CHECK: DA:[[@LINE]],0{{$}}
}

void unbalanced() {
  leave(
#ifdef NEVER
      (1
#else
      (2
#endif
  ));
  step++;                           // CHECK: DA:[[@LINE]],0{{$}}
  leave(0);                         // CHECK: DA:[[@LINE]],0{{$}}
}

void required() {
  REQUIRE(step >= 0 &&
          step < 0);                // CHECK: DA:[[@LINE]],1{{$}}
  step++;                           // CHECK: DA:[[@LINE]],0{{$}}
}

struct Member {
  Made made{1, 2};
  Member() {                        // CHECK: DA:[[@LINE]],1{{$}}
    step++;                         // CHECK: DA:[[@LINE]],0{{$}}
  }
};

// SAID: nodebug hides them, in hidden(){{$}}
__attribute__((nodebug)) void hidden() {
  step++;                           // CHECK: DA:[[@LINE]],1{{$}}
  leave();
}

int main() {
  void (*member)() = [] { Member(); };
  for (auto test : {constant, indirect, braces, instantiated, unbalanced, required, member, hidden}) {
    try {
      test();
    } catch (int) {
    }
  }
}
