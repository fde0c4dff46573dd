#[inline(never)]
fn before_the_end(turn: u32) {
    std::hint::black_box(turn);
}

fn main() {
    (0..5000).for_each(before_the_end);
    if std::env::args().any(|argument| argument == "die") {
        let kill = format!("kill -9 {}", std::process::id());
        let _ = std::process::Command::new("sh")
            .args(["-c", &kill])
            .status();
    }
}
