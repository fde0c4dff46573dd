// A future that is dropped while it is pending has not run its later lines, nor has a killed server.
//
// REQUIRES: rustc
// RUN: %precise_rustc %s -o %t && %lines %t | FileCheck %s
// RUN: %precise_rustc -O %s -o %t && %lines %t | FileCheck %s
use std::future::{Future, poll_fn};
use std::hint::black_box;
use std::task::{Context, Poll, Waker};

fn pause() -> impl Future<Output = ()> {
    let mut has_paused = false;
    poll_fn(move |_| match std::mem::replace(&mut has_paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
}

async fn steps() {
    black_box(1); // CHECK: DA:[[@LINE]],3{{$}}
    pause().await; // CHECK: DA:[[@LINE]],3{{$}}
    black_box(2); // CHECK: DA:[[@LINE]],2{{$}}
    pause().await; // CHECK: DA:[[@LINE]],2{{$}}
    black_box(3); // CHECK: DA:[[@LINE]],1{{$}}
}

fn next(request: u32) -> Option<u32> {
    if request == 4 {
        std::process::abort();
    }
    Some(request)
}

fn fail(_: &str, _: [u8; 2]) {
    panic!();
}

fn constant<const B: bool>() {
    fail(
        r#"5" \"#,
        [0; 2], // CHECK: DA:[[@LINE]],1{{$}}
    );
    if B {
        black_box("a)"); // CHECK: DA:[[@LINE]],0{{$}}
    } else {
        black_box(2); // CHECK: DA:[[@LINE]],0{{$}}
    }
}

fn main() {
    let _ = std::panic::catch_unwind(constant::<true>);
    let mut request = 0;
    while let Some(polls) = next(request) {
        let mut future = Box::pin(steps()); // CHECK: DA:[[@LINE]],4{{$}}
        for _ in 0..polls {
            let _ = future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        }
        request += 1; // CHECK: DA:[[@LINE]],4{{$}}
    }
    println!("clean shutdown"); // CHECK: DA:[[@LINE]],0{{$}}
}
