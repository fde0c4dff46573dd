//! Outputs that can be written but not replaced.

use crate::installed::skip;
use crate::model::Func;
use crate::raw_builder::RAW;
use crate::support::{Outcome, Scratch};

/// A run, and in `expected` its merge of 16 kB.
fn scratch() -> Scratch {
    let scratch = Scratch::with(&[("fixed/out", "previous")]);
    scratch.write("run", RAW.build(&[Func::new("f", 1, &[1; 2000])]));
    scratch.ours("merge run -o expected").quiet();
    scratch
}

/// Runs a script to which permissions apply, even under root, with `fixed` read-only.
fn with_fixed_directory(scratch: &Scratch, script: &str) -> Outcome {
    scratch.write("script", script);
    scratch.shell(
        "chmod 555 fixed; trap 'chmod -R u+rw fixed' EXIT
         if [ $UID = 0 ]; then setpriv --bounding-set=-all --inh-caps=-all bash script; else bash script; fi",
    )
}

/// Runs a script that may mount. `None` if the system does not allow that.
fn with_mounts(scratch: &Scratch, script: &str) -> Option<Outcome> {
    if scratch
        .shell("unshare -rm mount -t tmpfs none fixed")
        .status
        != Some(0)
    {
        skip("mount namespaces");
        return None;
    }
    scratch.write("script", script);
    Some(scratch.shell("unshare -rm bash script"))
}

#[test]
fn a_file_in_a_read_only_directory_is_written() {
    let scratch = scratch();
    for previous in [0, 8, 100_000] {
        for setting in ["TMPDIR=.", "TMPDIR=fixed", "chmod 200 fixed/out;"] {
            scratch.write("fixed/out", vec![b'x'; previous]);
            let script = format!("{setting} \"$TOOL\" merge run -o fixed/out");
            with_fixed_directory(&scratch, &script).quiet();
            assert!(
                scratch.read("fixed/out") == scratch.read("expected"),
                "{script}"
            );
        }
    }
    assert_eq!(scratch.shell("find . -name '.instrlower*'").text(), "");
    with_fixed_directory(&scratch, "\"$TOOL\" merge run fixed/out -o fixed/out").quiet();
    assert_eq!(scratch.merged("fixed/out"), scratch.merged("run run"));
    with_fixed_directory(&scratch, "\"$TOOL\" show --json run -o fixed/out").quiet();
    assert_eq!(
        scratch.read("fixed/out"),
        scratch.ours("show --json run").stdout
    );
}

#[test]
fn a_failure_leaves_the_previous_content() {
    let scratch = scratch();
    scratch.write(
        "traces",
        ":ir\n:temporal_prof_traces\n1\n1\n1\nf,\nf\n1\n1\n1\n",
    );
    for (script, cause) in [
        ("\"$TOOL\" merge traces --indexed-version=7", "cannot hold"),
        (
            "trap '' XFSZ; ulimit -f 4; \"$TOOL\" merge run",
            "too large",
        ),
        (
            "trap '' XFSZ; ulimit -f 4; TMPDIR=fixed \"$TOOL\" merge run",
            "too large",
        ),
    ] {
        with_fixed_directory(&scratch, &format!("{script} -o fixed/out"))
            .fails(&["cannot write fixed/out", cause]);
        assert_eq!(scratch.read("fixed/out"), b"previous");
    }
}

#[test]
fn a_write_protected_file_is_refused() {
    let scratch = scratch();
    scratch.write("kept", "previous");
    with_fixed_directory(&scratch, "chmod 444 kept; \"$TOOL\" merge run -o kept")
        .fails(&["cannot write kept: Permission denied"]);
    assert_eq!(scratch.read("kept"), b"previous");
}

#[test]
fn a_bind_mount_is_written() {
    let scratch = scratch();
    let script = "touch bound; mount --bind fixed/out bound; \"$TOOL\" merge run -o bound";
    let Some(merge) = with_mounts(&scratch, script) else {
        return;
    };
    merge.quiet();
    assert_eq!(scratch.read("fixed/out"), scratch.read("expected"));
    assert_eq!(scratch.shell("find . -name '.instrlower*'").text(), "");
}

#[test]
fn a_full_disk_under_a_bind_mount_leaves_the_previous_content() {
    let scratch = scratch();
    let script = "mount -t tmpfs -o size=4k none fixed; echo previous >fixed/out
        touch bound; mount --bind fixed/out bound
        trap 'cat bound' EXIT; \"$TOOL\" merge run -o bound";
    let Some(merge) = with_mounts(&scratch, script) else {
        return;
    };
    assert_eq!(merge.fails(&["No space left"]).text(), "previous\n");
}

#[test]
fn a_full_staging_place_is_passed_over() {
    let scratch = scratch();
    for command in [
        "merge run",
        "merge --text run",
        "show --json --counts --all-functions run",
    ] {
        for temporary in [".", "full", "missing"] {
            scratch.write("fixed/out", "previous");
            let script = format!(
                "set -e; mkdir -p full; mount -t tmpfs -o size=4k none full
                 head -c 4096 /dev/zero >full/filler; touch full/out; mount --bind fixed/out full/out
                 TMPDIR={temporary} \"$TOOL\" {command} -o full/out; ls -A full"
            );
            let Some(outcome) = with_mounts(&scratch, &script) else {
                return;
            };
            assert_eq!(outcome.quiet().text(), "filler\nout\n");
            let expected = scratch.ours(&format!("{command} -o -")).stdout;
            assert!(scratch.read("fixed/out") == expected, "{script}");
        }
    }
    assert_eq!(scratch.shell("find . -name '.instrlower*'").text(), "");
}

#[test]
fn a_disk_with_room_for_one_copy_is_enough() {
    let script = "set -e; mount -t tmpfs -o size=$(stat -c %s expected) none fixed
        echo previous >fixed/out; \"$TOOL\" merge run -o fixed/out; cmp fixed/out expected";
    if let Some(merge) = with_mounts(&scratch(), script) {
        merge.quiet();
    }
}

#[test]
fn a_file_without_a_name_is_written() {
    let script =
        "exec 3<>gone; rm gone; \"$TOOL\" merge run -o /proc/$$/fd/3 && cmp - expected <&3";
    scratch().shell(script).quiet();
}

#[test]
fn hard_links_stay_together() {
    let script = "ln fixed/out link; \"$TOOL\" merge run -o link && cmp fixed/out expected &&
        [ link -ef fixed/out ]";
    scratch().shell(script).quiet();
}

#[test]
fn the_owner_and_the_group_stay() {
    let scratch = scratch();
    for owner in ["12345:0", "0:12345"] {
        scratch.write("fixed/out", "previous");
        // Only root can give a file away, and an ordinary user's run is complete without that.
        if scratch.shell(&format!("chown {owner} fixed/out")).status != Some(0) {
            return;
        }
        let merge = scratch.shell("\"$TOOL\" merge run -o fixed/out && stat -c %u:%g fixed/out");
        assert_eq!(merge.quiet().text().trim(), owner);
        assert!(scratch.read("fixed/out") == scratch.read("expected"));
    }
}

#[test]
fn a_file_behind_a_descriptor_is_overwritten() {
    let scratch = scratch();
    scratch.shell("ln -s /dev/fd/3 link").quiet();
    for previous in [8, 100_000] {
        for output in [
            "/dev/fd/3",
            "/dev/fd/4 4>>fixed/out",
            "/proc/self/fd/3",
            "/proc/$$/fd/3",
            "/dev/stdout >&3",
            "link",
        ] {
            scratch.write("fixed/out", vec![b'x'; previous]);
            let script =
                format!("exec 3<>fixed/out; \"$TOOL\" merge run -o {output} && cmp - expected <&3");
            scratch.shell(&script).quiet();
        }
    }
    scratch
        .shell("\"$TOOL\" merge expected -o /dev/fd/3 3<>run")
        .fails(&["it is a raw profile"]);
}
