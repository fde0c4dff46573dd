use std::{os::unix::process::ExitStatusExt, process::Command};

#[test]
fn dies() {
    let status = Command::new(env!("CARGO_BIN_EXE_wary")).arg("die").status();
    assert_eq!(status.unwrap().signal(), Some(9));
}
